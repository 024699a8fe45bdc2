#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A known chain comes out frame for frame.
# subsets: smoke
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

KERNEL='[^;?]+_\[k\]'
RANDOMIZE=/proc/sys/kernel/randomize_va_space

recorded_in_both_orders() {
	# The guests boot without it, for speed.
	before=$(cat $RANDOMIZE)
	at_exit "echo $before >$RANDOMIZE"
	echo 2 >$RANDOMIZE
	stackprof record -- "$PROGRAMS/chain" 1000
	echo "$before" >$RANDOMIZE

	analyse
	expect_chain chain
	expect_stacks ';read_(iter_)?zero_\[k\]' \
		"^chain;$TO_MAIN;a;b;reader;read(;$KERNEL)+;vfs_read_\[k\](;$KERNEL)+\$" 5

	analyse --order callee
	expect_stacks '^chain;callback;' \
		'^chain;callback;bsearch;c;b;a;main;[^;?]+;__libc_start_main;_start$'
}

printed_as_they_come() {
	background "$PROGRAMS/chain" 600000
	stackprof-cat -n 600 "$INSTANCE" >script
	expect samples "$(grep -c ' cpu-clock:' script)" -eq 600
	expect sessions "$(cat $PROC/sessions)" = ""

	awk '/^\t/ { sub(/\+0x[0-9a-f]+$/, "", $2); stack = stack ";" $2; next }
	     /^$/ { print stack, 1; stack = "" }' script >folded
	expect_stacks '^;callback;' '^;callback;bsearch;c;b;a;main;[^;?]+;__libc_start_main;_start$'
}

named_by_debug_files() {
	mountpoint -q $DEBUG_FILES || skip "the machine has no debug files"
	use_trigger
	# shellcheck disable=SC2016 # for the inner shell
	unshare -m sh -c 'umount "$0" && stackprof record -- "$PROGRAMS/counted"' $DEBUG_FILES
	stackprof report --format folded -o folded
	echo '_start;__libc_start_main;__libc_start_call_main;main;counted' | expect_exactly counted
}

run_tests recorded_in_both_orders named_by_debug_files printed_as_they_come
