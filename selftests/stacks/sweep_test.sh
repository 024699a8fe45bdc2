#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The scenes once more, sampled all over by a fast clock. Only an emulator that counts
# instructions interrupts at every one of them, in the kernel too.
# subsets: icount
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

sweep() {
	set_setting cpu_percent 100
	# shellcheck disable=SC2016
	stackprof record -c 30011 -- sh -ec '
		$PROGRAMS/shapes -n 2000 leaves plt
		LD_BIND_NOT=1 $PROGRAMS/linkage -n 2000 vdso lazy
		$PROGRAMS/flow -n 2000 realign forks forks-vfork threads mapper jumps fiber
		$PROGRAMS/throws -n 2000 throw'
	stackprof report --format folded --user -o folded
}

# expect_callers SCENE CHAIN: in a stack that is not cut, each function of CHAIN has
# the ones before it as its callers, and the last one is seen.
expect_callers() {
	grep -E "^$1;" folded | grep -Ev "$CUT" >"$1"
	callers=$TO_MAIN
	for function in $(echo "$2" | tr ';' ' '); do
		callers="$callers;$function"
		! grep -E ";$function(;| [0-9]+\$)" "$1" | grep -Ev "^$1;$callers(;| [0-9]+\$)" ||
			fail "those stacks do not start with $callers"
	done
	expect "samples in $2" "$(count "^$1;$callers" "$1")" -gt 0
}

# expect_marks SCENE PERMILLE [ROOT]: at most so many stacks are marked. The others start
# at main's callers, or at ROOT.
expect_marks() {
	all=$(count "^$1;") marked=$(count "^$1;(.*;)?($CUT|\\? )")
	echo "$1: $marked of $all are marked"
	expect "marked samples of $1" $((marked * 1000)) -le $((all * $2))
	expect_stacks "^$1;$ONE$ANY\$" "^$1;($TO_MAIN${3:+|$3})$ANY\$" 500
}

plain_calls() {
	shared sweep
	expect_marks leaves 0
	expect_callers leaves 'leaves;framed;frameless'
	expect_marks realign 0
	expect_callers realign 'realign;realigned;leaf'
}

through_the_loader_and_the_vdso() {
	shared sweep
	expect_marks plt 0
	expect_callers plt 'plt;pthread_testcancel@plt'
	expect_marks vdso 0
	expect_callers vdso 'vdso;clock_gettime'
	expect_marks lazy 0
	expect_callers lazy 'lazy;ld[^;]*'
}

# A stack is cut while the kernel replaces one of its pages, or splits a huge one.
new_tasks_and_mappings() {
	shared sweep
	expect_marks forks 10
	expect_callers forks 'forks;run_child;fork'
	expect_marks forks-vfork 0
	expect_callers forks-vfork 'forks;run_vfork_child;vfork'
	expect_marks threads 10 'clone|libc\.so\.6\+0x[0-9a-f]+'
	expect_callers threads 'threads;run_thread;pthread_create'
	expect_marks mapper 0
	expect_callers mapper 'mapper;touch'
}

# The last instructions of each switch are cut, and on arm64 nearly all of swapcontext().
switches() {
	shared sweep
	[ "$(uname -m)" = aarch64 ] && in_switch=550 || in_switch=100
	if [ "$(uname -m)" = aarch64 ]; then
		# There the CFI of 24 instructions, a sixth of the scene, is the destination's.
		expect_marks jumps 200
		expect "functions in which jumps are marked" "$(grep -Ec "^jumps;(.*;)?($CUT|\? )" folded)" -eq 1
	else
		expect_marks jumps 150
	fi
	expect_callers jumps 'jumps;jump;jumper'
	# On s390x the fiber's root is code that runs, so a sample can have that frame alone.
	root=$(sed -En 's/^fiber;libc\.so\.6\+(0x[0-9a-f]+);fiber_entry[; ].*/\1/p' folded | sort -u)
	expect_marks fiber "$in_switch" "libc\\.so\\.6\\+$root(;fiber_entry|\$)"
	expect_callers fiber 'fiber;resume_fiber'
	expect_marks throw 100
	expect_stacks '^throw;.*~guard' ";main;throws(;thrower[^;]*){1,3};guard::~guard[^;]*\$" 0
}

run_tests plain_calls through_the_loader_and_the_vdso new_tasks_and_mappings switches
