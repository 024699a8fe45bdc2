// SPDX-License-Identifier: GPL-2.0
//! Spends most of its time on one line, in code that is inlined from the standard library.

#[inline(never)]
fn work(start: u64) -> u64 {
    let modulus = start % 7 + 1_000_003;
    (0..200_000).fold(start, |total, i| (total * 31 + i) % modulus) // HOT
}

fn main() {
    let total = (0..400).fold(1, |total, _| work(total));
    std::process::exit((total > 1 << 40).into());
}
