// SPDX-License-Identifier: GPL-2.0
//! Computes, and unwinds from a panic, until it is killed.

use std::panic::{catch_unwind, resume_unwind};

#[inline(never)]
fn inner(rounds: u64) {
    for round in 0..rounds {
        unsafe { std::ptr::read_volatile(&round) };
    }
}

#[inline(never)]
fn outer() {
    inner(20000);
    resume_unwind(Box::new(()));
}

fn main() {
    while catch_unwind(outer).is_err() {}
}
