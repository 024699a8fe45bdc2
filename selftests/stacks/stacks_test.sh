#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# User stacks across jumps, fibers, new tasks, probes and changing address spaces.
# subsets: module
# shellcheck source=selftests/scenes.sh
. "$(dirname "$0")/scenes.sh"

UPROBES=/sys/bus/event_source/devices/uprobe
PERSONALITY=__wrap___gxx_personality_v0

flow() {
	# shellcheck disable=SC2016
	record_scenes -- sh -ec '
		$PROGRAMS/flow noreturn realign fiber forks forks-vfork execs threads mapper jumps $0
		$PROGRAMS/throws throw' "$([ ! -d $UPROBES ] || echo uretprobe)"
}

call_that_never_returns() {
	shared flow
	echo "$MAIN;last_call;never_returns;leaf" | expect_exactly noreturn
}

realigned_stack() {
	shared flow
	check_realign
}

inside_fork_and_vfork() {
	shared flow
	check_children forks run_child 'fork;_Fork'
	check_children forks-vfork run_vfork_child vfork
}

inside_exec() {
	shared flow
	echo 'do_close_on_exec_[k]' | expect_exactly execs
}

inside_clone() {
	shared flow
	check_threads
}

inside_mmap_munmap_and_faults() {
	shared flow
	expect_exactly mapper <<-END
		$MAIN;mapper;mmap;do_mmap_[k]
		$MAIN;mapper;touch;handle_mm_fault_[k]
		$MAIN;mapper;munmap;unmap_vmas_[k]
	END
}

longjmp() {
	shared flow
	expect_exactly jumps <<-END
		$MAIN;jumps;jump;jumper;longjmp
		$MAIN;jumps;leaf
	END
}

fibers() {
	shared flow
	check_fiber
}

exceptions() {
	shared flow
	expect_exactly throw <<-END
		$MAIN;throws;thrower;thrower;thrower$COLD;__cxa_throw;_Unwind_RaiseException;$PERSONALITY
		$MAIN;throws;thrower;thrower;thrower$COLD;guard::~guard
		$MAIN;throws;thrower;thrower$COLD;guard::~guard
		$MAIN;throws;thrower$COLD;guard::~guard
		$MAIN;throws$COLD
	END
}

# The probe has replaced the return address, and the true one is nowhere on the stack.
under_a_uretprobe() {
	[ -d $UPROBES ] || skip "no uprobes"
	shared flow
	expect_exactly uretprobe <<-END
		[cut:no-mapping];probed;leaf
		$MAIN;uretprobe;leaf
	END
}

twins_do_not_mix() {
	cp "$PROGRAMS/twin" twin1
	cp "$PROGRAMS/twin2" twin2
	mkfifo there back
	record_scenes -- taskset 1 setarch -R sh -c '
		./twin1 300 >there <back 2>one & ./twin2 300 <there >back 2>two; wait'
	expect "addresses" "$(cat one)" = "$(cat two)"
	echo "$MAIN;left_outer;left_inner 300" | expect_exactly twin1
	echo "$MAIN;right_outer;right_inner 300" | expect_exactly twin2
}

run_tests call_that_never_returns realigned_stack inside_fork_and_vfork inside_exec inside_clone \
	inside_mmap_munmap_and_faults longjmp fibers exceptions under_a_uretprobe \
	twins_do_not_mix
