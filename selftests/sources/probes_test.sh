#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Trace events, kprobes and uprobes count each hit, under its own callers.
# subsets: smoke module
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

SYSCALL=syscalls:sys_enter_getpgid
KPROBE=kprobe:find_task_by_vpid
UPROBE=uprobe:libc:getpgid
KERNEL='(;[^;?[]+_\[k\])+'

# expect_calls COUNT REST: all hits are those of "hits COUNT", and REST follows its frames.
expect_calls() {
	expect_stacks ';ask;' "^hits;$TO_MAIN;(often|seldom);ask;(__)?getpgid$2\$"
	expect "calls from often" "$(count ';often;')" -eq $((3 * $1))
	expect "calls from seldom" "$(count ';seldom;')" -eq "$1"
	expect "all calls" "$(count .)" -eq $((4 * $1))
}

each_hit_counts() {
	stackprof record -e $SYSCALL,$KPROBE -e $UPROBE -e sched:sched_switch \
		-e uprobe:libc.so.6:strlen -- "$PROGRAMS/hits" 100
	analyse
	expect_calls 100 ''
	analyse --event $KPROBE
	expect_calls 100 "$KERNEL;[^;?]*getpgid_\\[k\\];find_task_by_vpid_\\[k\\]"
	analyse --event $UPROBE
	expect_calls 100 ''
	analyse --event uprobe:libc.so.6:strlen
	expect "calls of an indirect function" "$(count ';main;measure;[^;]*$')" -eq 10
	# The task is leaving its CPU, and the scheduler's lock is held.
	analyse --event sched:sched_switch
	expect "cut stacks" "$(count "$CUT")" -eq 0
	expect_stacks ';do_nanosleep' "^hits;$TO_MAIN;nap;usleep[^?]*$KERNEL;__schedule_\\[k\\](;(__traceiter|trace)_sched_switch[^;]*)*\$"
}

a_running_process_counts() {
	mkfifo go
	background "$PROGRAMS/hits" 50 go
	target=$JOB
	wait_for has_sleepers $target 1
	background "$PROGRAMS/hits" 70 go
	wait_for has_sleepers $JOB 1
	stackprof record -p $target -e "uprobe:$PROGRAMS/hits:ask" -- \
		sh -c ": >go; while [ -e /proc/$target/exe ]; do sleep 0.1; done"
	analyse
	expect_stacks . "^hits;$TO_MAIN;(often|seldom);ask\$"
	expect "calls" "$(count .)" -eq 200
}

# The process has its code mapped before it becomes a target.
a_process_that_enters_the_cgroup_counts() {
	grep -qw cgroup2 /proc/filesystems || skip "no cgroups"
	make_cgroup
	mkfifo go
	background "$PROGRAMS/hits" 50 go
	wait_for has_sleepers $JOB 1
	stackprof record --cgroup "$CGROUP" -e "uprobe:$PROGRAMS/hits:ask" -- sh -c "
		echo $JOB >$CGROUP/cgroup.procs
		until grep -A 12 'r-xp.*/hits' /proc/$JOB/smaps | grep -q 'Anonymous: *[1-9]'; do
			sleep 0.1
		done
		: >go
		while [ -e /proc/$JOB/exe ]; do sleep 0.1; done"
	analyse
	expect "calls" "$(count .)" -eq 200
}

# Every fourth call is seldom's, so sampling every fourth would find all or none of them.
a_period_keeps_totals_and_shares() {
	taskset -c 0 stackprof record -e $SYSCALL -c 4 -- "$PROGRAMS/hits" 2000
	analyse
	expect "samples" "$(value samples)" -eq 2000
	expect "calls" "$(count .)" -eq 8000
	expect_near "calls from seldom" "$(count ';seldom;')" 2000 400
}

a_frequency_keeps_totals() {
	profile -e $SYSCALL -F 10 -- "$PROGRAMS/hits" 2000
	expect "samples" "$(value samples)" -le 800
	expect "calls" "$(count .)" -eq 8000
}

the_governor_keeps_totals() {
	set_setting cpu_percent 1
	profile -e $SYSCALL -- "$PROGRAMS/hits" 25000
	expect "hits that were left out" "$(value throttled)" -ge 10000
	expect "calls" "$(count .)" -eq 100000
	expect_near "calls from seldom" "$(count ';seldom;')" 25000 10000
}

