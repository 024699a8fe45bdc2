#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Where threads wait, and for how long.
# subsets: smoke module
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

THREAD='^waits;[^;?[]+;[^;?[]+'

waits_by_kind() {
	profile --off-cpu -- "$PROGRAMS/waits"
	expect_stacks ';sleeper;' "$THREAD;sleeper;[^?]*_\\[k\\];\\[(asleep|runnable)\\]\$"
	expect_near "microseconds asleep" "$(count ';sleeper;usleep;.*\[asleep\]$')" 2000000 200000
	expect "microseconds on the mutex" \
		"$(count "$THREAD;waiter;[^?]*mutex_lock[^?]*futex[^?]*\\[asleep\\]\$")" -ge 500000
	expect "microseconds runnable" "$(count "$THREAD;spinner;.*\\[runnable\\]\$")" -ge 500000
}

short_waits_are_left_out() {
	profile --off-cpu --min-wait 900000 -- "$PROGRAMS/waits"
	expect "short sleeps" "$(count ';sleeper;usleep;')" -eq 0
	expect "the long one" "$(count ';main;sleep;')" -ge 900000
}

run_tests waits_by_kind short_waits_are_left_out
