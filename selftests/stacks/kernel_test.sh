#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A known kernel chain, from each context and by each method.
# subsets: module
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

RUN=/sys/module/known_chain/parameters/run
CHAIN='known_a;known_b;known_c;known_spin'
# The kernel's own frames differ between its versions.
SURE='[^;?[]+'
FROM_WRITE="^sh(;$SURE)+;vfs_write(;$SURE)+;known_run"

load_chain() {
	use_trigger
	[ -e $RUN ] || load_test_module known_chain
}

# sample CONTEXT...: leaves a kernel part from each, without its _[k], in "folded".
sample() {
	load_chain
	# shellcheck disable=SC2016 # for the inner shell
	stackprof record -- sh -ec 'for context; do echo $context >"$0"; done' $RUN "$@"
	stackprof report --format=folded --kernel | sed 's/_\[k\]//g' >folded
	expect samples "$(count .)" -eq $#
}

# one_is PATTERN
one_is() {
	[ "$(count "$1\$")" -eq 1 ] || fail "expected $1, but found:
$(cat folded)"
}

from_task_and_softirq() {
	sample task softirq
	one_is "$FROM_WRITE;from_task;$CHAIN"
	one_is "^sh(;$SURE)+;from_softirq;$CHAIN"
}

uses_orc() {
	load_chain
	[ -e /sys/module/known_chain/sections/.orc_unwind ]
}

# The probed function has no frame yet, so frame pointers leave out its caller.
from_kprobe() {
	grep -qw kprobe_ftrace_handler /proc/kallsyms || skip "kprobe handlers run with interrupts off"
	sample kprobe
	callers='known_run;hit_probe'
	[ "$(uname -m)" != x86_64 ] || uses_orc || callers='\? known_run;probed'
	one_is "${FROM_WRITE%known_run}$callers(;[^;?]+)+;from_kprobe;$CHAIN"
}

trace_returns() {
	grep -qw function_graph $TRACEFS/available_tracers || skip "no function-graph tracer"
	load_chain
	at_exit "echo nop >$TRACEFS/current_tracer; echo >$TRACEFS/set_ftrace_filter"
	echo ':mod:known_chain' >$TRACEFS/set_ftrace_filter
	echo function_graph >$TRACEFS/current_tracer
}

under_function_graph() {
	trace_returns
	sample task
	grep -q 'known_b' $TRACEFS/trace
	# A traced leaf has the trampoline in its link register, if there is one: a marked step.
	case $(uname -m) in
	x86_64) one_is "$FROM_WRITE;from_task;$CHAIN" ;;
	s390x) one_is "$FROM_WRITE;from_task;known_a;known_b;\\? known_c;known_spin" ;;
	*) one_is "$FROM_WRITE;from_task;known_a;\\? known_b;known_spin" ;;
	esac

	echo '!known_spin' >>$TRACEFS/set_ftrace_filter
	sample task
	one_is "$FROM_WRITE;from_task;$CHAIN"

	# A fallback sees only the trampoline, and must not pass it off as a caller.
	set_setting kernel_unwinder scan
	sample task
	one_is '^sh(;\[cut:[a-z-]+\])?(;\? [^;]+)+;known_spin'
}

has_met_the_hook() {
	stackprof report --format=folded --kernel 2>/dev/null | sed 's/_\[k\]//g' >folded
	[ "$(count ';return_to_handler;')" -ge 5 ]
}

# The hook runs in place of a traced function's caller, which no unwinder then knows for sure.
inside_the_return_hook() {
	[ "$(uname -m)" != s390x ] || skip "the hook is too short for the emulator to stop in"
	trace_returns
	echo 'vfs_* rw_verify_area' >$TRACEFS/set_ftrace_filter
	set_setting event cpu-clock
	spin dd if=/dev/zero of=/dev/null bs=1
	background stackprof record -p $JOB -F 199
	wait_for has_met_the_hook
	kill -INT $JOB
	wait $JOB
	has_met_the_hook
	expect_stacks ';return_to_handler(;|$)' ';(\? [^;]*|\[cut:[a-z-]*\]);return_to_handler(;|$)' 5
}

frame_pointer_leads_off_the_stack() {
	if [ "$(uname -m)" != x86_64 ] || uses_orc; then
		skip "not x86-64's frame-pointer unwinder"
	fi
	sample spoilt
	one_is '^sh(;\[cut:[a-z-]+\])?(;\? [^;]+)+;known_spin'
}

under_kretprobe() {
	[ -e $TRACEFS/kprobe_events ] || skip "no kprobe events"
	load_chain
	at_exit "echo 0 >$TRACEFS/events/kprobes/known/enable; echo -:known >>$TRACEFS/kprobe_events"
	echo 'r:known known_chain:known_b' >>$TRACEFS/kprobe_events
	echo 1 >$TRACEFS/events/kprobes/known/enable
	sample task
	one_is "$FROM_WRITE;from_task;$CHAIN"
}

forced_scan() {
	set_setting kernel_unwinder scan
	set_setting scan_depth 200
	sample task
	one_is '\? vfs_write;.*\? from_task;.*\? known_a;.*\? known_b;.*known_spin'
	one_is '^sh(;\? [^;]+)+;known_spin'

	set_setting scan_depth 3
	sample task
	one_is '^sh;\[cut:depth\](;\? [^;]+){3};known_spin'
}

across_missing_orc() {
	uses_orc || skip "the kernel does not use ORC"
	sample gap
	one_is "$FROM_WRITE;\\? across_gap;without_orc;$CHAIN"

	set_setting kernel_unwinder native
	sample gap
	one_is "^sh;\\[cut:no-rule\\];without_orc;$CHAIN"
}

run_tests from_task_and_softirq from_kprobe under_function_graph under_kretprobe forced_scan \
	across_missing_orc frame_pointer_leads_off_the_stack ${STACKPROF_SLOW:+inside_the_return_hook}
