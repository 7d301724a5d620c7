"""The options `[gpu]`, which every backend shares."""

from __future__ import annotations

from pants.option.option_types import BoolOption, IntOption, StrOption
from pants.option.subsystem import Subsystem


class GpuSubsystem(Subsystem):
    options_scope = "gpu"
    help = "Options that the CUDA, HIP and shader backends share."

    conda_mirror = StrOption(
        default=None,
        help=(
            "The URL of a mirror of the conda-forge channel: the directory that holds `linux-64` "
            "and `noarch`. It may be a `file://` URL. Hashes are checked whatever the source, and "
            "changing this rebuilds nothing."
        ),
    )
    download_retries = IntOption(default=3, help="How many more times to try a failed download.")
    fail_without_gpu = BoolOption(
        default=False,
        help="Whether a test with `requires_gpu` fails, where it would be skipped.",
    )
    requirements_lockfile = StrOption(
        default="3rdparty/native.lock",
        help=(
            "The path, from the build root, of the lock that pins each `native_requirement` with "
            "`conda` or `wheel`. The `gpu-lock` goal writes it."
        ),
    )
    sanitizer = StrOption(
        default=None,
        help=(
            "A tool of compute-sanitizer to run each `cuda_test` that needs a GPU under: "
            "`memcheck`, `racecheck`, `initcheck` or `synccheck`. What it finds fails the test."
        ),
    )
    tailor = BoolOption(default=True, help="Whether `tailor` adds targets for GPU sources.")
    max_heavy_compiles = IntOption(
        default=0,
        help=(
            "How many heavy compiles may run at once on this machine, or 0 for no limit. A source "
            "is heavy if it includes CUTLASS or its target sets `heavy`. Changing this rebuilds "
            "nothing. It needs `flock`."
        ),
    )
