#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Running and waiting time add up to each thread's life.
# subsets: icount
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

expect_share() {
	echo "$1: $(count "$2") us, for $3"
	expect_near "$1" "$(count "$2")" "$3" "$4"
}

threads_add_up() {
	start_stuck "$PROGRAMS/stuck" work
	profile --wall -p $JOB -d 2
	for thread in stuck left right worker; do
		expect_share $thread "^$thread;" 2000000 100000
	done
	worker=$(count '^worker;')
	expect_share "work" ';compute(;[^;[]+(_\[k\])?|;\[vdso\][^;]*)*$' $((worker * 30 / 100)) \
		$((worker * 3 / 100))
	expect_share "sleep" ';rest;.*\[asleep\]$' $((worker * 70 / 100)) $((worker * 3 / 100))
}

# It also waits for its files, and a counted guest's clock leaps meanwhile.
a_command_sleeps_as_asked() {
	profile --wall -- sleep 1
	expect_share "sleep" '^sleep;.*nanosleep.*\[asleep\]$' 1000000 5000
}

each_file_has_its_part() {
	start_stuck "$PROGRAMS/stuck"
	stackprof record --off-cpu -p $JOB -d 4.5 --rotate 1.5 -o cpu.data
	expect "files" "$(nr_files)" -eq 3
	for file in cpu-*.data; do
		stackprof report --format=folded "$file" >folded
		expect_share "$file" ';left_first;.*\[asleep\]$' 1500000 75000
	done
}

run_tests threads_add_up a_command_sleeps_as_asked each_file_has_its_part
