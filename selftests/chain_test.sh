#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A known chain comes out frame for frame.
# tier: smoke module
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
	expect_stacks ';callback$' "^chain;$TO_MAIN;a;b;c;bsearch;callback\$"
	expect_stacks ';vfs_read_\[k\]' \
		"^chain;($TO_MAIN;a;b;reader;read|.*;_?dl_[^;]*.*|.*ld[-6].*)(;$KERNEL)+\$" 5
	expect "reads with both parts" "$(count ";main;a;b;reader;read;.*;vfs_read_")" -ge 5

	analyse --order callee
	expect_stacks '^chain;callback;' \
		'^chain;callback;bsearch;c;b;a;main;[^;?]+;__libc_start_main;_start$'
}

printed_as_they_come() {
	background "$PROGRAMS/chain" 600000
	stackprof-cat -n 600 "$INSTANCE" >script
	expect samples "$(grep -c ' cpu-clock:' script)" -eq 600
	expect enable "$(cat $PROC/enable)" = 0

	awk '/^\t/ { sub(/\+0x[0-9a-f]+$/, "", $2); stack = stack ";" $2; next }
	     /^$/ { print stack, 1; stack = "" }' script >folded
	expect_stacks '^;callback;' '^;callback;bsearch;c;b;a;main;[^;?]+;__libc_start_main;_start$'
}

run_tests recorded_in_both_orders printed_as_they_come
