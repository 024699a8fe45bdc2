#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Samples between the kernel's stores to a task's saved registers. Only an emulator that
# counts instructions interrupts at every one of them.
# subsets: icount
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# Its name needs libc's debug file on x86-64.
TRAMPOLINE='[^;?]*(sigreturn|restore_rt|libc\.so\.6\+0x)[^;]*'

# expect_true_callers PROGRAM
expect_true_callers() {
	set_setting cpu_percent 100
	stackprof record -c 30011 -- "$PROGRAMS/$1" -n 20000 storm storm-onstack
	stackprof report --format folded --user -o folded
	stackprof report --format folded -o both

	in_kill="[_A-Z]*kill(;__kernel_vsyscall)?(;$TRAMPOLINE(;brief_handler)?)?"
	expect_stacks ';send_signals' ";main;storm;send_signals(;$in_kill|;kill@plt|;(_dl_|ld-linux|ld64)[^;]*$ANY)?\$"
	expect_stacks ';brief_handler' "^storm[^;]*;$TO_MAIN;storm;send_signals;"
	expect_stacks "^storm[^;]*;($CUT|.*\? )" "^storm[^;]*;$CUT\$" 0
	torn=$(count "^storm[^;]*;$CUT;[^;]*_\[k\]" both)
	echo "$torn of $(count '^storm' both) samples met torn registers"
	expect "samples with torn registers" "$torn" -gt 0
	expect "those in a hundred" $((torn * 100)) -le $(($(count '^storm' both) * 3))
}

signals() {
	expect_true_callers shapes
}

signals_in_32_bits() {
	[ -e "$PROGRAMS/shapes-32" ] || skip "no 32-bit programs"
	expect_true_callers shapes-32
}

one_shot_handlers() {
	set_setting cpu_percent 100
	stackprof record -c 30011 -- "$PROGRAMS/shapes" -n 30000 once
	stackprof report --format folded --user -o folded
	expect_stacks '^once.*;brief_handler' "^once;$TO_MAIN;one_shot;[_A-Z]*kill;$TRAMPOLINE;brief_handler\$"
	expect_stacks "^once;($CUT|.*\? )" "^once;$CUT\$" 0
}

run_tests signals one_shot_handlers signals_in_32_bits
