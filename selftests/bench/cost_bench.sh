#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Guest instructions a sample, until the recorder exits and less its start-up: stackprof on
# a program without frame pointers, beside perf and bcc on one with them, and perf's DWARF mode.
# Then the start-up by itself.
set -eu

cd "$(dirname "$0")"
for arch in ${STACKPROF_BENCH_ARCHS:-x86_64 arm64}; do
	# With SVE, perf's DWARF mode asks for a register that cpu-clock cannot sample.
	export APPEND=
	[ "$arch" != arm64 ] || APPEND=arm64.nosve
	ARCH=$arch ICOUNT=1 TIMEOUT=3000 STACKPROF_BENCH_KERNEL=$(../vm/fetch kernel "$arch" 6.1) \
		../vm/run "$(cat clock.sh cost.sh cost_guest.sh)"
done
