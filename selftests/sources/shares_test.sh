#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Samples stand for the time that was really spent.
# subsets: icount
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# expect_split ROUNDS OPTION...
expect_split() {
	profile "${@:2}" -- "$PROGRAMS/split" "$1"
	all=$(count ';main;')
	echo "of $all: $(count ';main;sixty'), $(count ';main;thirty') and $(count ';main;ten')"
	expect samples "$all" -ge 300
	expect_near "tenths of a point in sixty" $(($(count ';main;sixty') * 1000 / all)) 600 20
	expect_near "tenths of a point in thirty" $(($(count ';main;thirty') * 1000 / all)) 300 20
	expect_near "tenths of a point in ten" $(($(count ';main;ten') * 1000 / all)) 100 20
}

# Ticks come by chance, so it takes this many to be sure of a share to within 2 points.
split_by_clock() {
	set_setting cpu_percent 100
	expect_split 3 -F 20000
}

split_by_cycles() {
	grep -qx cycles $PROC/events || skip "no PMU"
	expect_split 3 -e cycles -c 1000003
}

split_when_throttled() {
	set_setting cpu_percent 5
	expect_split 8 -F 100000
	expect "ticks left out" "$(value throttled)" -gt "$(value taken)"
}

cycles_that_perf_throttles() {
	local limit=/proc/sys/kernel/perf_event_max_sample_rate all

	grep -qx cycles $PROC/events || skip "no PMU"
	profile -e cycles -c 200003 -- "$PROGRAMS/split"
	all=$(value weight)
	at_exit "echo $(<$limit) >$limit"
	echo 1000 >$limit
	profile -e cycles -c 200003 -- "$PROGRAMS/split"
	expect "overflows left out" "$(value throttled)" -gt "$(value samples)"
	expect_near cycles "$(value weight)" "$all" $((all / 10))
}

stalls_cost_no_samples() {
	load_test_module stall
	# Twice, since on s390x one run meets only two stalls.
	profile -- sh -c "$PROGRAMS/split; $PROGRAMS/split"
	expect "ticks left out" "$(value throttled)" -eq 0
	expect stalls "$(cat /sys/module/stall/parameters/stalls)" -ge 4
}

# make_root FOLDER PROGRAM...: with their libraries, enough for chroot.
make_root() {
	local root=$1

	shift
	mkdir -p "$root/tmp"
	{
		printf '%s\n' "$@"
		ldd "$@" | grep -Eo '/[^ ]+ \(' | cut -d ' ' -f 1
	} | sort -u | xargs cp --parents -t "$root"
}

# The emulator hands over a file of the host's when it stops for a timer. A process that
# waited for one would start just after a sample, and often be gone before the next.
short_processes_add_up() {
	make_root root /bin/{sh,true,cat} /usr/bin/{wc,basename,mktemp,rm}
	cp "$WORKLOADS/procs.sh" root
	profile -F 3999 -- bash -c "TIMEFORMAT='%3U %3S'; time chroot root /procs.sh" 2>used
	used=$(awk '/^[0-9.]+ [0-9.]+$/ { printf "%.0f\n", ($1 + $2) * 1000 }' used)
	echo "$(value samples) samples for $used ms"
	expect_near "samples a millisecond" $(($(value samples) / 4)) "$used" $((used / 10))
}

run_tests split_by_clock split_by_cycles split_when_throttled cycles_that_perf_throttles \
	stalls_cost_no_samples short_processes_add_up
