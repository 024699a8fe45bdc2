#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# User stacks across jumps, fibers, new tasks, probes and changing address spaces.
# shellcheck source=selftests/scenes.sh
. "$(dirname "$0")/scenes.sh"

flow() {
	# The debug kernel spends nearly all of an exit after the child has dropped its stack.
	on_debug_kernel && forks=2400 || forks=400
	# shellcheck disable=SC2016
	record_scenes -- sh -ec '
		$PROGRAMS/flow 60 noreturn realign fiber
		$PROGRAMS/flow $1 forks vforks
		$PROGRAMS/flow 400 threads mappers jumps fiber-yields
		[ ! -d $0 ] || $PROGRAMS/flow 300 uretprobe uretprobe-long
		$PROGRAMS/throws 400 throw' /sys/bus/event_source/devices/uprobe "$forks"
}

call_that_never_returns() {
	shared flow
	check_noreturn noreturn
}

realigned_stack() {
	shared flow
	check_realign realign
}

inside_fork_and_vfork() {
	shared flow
	check_children forks
	check_children vforks
}

inside_clone() {
	shared flow
	check_threads threads
}

inside_mmap_munmap_and_faults() {
	shared flow
	scene mappers "mappers$ANY" "$ONE$ANY"
	expect_stacks '^mappers;.*map_for_ever' \
		"^mappers;$TO_THREAD;map_for_ever(;touch|;[^;?]*(map|plt)[^;]*|;$LOADER$ANY)?\$"
	seen mappers 'map_for_ever;[^;]*mmap[^;]*;.*do_mmap_\[k\].*' both
	seen mappers 'map_for_ever;[^;]*munmap;.*vm_munmap_\[k\].*' both
	seen mappers 'map_for_ever;touch;.*handle_mm_fault_\[k\].*' both
}

longjmp() {
	shared flow
	# setjmp() ends by jumping to a function that libc does not export.
	setjmp='[^;?]*(jmp|jump|plt)[^;]*|libc\.so\.6\+0x[0-9a-f]+'
	scene jumps "jumps(;(jumper|$setjmp|$LOADER)$ANY)?" "$CUT;$ONE"
	seen jumps 'main;jumps;jumper;[^;]*longjmp.*'
}

fibers() {
	shared flow
	check_fiber fiber
	scene fiber-yields "fiber$ANY" "$ONE;fiber_entry(;$ONE){0,2}|$IN_SWITCH"
	[ -e "$PROGRAMS/swapcontext-hides-caller" ] && caller=$CUT || caller=fiber_entry
	seen fiber-yields "$caller;[^;]*swapcontext"
}

exceptions() {
	shared flow
	# Where libc has this function, it has no CFI for it.
	scene throw "throws(\.cold)?$ANY(;\? $ONE;__tls_get_offset)?" "$CUT(;$ONE){1,4}"
	expect_stacks '^throw;.*~guard' ";main;throws;thrower[^;]*(;thrower[^;]*)*;guard::~guard[^;]*\$" 1
	seen throw "main;throws;thrower.*;_Unwind_RaiseException$ANY"
}

under_a_uretprobe() {
	[ -d /sys/bus/event_source/devices/uprobe ] || skip "no uprobes"
	shared flow
	for name in uretprobe uretprobe-long; do
		scene $name "uretprobe(;probed(;leaf)?|;probe_return$ANY)?" "$CUT(;probed(;leaf)?)?"
	done
	seen uretprobe-long 'probed;leaf'
}

twins_do_not_mix() {
	cp "$PROGRAMS/twin" twin1
	cp "$PROGRAMS/twin2" twin2
	mkfifo there back
	record_scenes -- taskset 1 setarch -R sh -c '
		./twin1 1000 >there <back 2>one & ./twin2 1000 <there >back 2>two; wait'
	expect "addresses" "$(cat one)" = "$(cat two)"
	expect_stacks '^twin1;.*_(inner|outer)' "^twin1;$TO_MAIN;left_outer(;left_inner)?\$"
	expect_stacks '^twin2;.*_(inner|outer)' "^twin2;$TO_MAIN;right_outer(;right_inner)?\$"
}

run_tests call_that_never_returns realigned_stack inside_fork_and_vfork inside_clone \
	inside_mmap_munmap_and_faults longjmp fibers exceptions under_a_uretprobe \
	twins_do_not_mix
