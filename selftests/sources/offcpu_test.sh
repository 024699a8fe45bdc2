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
	expect "of the one that left" "$(count '^leaves;')" -eq 0
}

run_tests waits_by_kind ${STACKPROF_SLOW:+sleeps_in_a_cgroup}
