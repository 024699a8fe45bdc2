#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The other sources, and the ways to choose what is sampled.
# tier: full smp
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

expect_chain() {
	expect_stacks ';callback$' "^${1:-chain};$TO_MAIN;a;b;c;bsearch;callback\$"
}

timer() {
	profile -e timer -- "$PROGRAMS/chain"
	expect_chain
}

page_faults() {
	set_setting cpu_percent 100
	profile -e page-faults -c 1 -- "$PROGRAMS/events" 500
	expect faults "$(count "^events;$TO_MAIN;touch\$")" -eq 500
}

counter_in_nmi() {
	[ "$(nproc)" -ge 2 ] || skip "one CPU"
	[ -f "$HERE/nmi_counter.ko" ] || skip "no NMIs on this architecture"
	! grep -qx cycles $PROC/events || skip "a real PMU takes the raw events"
	load_test_module nmi_counter
	profile -e r5350 -- taskset 2 "$PROGRAMS/chain" 1500
	expect_chain
	expect "reads with both parts" "$(count ';main;a;b;reader;read;[^?]*;vfs_read_')" -ge 5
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

# Two copies of the program, "chosen" and "other"; CHOSEN is the first one's pid.
start_two() {
	cp "$PROGRAMS/chain" chosen
	cp "$PROGRAMS/chain" other
	background taskset 1 ./other 600000
	background taskset -c $(($(nproc) - 1)) ./chosen 600000
	CHOSEN=$JOB
}

expect_only_chosen() {
	expect_chain chosen
	expect "samples of the other" "$(count '^other;')" -eq 0
}

all_and_one_process() {
	start_two
	profile -p "$CHOSEN" -d 1
	expect_only_chosen
	profile -a -d 1
	expect_chain '(chosen|other)'
	expect "samples of the other" "$(count '^other;')" -ge 10
}

one_cpu() {
	[ "$(nproc)" -ge 2 ] || skip "one CPU"
	start_two
	profile -C $(($(nproc) - 1)) -d 1
	expect_only_chosen
}

one_cgroup() {
	mkdir groups
	mount -t cgroup2 none groups
	at_exit "umount '$PWD/groups'"
	mkdir groups/stackprof-test
	at_exit "until rmdir '$PWD/groups/stackprof-test'; do sleep 0.1; done"
	start_two
	echo "$CHOSEN" >groups/stackprof-test/cgroup.procs
	profile --cgroup "$PWD/groups/stackprof-test" -d 1
	expect_only_chosen
}

idle_only_when_asked() {
	profile -a -d 1
	expect "idle samples" "$(grep '^swapper' folded | grep -vc softirq)" -eq 0
	profile -a --idle -d 1
	expect "idle samples" "$(count '^swapper.*;do_idle_')" -ge 10
}

run_tests timer page_faults counter_in_nmi calls_are_exact all_and_one_process one_cpu \
	one_cgroup idle_only_when_asked
