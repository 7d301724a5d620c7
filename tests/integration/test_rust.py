"""Kernels written in Rust."""

import shutil

from harness import CHECKOUT, KERNEL


def test_rust_joins_the_steps_of_a_cuda_library(repo):
    repo.write(
        {"src/k/BUILD": "cuda_library()", "src/k/a.cu": KERNEL, "src/k/build.rs": "fn main() {}"}
    )
    assert not any("Rust" in process for process in repo.run("package", "src/k").processes)

    shutil.copy(CHECKOUT / "extras/rust/dot/dot_rust.rs", repo.root / "src/k")
    with (repo.root / "src/k/dot_rust.rs").open("a") as crate:
        crate.write("mod more;\n")
    more = '#[no_mangle]\npub extern "ptx-kernel" fn pick(x: &mut [f32; 4], i: usize, v: f32) {{\n{}\n}}'
    repo.write({"src/k/more.rs": more.format("x[i] = v / (7 / i) as f32;")})
    repo.run("package", "src/k")
    kernels = repo.kernels("src.k/k")
    assert sorted(kernels) == ["dot_rust", "fill", "pick"]
    assert [p["size"] for p in kernels["pick"]["parameters"]] == [8, 8, 4]
    cubin = repo.dist("src.k/k")["dot_rust.sm_90.cubin"]
    assert cubin[:4] == b"\x7fELF"
    assert b"sandbox" not in cubin

    repo.write({"src/k/more.rs": more.format("nonsense();")})
    message = repo.fail("package", "src/k")
    assert "src/k/dot_rust.rs for sm_90" in message
    assert "src/k/more.rs:3:1" in message
