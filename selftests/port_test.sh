#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Link registers, signed return addresses and back chains, in programs and in the kernel.
# guests: arm64-* s390-*

# shellcheck source=selftests/stock.sh
. "$(dirname "$0")/stock.sh"

READ=';ksys_read_.k.;vfs_read_.k.;read_zero_.k.'
# A leaf without a frame.
CLEAR='[_a-z]*clear_user_.k.$'

need_program() {
	[ -e "$PROGRAMS/$1" ] || skip "this architecture has no use for $1"
}

# profile_links PROGRAM UNWINDER
profile_links() {
	need_program "$1"
	set_setting user_unwinder "$2"
	profile -- "$PROGRAMS/$1" both 400 >/dev/null
}

# expect_callers START: a leaf keeps its caller, and a stale link adds no frame.
expect_callers() {
	expect_stacks ';frameless$' "$1;outer;middle;frameless\$"
	expect_stacks ';after_call$' "$1;outer;middle;after_call\$"
}

link_by_table() {
	profile_links links table
	expect_callers "^[^;]*;$TO_MAIN"
}

link_by_chain() {
	profile_links links-chain chain
	expect_callers ';main'
}

chain_without_cfi_marks_any_gap() {
	profile_links links-no-cfi auto
	# In its first and last instructions, after_call() too is off the chain.
	expect_stacks ';after_call$' ';(\? )?main;((\? )?outer;(\? )?middle|\? outer);after_call$'
	expect "gaps in a hundred" $(($(count 'outer;after_call$') * 100)) \
		-le $(($(count ';after_call$') * 3))
	expect_stacks ';frameless$' ';((\? )?middle|\? outer);frameless$'
}

need_signing() {
	grep -qw paca /proc/cpuinfo || skip "this CPU does not sign return addresses"
}

signed_by_table() {
	need_signing
	profile_links links-signed table
	expect_callers "^[^;]*;$TO_MAIN"
}

signed_by_chain() {
	need_signing
	profile_links links-signed-chain chain
	expect_callers ';main'
}

link_in_floating_point_register() {
	need_program parked
	profile -- "$PROGRAMS/parked"
	expect_stacks ';parked$' "^[^;]*;$TO_MAIN;parked\$"
	profile --off-cpu -- "$PROGRAMS/parked"
	expect_stacks ';parked;' "^[^;]*;$TO_MAIN;parked;"
}

start_reading() {
	background dd if=/dev/zero of=/dev/null bs=32k
	wait_for is_reading
}

is_reading() {
	[ "$(value syscr: "/proc/$JOB/io")" -ge 100 ]
}

# profile_reading UNWINDER
profile_reading() {
	set_setting kernel_unwinder "$1"
	stackprof record -p "$JOB" -d 2
	stackprof report --kernel --format folded -o folded
}

kernel_link() {
	start_reading
	profile_reading "$1"
	expect_stacks "$CLEAR" "^[^?]*$READ;$CLEAR"
	# A stale link points into the interrupted function.
	! grep -E ';([^;?]+);\1 [0-9]+$' folded || fail "a function is its own caller"
}

kernel_link_natively() {
	kernel_link native
}

kernel_link_by_chain() {
	kernel_link chain
}

kernel_link_under_graph_tracer() {
	grep -qsw function_graph "$TRACEFS/available_tracers" || skip "no function-graph tracer"
	at_exit "echo nop >$TRACEFS/current_tracer; echo >$TRACEFS/set_ftrace_filter"
	echo vfs_read read_zero >"$TRACEFS/set_ftrace_filter"
	echo function_graph >"$TRACEFS/current_tracer"

	start_reading
	profile_reading native
	expect_stacks ";read_zero_.k.;$CLEAR" "^[^?]*$READ;$CLEAR"
	profile_reading chain
	expect_stacks ";read_zero_.k.;$CLEAR" ';\? return_to_handler'
}

python() {
	check_workload python 99 /usr/bin/python3
}

run_tests link_by_table link_by_chain chain_without_cfi_marks_any_gap signed_by_table \
	signed_by_chain link_in_floating_point_register kernel_link_natively kernel_link_by_chain \
	kernel_link_under_graph_tracer python
