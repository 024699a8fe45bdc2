#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# User stacks that every architecture gets right: leaves, depth, signals, the vDSO and the PLT.
# subsets: smoke module
# shellcheck source=selftests/scenes.sh
. "$(dirname "$0")/scenes.sh"

# Six frames are not descend(), so deep-1001 is at the limit.
shapes() {
	# shellcheck disable=SC2016
	record_scenes --max-depth 1007 -- sh -ec '
		$0/shapes -c leaves-cold
		$0/shapes leaves huge deep-1000 deep-1001 deep-1002 plt \
			nested nested-outer nested-inner signal signal-onstack
		$0/linkage vdso lazy' "$PROGRAMS"
}

frameless_leaves() {
	shared shapes
	check_leaves leaves
}

finished_by_the_tool() {
	shared shapes
	check_leaves leaves-cold
	stackprof report --comm leaves-cold --format=stats >stats
	expect "spills before there was a table" "$(value spilled)" -ge 1
}

huge_frame() {
	shared shapes
	echo "$MAIN;huge;leaf" | expect_exactly huge
}

only_past_max_depth_is_cut() {
	shared shapes
	echo "$MAIN;deep;descend*1000;leaf" | expect_exactly deep-1000
	echo "$MAIN;deep;descend*1001;leaf" | expect_exactly deep-1001
	echo "[cut:depth];${MAIN#_start;};deep;descend*1002;leaf" | expect_exactly deep-1002
}

nested_handlers() {
	shared shapes
	check_nested nested "$RETURN"
	check_nested nested-outer "$RT_RETURN"
	check_nested nested-inner "$RT_RETURN"
}

signal_delivery_and_return() {
	shared shapes
	check_signal signal "$RETURN"
	check_signal signal-onstack "$RT_RETURN"
}

vdso() {
	shared shapes
	echo "$MAIN;vdso;clock_gettime;$VDSO_CLOCK" | expect_exactly vdso
}

plt_and_lazy_binding() {
	shared shapes
	check_plt plt
	echo "$MAIN;lazy;$LOADER;$LOADER;resolved;leaf" | expect_exactly lazy
}

run_tests frameless_leaves finished_by_the_tool huge_frame only_past_max_depth_is_cut \
	nested_handlers signal_delivery_and_return vdso plt_and_lazy_binding