python_is_seen_from_the_first_hit() {
	need /usr/bin/python3
	stackprof record -e $SYSCALL,$KPROBE,$UPROBE,sched:sched_switch -- /usr/bin/python3 -S -c '
import os, time
def ask(): os.getpgid(os.getpid())
def nap(): time.sleep(0.05)
for i in range(10): ask(); nap()'
	for event in $SYSCALL $KPROBE $UPROBE; do
		analyse --event "$event"
		expect_stacks . '^python3;_start;[^?]*;ask \(<string>\)_\[py\];[^?]*$'
		expect "hits of $event" "$(count .)" -eq 10
	done
	analyse --event sched:sched_switch
	expect_stacks do_nanosleep '^python3;_start;[^?]*;nap \(<string>\)_\[py\];[^?]*$'
}

mistakes_get_near_matches() {
	expect_error 1 "no trace event 'sched:sched_swtich'; did you mean 'sched:sched_switch'" \
		stackprof record -e sched:sched_swtich -- true
	expect_error 1 "no event 'sched_switch'.*did you mean 'sched:sched_switch'" \
		stackprof record -e sched_switch -- true
	expect_error 1 "no function 'vfs_raed'; did you mean .*'vfs_read'" \
		stackprof record -e kprobe:vfs_raed -- true
	expect_error 1 "libc.so.6 has no function 'maloc'; did you mean 'malloc'" \
		stackprof record -e uprobe:libc:maloc -- touch ran
	expect_error 1 "cannot open libnone: No such file" stackprof record -e uprobe:libnone:f -- true
	expect_error 1 "not of the form" stackprof record -e uprobe:malloc -- true
	expect_error 2 "takes no -e" stackprof record --wall -e $SYSCALL -- true
	if [ -e ran ] || [ -e stackprof.data ]; then
		fail "a failed start had effects"
	fi
}

list_shows_what_can_be_sampled() {
	stackprof list >all
	grep -qx cpu-clock all
	grep -qx $SYSCALL all
	expect "kprobes without a glob" "$(grep -c ^kprobe: all)" -eq 0
	stackprof list task_by_vpid | grep -x $KPROBE
	expect "of a file" "$(stackprof list "uprobe:$PROGRAMS/hits:sel*")" = \
		"uprobe:$PROGRAMS/hits:seldom"
	expect_error 1 "no event matches 'sched:sched_swtich'; did you mean" \
		stackprof list sched:sched_swtich
}

# libc's code, as a process that is no longer probed would run it.
code_of() {
	range=$(awk '/r-xp.*libc\.so/ { sub("-", " ", $1); print $1; exit }' "/proc/$1/maps")
	dd if="/proc/$1/mem" bs=4096 skip=$((0x${range% *} / 4096)) \
		count=$(((0x${range#* } - 0x${range% *}) / 4096)) 2>/dev/null | cksum
}

has_code() {
	[ "$(code_of "$1")" = "$2" ]
}

has_other_code() {
	! has_code "$@"
}

probes_go_with_a_killed_session() {
	mount | grep -q ' /sys/kernel/debug ' || mount -t debugfs none /sys/kernel/debug
	background sleep 1000
	sleeper=$JOB
	wait_for has_sleepers $sleeper 1
	wait_for grep -q /sleep /proc/$sleeper/maps
	code=$(code_of $sleeper)
	background stackprof record -p $sleeper -e $SYSCALL,$KPROBE,$UPROBE
	wait_for has_other_code $sleeper "$code"
	grep -q find_task_by_vpid /sys/kernel/debug/kprobes/list
	kill -KILL $JOB
	wait_for has_code $sleeper "$code"
	wait_for rmmod stackprof
	expect "kprobes" "$(grep -c find_task_by_vpid /sys/kernel/debug/kprobes/list)" -eq 0
}

# These take no more of the module than the first does.
on_one_kernel() {
	[ "${STACKPROF_GUEST:-x86_64-6.1}" != x86_64-6.1 ] || echo "$@"
}

# shellcheck disable=SC2046
run_tests each_hit_counts ${STACKPROF_SLOW:+a_running_process_counts} \
	${STACKPROF_SLOW:+probes_go_with_a_killed_session a_process_that_enters_the_cgroup_counts} \
	$(on_one_kernel a_period_keeps_totals_and_shares a_frequency_keeps_totals \
		the_governor_keeps_totals python_is_seen_from_the_first_hit \
		mistakes_get_near_matches list_shows_what_can_be_sampled)
