#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# User stacks that every architecture gets right: leaves, depth, signals, the vDSO and the PLT.
# shellcheck source=selftests/scenes.sh
. "$(dirname "$0")/scenes.sh"

# Six frames are not descend(), so deep-1001 is at the limit.
shapes() {
	# shellcheck disable=SC2016
	record_scenes --max-depth 1007 -- sh -ec '
		$0 60 huge deep-1000 deep-1001 deep-1002 nested nested-outer nested-inner
		$0 250 leaves vdso plt storm storm-onstack
		LD_BIND_NOT=1 $0 150 lazy' "$PROGRAMS/shapes"
}

frameless_leaves() {
	shared shapes
	check_leaves leaves
}

huge_frame() {
	shared shapes
	scene huge 'huge(;leaf)?'
}

only_past_max_depth_is_cut() {
	shared shapes
	expect_stacks '^deep-1000;.*stay$' "^deep-1000;$TO_MAIN;deep;descend\*1000;stay\$"
	expect_stacks '^deep-1001;.*stay$' "^deep-1001;$TO_MAIN;deep;descend\*1001;stay\$"
	expect_stacks '^deep-1002;.*stay$' \
		"^deep-1002;\[cut:depth\];${TO_MAIN#_start;};deep;descend\*1002;stay\$"
}

nested_handlers() {
	shared shapes
	check_nested nested
	check_nested nested-outer
	check_nested nested-inner
}

signal_delivery_and_return() {
	shared shapes
	check_storm storm
	check_storm storm-onstack
}

vdso() {
	shared shapes
	scene vdso "vdso(;[^;]*clock_gettime[^;]*$ANY|;$LOADER$ANY|;$ONE)?"
	seen vdso "vdso;[^;]*clock_gettime[^;]*;[^;]*(clock_gettime|vdso)[^;]*$ANY"
}

plt_and_lazy_binding() {
	shared shapes
	scene plt "plt(;$ONE$ANY)?"
	seen plt 'plt;pthread_testcancel@plt'
	# The PLT's header has no name.
	scene lazy "plt(;[^;]*(testcancel|plt|shapes.0x)[^;]*|;(_dl_runtime_|ld[-6])[^;]*$ANY)?"
	seen lazy "plt;(_dl_runtime_|ld[-6])[^;]*;$ONE$ANY"
}

run_tests frameless_leaves huge_frame only_past_max_depth_is_cut nested_handlers \
	signal_delivery_and_return vdso plt_and_lazy_binding
