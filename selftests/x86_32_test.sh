#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# 32-bit processes on a 64-bit kernel.
# guests: x86_64-*
# shellcheck source=selftests/scenes.sh
. "$(dirname "$0")/scenes.sh"

narrow() {
	# shellcheck disable=SC2016
	record_scenes -- sh -ec '
		$PROGRAMS/shapes-32 60 leaves deep-1000 nested nested-outer
		$PROGRAMS/shapes-32 250 storm storm-onstack
		$PROGRAMS/flow-32 60 realign fiber
		$PROGRAMS/flow-32 250 vforks threads'
}

plain_calls() {
	shared narrow
	check_leaves leaves
	check_realign realign
	expect_stacks '^deep-1000;.*stay$' "^deep-1000;$TO_MAIN;deep;descend\*1000;stay\$"
}

signals() {
	shared narrow
	check_nested nested
	check_nested nested-outer
	check_storm storm
	check_storm storm-onstack
}

fibers_and_new_tasks() {
	shared narrow
	check_fiber fiber
	check_children vforks
	check_threads threads
}

run_tests plain_calls signals fibers_and_new_tasks
