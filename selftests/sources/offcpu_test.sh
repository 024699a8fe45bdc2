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

# sleeper NAME: a process of that name in CGROUP, asleep until "wake" is opened.
sleeper() {
	cp /bin/cat "$1"
	background "./$1" wake
	echo $JOB >"$CGROUP/cgroup.procs"
	wait_for grep -q "($1) S" /proc/$JOB/stat
}

sleeps_in_a_cgroup() {
	grep -qw cgroup2 /proc/filesystems || skip "no cgroups"
	make_cgroup
	mkfifo wake
	sleeper stays
	stays=$JOB
	sleeper leaves
	# shellcheck disable=SC2016 # for the inner shell
	profile --off-cpu --cgroup "$CGROUP" -- sh -c 'echo $0 >groups/cgroup.procs; sleep 1; : >wake
		while [ -e /proc/$1/exe ]; do sleep 0.1; done' $JOB $stays
	expect "microseconds asleep" "$(count '^stays;.*fifo_open.*\[asleep\]$')" -ge 1000000
	expect "more than of the one that left" $(($(count '^stays;') - $(count '^leaves;'))) -ge 1000000
}

switches() {
	cat "/proc/$1"/task/*/status | grep ctxt_switches
}

deadlock_is_seen() {
	start_stuck "$PROGRAMS/stuck"
	wait_for has_sleepers $JOB 3
	before=$(switches $JOB)
	profile "${1:---off-cpu}" -p $JOB -d 1
	expect "switches" "$(switches $JOB)" = "$before"
	for side in left right; do
		expect_stacks "^$side;" "^$side;$ONE;$ONE;${side}_first;[^?]*futex_wait[^?]*;\\[asleep\\]\$" 900000
	done
	expect "whole samples" "$(value whole)" -eq "$(value samples)"
}

deadlock_is_in_wall_time() {
	deadlock_is_seen --wall
}

python_deadlock_is_seen() {
	need /usr/bin/python3
	start_stuck /usr/bin/python3 -S "$PROGRAMS/runtimes/stuck.py"
	profile --wall -p $JOB -d 1
	for side in left right; do
		expect_stacks ";${side}_first \\([^;]*stuck.py\\)_\\[py\\];.*futex_wait.*asleep" '^[^?]*$' 900000
	done
	expect "whole samples" "$(value whole)" -eq "$(value samples)"
}

# A sweep runs on any CPU, and must not lend that to the threads.
stuck_threads_keep_their_cpu() {
	use_all_cpus
	start_stuck taskset -c 1 "$PROGRAMS/stuck"
	stackprof record --off-cpu -C 1 -p $JOB -d 1
	analyse --cpu 1
	expect "microseconds on CPU 1" "$(count ';left_first;')" -ge 900000
	stackprof record --off-cpu -C 0 -p $JOB -d 0.2
	analyse
	expect "microseconds on CPU 0" "$(count ';left_first;')" -eq 0
}

run_tests waits_by_kind deadlock_is_seen ${STACKPROF_SLOW:+deadlock_is_in_wall_time} \
	${STACKPROF_SLOW:+python_deadlock_is_seen stuck_threads_keep_their_cpu} ${STACKPROF_SLOW:+sleeps_in_a_cgroup}
