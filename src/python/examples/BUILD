python_sources()

# These take CuPy, PyTorch, wgpu and NumPy from the machine that runs them. To bundle CuPy instead,
# declare it as a `python_requirement` and leave out `inherit_path`.
for name in ["vector_ops", "reduction", "matrix_product", "differentiable", "either_vendor", "vulkan"]:
    pex_binary(
        name=name,
        entry_point=f"{name}.py",
        inherit_path="fallback",
        shebang="/usr/bin/env python3",
    )
