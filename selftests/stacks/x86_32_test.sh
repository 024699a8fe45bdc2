#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# 32-bit processes on a 64-bit kernel.
# subsets: module
# guests: x86_64-*
# shellcheck source=selftests/scenes.sh
. "$(dirname "$0")/scenes.sh"

use_abi i386

narrow() {
	# shellcheck disable=SC2016
	record_scenes -- sh -ec '
		$PROGRAMS/shapes-32 leaves deep-1000 nested nested-outer signal signal-onstack
		$PROGRAMS/flow-32 realign fiber forks-vfork threads'
}

plain_calls() {
	shared narrow
	check_leaves leaves
	check_realign
	echo "$MAIN;deep;descend*1000;leaf" | expect_exactly deep-1000
}

signals() {
	shared narrow
	check_nested nested "$RETURN"
	check_nested nested-outer "$RT_RETURN"
	check_signal signal "$RETURN"
	check_signal signal-onstack "$RT_RETURN"
}

fibers_and_new_tasks() {
	shared narrow
	check_fiber
	check_children forks-vfork run_vfork_child vfork
	check_threads
}

run_tests plain_calls signals fibers_and_new_tasks
