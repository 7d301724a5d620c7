#![no_std]
#![feature(abi_ptx, stdarch_nvptx)]

use core::arch::nvptx;
use core::slice::from_raw_parts;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe { nvptx::trap() }
}

/// Each thread writes its share of the dot product to `partial`.
#[no_mangle]
pub unsafe extern "ptx-kernel" fn dot_rust(x: *const f32, y: *const f32, partial: *mut f32, n: usize) {
    let first = (nvptx::_block_idx_x() * nvptx::_block_dim_x() + nvptx::_thread_idx_x()) as usize;
    let threads = (nvptx::_grid_dim_x() * nvptx::_block_dim_x()) as usize;
    let (x, y) = (from_raw_parts(x, n), from_raw_parts(y, n));
    *partial.add(first) = (first..n).step_by(threads).map(|i| x[i] * y[i]).sum();
}
