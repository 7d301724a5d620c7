"""Counts letters in an extension: on the CPU, and on the GPU if there is one."""

from histogram import native

TEXT = "abracadabra" * 1000

counts = native.count_on_cpu(TEXT)
print(f"The text has {counts[ord('a')]} of the letter a.")
try:
    print("The GPU agrees." if native.count_on_gpu(TEXT) == counts else "The GPU disagrees.")
except RuntimeError as error:
    print(f"The GPU cannot be used: {error}.")
