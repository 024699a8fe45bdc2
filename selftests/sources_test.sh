#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The sources other than cpu-clock and off-cpu.
# subsets: module
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

timer() {
	profile -e timer -- "$PROGRAMS/chain"
	expect_chain chain
}

page_faults() {
	set_setting cpu_percent 100
	profile -e page-faults -c 1 -- "$PROGRAMS/events" 500
	expect faults "$(count "^events;$TO_MAIN;touch\$")" -eq 500
}

counter_in_nmi() {
	[ -f "$HERE/nmi_counter.ko" ] || skip "no NMIs on this architecture"
	! grep -qx cycles $PROC/events || skip "a real PMU takes the raw events"
	use_all_cpus
	load_test_module nmi_counter
	profile -e r5350 -- taskset 2 "$PROGRAMS/chain" 1500
	expect_chain chain
	# Frame pointers skip the caller of the assembly that clears the buffer, and say so.
	in_read=';vfs_read_'
	[ "${STACKPROF_GUEST:-}" != x86_64-fp ] || in_read=';\? vfs_read_[^;]*;rep_stos_alternative'
	expect "reads with both parts" "$(count ";main;a;b;reader;read;[^?]*$in_read")" -ge 5
}

calls_are_exact() {
	grep -qx calls $PROC/events || skip "no dynamic ftrace"
	background "$PROGRAMS/events" 3000
	stackprof count --functions 'user_stat?s' -- "$PROGRAMS/events" 12345
	analyse
	expect_stacks . '^events;[^;]*sys_statfs[^;]*;user_statfs_\[k\]$'
	expect calls "$(count .)" -eq 12345
	expect_error 1 "no .*function matches 'no_such_\\*'" \
		stackprof count --functions 'no_such_*' -- true
}

run_tests timer page_faults counter_in_nmi calls_are_exact
