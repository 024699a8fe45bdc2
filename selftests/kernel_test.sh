#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A known kernel chain, from each context and by each method.
# tier: module
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

RUN=/sys/module/known_chain/parameters/run
LEAF=';known_spin$'
# Where the link register holds the leaf's caller, that may be a guess.
CHAIN='known_a;known_b;(\? )?known_c;known_spin$'
SURE='[^;?[]+'
FROM_WRITE=";vfs_write(;$SURE)+;known_run"

# sample CONTEXT...: leaves the kernel parts, without their _[k], in "folded".
sample() {
	[ -e $RUN ] || load_test_module known_chain
	# shellcheck disable=SC2016 # for the inner shell
	stackprof record -- sh -c \
		'for c in "$@"; do for i in 1 2 3 4 5 6 7 8 9 10; do echo $c >"$0"; done; done' \
		$RUN "$@"
	analyse --kernel
	sed -i 's/_\[k\]//g' folded
}

from_task_and_softirq() {
	sample task softirq
	expect_stacks ";from_task;.*$LEAF" "^sh(;$SURE)+$FROM_WRITE;from_task;$CHAIN"
	expect_stacks ";from_softirq;.*$LEAF" "^sh(;$SURE)+;from_softirq;$CHAIN"
	expect_stacks "$LEAF" ";from_(task|softirq);$CHAIN"
}

from_kprobe() {
	grep -qw kprobe_ftrace_handler /proc/kallsyms || skip "kprobe handlers run with interrupts off"
	sample kprobe
	expect_stacks "$LEAF" "^sh(;$SURE)+$FROM_WRITE;hit_probe(;[^;?]+)+;from_kprobe;$CHAIN"
}

trace_returns() {
	grep -qw function_graph $TRACEFS/available_tracers || skip "no function-graph tracer"
	load_test_module known_chain
	at_exit "echo nop >$TRACEFS/current_tracer; echo >$TRACEFS/set_ftrace_filter"
	echo ':mod:known_chain' >$TRACEFS/set_ftrace_filter
	echo function_graph >$TRACEFS/current_tracer
}

under_function_graph() {
	trace_returns
	sample task
	grep -q 'known_b' $TRACEFS/trace
	# A traced leaf has the trampoline in its link register, if there is one: a marked gap.
	expect_stacks "$LEAF" \
		"^sh(;$SURE)+$FROM_WRITE;from_task;($CHAIN|known_a;\\? known_b$LEAF)"

	echo '!known_spin' >>$TRACEFS/set_ftrace_filter
	sample task
	expect_stacks "$LEAF" "^sh(;$SURE)+$FROM_WRITE;from_task;$CHAIN"

	# A fallback sees only the trampoline, and must not pass it off as a caller.
	set_setting kernel_unwinder scan
	sample task
	expect_stacks "$LEAF" '^sh(;\[cut:[a-z-]+\])?(;\? [^;]+)+;known_spin$'
}

under_kretprobe() {
	[ -e $TRACEFS/kprobe_events ] || skip "no kprobe events"
	load_test_module known_chain
	at_exit "echo 0 >$TRACEFS/events/kprobes/known/enable; echo -:known >>$TRACEFS/kprobe_events"
	echo 'r:known known_chain:known_b' >>$TRACEFS/kprobe_events
	echo 1 >$TRACEFS/events/kprobes/known/enable
	sample task
	expect_stacks "$LEAF" "^sh(;$SURE)+$FROM_WRITE;from_task;$CHAIN"
}

forced_scan() {
	set_setting kernel_unwinder scan
	set_setting scan_depth 200
	sample task
	expect_stacks "$LEAF" \
		'\? vfs_write;.*\? from_task;.*\? known_a;.*\? known_b;.*known_spin$'
	expect_stacks "$LEAF" '^sh(;\? [^;]+)+;known_spin$'

	set_setting scan_depth 3
	sample task
	expect_stacks "$LEAF" '^sh;\[cut:depth\](;\? [^;]+){3};known_spin$'
}

across_missing_orc() {
	grep -qw __start_orc_unwind /proc/kallsyms || grep -qw orc_find /proc/kallsyms ||
		grep -Eq ' orc_find\.' /proc/kallsyms || skip "the kernel does not use ORC"
	sample gap
	expect_stacks "$LEAF" "^sh(;$SURE)+$FROM_WRITE;\\? across_gap;without_orc;$CHAIN"

	set_setting kernel_unwinder native
	sample gap
	expect_stacks "$LEAF" "^sh;\\[cut:no-rule\\];without_orc;$CHAIN"
}

run_tests from_task_and_softirq from_kprobe under_function_graph under_kretprobe forced_scan \
	across_missing_orc
