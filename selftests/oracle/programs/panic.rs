// SPDX-License-Identifier: GPL-2.0
//! Stops itself, then sorts, runs a thread and catches a panic.

extern "C" {
    fn raise(signal: i32) -> i32;
}

const SIGSTOP: i32 = 19;

fn main() {
    let mut words: Vec<String> = (0..5).map(|n: u32| (n * 7 % 5).to_string()).collect();

    unsafe { raise(SIGSTOP) };
    words.sort();
    let worker = std::thread::spawn(move || std::panic::resume_unwind(Box::new(words)));
    assert!(worker.join().is_err());
}
