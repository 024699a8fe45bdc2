#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Link registers, signed return addresses and back chains, in programs and in the kernel.
# subsets: module
# guests: arm64-* s390-*

# shellcheck source=selftests/stock.sh
. "$(dirname "$0")/stock.sh"

READ=';ksys_read_.k.;vfs_read_.k.;read_zero_.k.'
# A leaf without a frame.
CLEAR='[_a-z]*clear_user_.k.$'
# The C library has a frame chain only on arm64.
if [ "$(uname -m)" = aarch64 ]; then
	CHAIN_TO_MAIN=$MAIN
else
	CHAIN_TO_MAIN='[cut:bad-frame];libc.so.6;main'
fi

need_program() {
	[ -e "$PROGRAMS/$1" ] || skip "this architecture has no use for $1"
}

# profile_links PROGRAM UNWINDER
profile_links() {
	need_program "$1"
	set_setting user_unwinder "$2"
	use_trigger
	stackprof record -- "$PROGRAMS/$1" both >/dev/null
	stackprof report --format folded -o folded
}

# expect_callers PROGRAM START: a leaf keeps its caller, and a stale link adds no frame.
expect_callers() {
	expect_exactly "$(printf %.15s "$1")" <<-END
		$2;outer;middle;frameless 8
		$2;outer;middle;after_call 8
	END
}

link_by_table() {
	profile_links links table
	expect_callers links "$MAIN"
}

link_by_chain() {
	profile_links links-chain chain
	expect_callers links-chain "$CHAIN_TO_MAIN"
}

link_by_inference() {
	profile_links links-no-cfi table
	expect_callers links-no-cfi "$MAIN"
}

need_signing() {
	grep -qw paca /proc/cpuinfo || skip "this CPU does not sign return addresses"
}

signed_by_table() {
	need_signing
	profile_links links-signed table
	expect_callers links-signed "$MAIN"
}

signed_by_chain() {
	need_signing
	profile_links links-signed-chain chain
	expect_callers links-signed-chain "$CHAIN_TO_MAIN"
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

# Some emulators run what a module left behind in place of the next one's code.
replaced_code_is_forgotten() {
	[ -x "$PROGRAMS/overwrite" ] || skip "only for s390x"
	"$PROGRAMS/overwrite"
}

run_tests replaced_code_is_forgotten link_by_table link_by_chain link_by_inference signed_by_table \
	signed_by_chain link_in_floating_point_register kernel_link_natively kernel_link_by_chain \
	kernel_link_under_graph_tracer python
