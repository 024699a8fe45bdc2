// SPDX-License-Identifier: GPL-2.0
//! Each function asks for 1,024 bytes.

fn keep(memory: *const u8) {
    unsafe { std::ptr::read_volatile(&memory) };
}

#[inline(never)]
fn by_capacity() {
    keep(Vec::<u8>::with_capacity(1024).as_ptr());
}

#[inline(never)]
fn by_zeros() {
    keep(vec![0u8; 1024].as_ptr());
}

fn main() {
    by_capacity();
    by_zeros();
}
