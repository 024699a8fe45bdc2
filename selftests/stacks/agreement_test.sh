#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# On real programs the kernel does the walk, and gets what libdw's unwinder gets.
# tier: full
# guests: x86_64-6.1
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

check() {
	workload=$WORKLOADS/$1.sh
	need "$2"

	# shellcheck disable=SC2016 # for the inner shell
	stackprof record -F 499 -- sh -c '"$0"; cat "$1" >first; "$0"; cat "$1" >second' \
		"$workload" $PROC/stats
	spilled=$(($(value all_spilled second) - $(value all_spilled first)))
	all=$(($(value all_samples second) - $(value all_samples first)))
	echo "$spilled of $all samples spilled once the tables were loaded"
	expect spills $((spilled * 100)) -lt $((all * 2))

	set_setting cpu_percent 100
	"$PROGRAMS/agree" "$workload" >agreement
	cat agreement
	expect "stacks that differ from libdw's" "$(value differ agreement)" -eq 0
	expect "stacks that agree" "$(value agree agreement)" -ge 30
	expect "stacks that libdw cannot follow" "$(value unknown agreement)" -le \
		$(($(value agree agreement) / 10))
}

python() {
	check python /usr/bin/python3
}

gxx() {
	check gxx g++
}

sqlite() {
	check sqlite sqlite3
}

run_tests python gxx sqlite
