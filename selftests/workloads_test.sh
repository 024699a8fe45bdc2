#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Debian's own programs, as they are.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# A program's entry point, or the loader's. In a stripped file it is a name by address.
entry_points() {
	printf '_start|_dl_start_user|ld-linux[^;]*'
	for program in "$@" sh mktemp rm cat; do
		file=$(readlink -f "$(command -v "$program")")
		printf '|%s\\+0x%x' "$(basename "$file" | sed 's/[+.]/\\&/g')" \
			"$(readelf -h "$file" | awk '/Entry point/ { print $NF }')"
	done
}

# check WORKLOAD PERCENT PROGRAM...
check() {
	workload=$WORKLOADS/$1.sh percent=$2
	shift 2
	need readelf "$@"
	# shellcheck disable=SC2016 # for the inner shell
	profile -- sh -c 'for run in $2; do "$0"; cat "$1" >$run; done' "$workload" $PROC/stats \
		"${RUNS:-first}"
	expect_whole "$percent" "$(entry_points "$@")"
	expect lost "$(value lost)" -eq 0
}

# The first run starts with no table in the cache.
check_with_spills() {
	export STACKPROF_CACHE="$PWD/cache"
	RUNS="first second"
	check "$@"
	spilled=$(($(value spilled second) - $(value spilled first)))
	all=$(($(value samples second) - $(value samples first)))
	echo "$spilled of $all samples spilled once the tables were loaded"
	expect "spills" $((spilled * 100)) -lt $((all * 2))

	"$PROGRAMS/agree" "$WORKLOADS/$1.sh" >agreement
	cat agreement
	expect "stacks that differ from libdw's" "$(value differ agreement)" -eq 0
	expect "stacks that agree" "$(value agree agreement)" -ge 30
	expect "stacks that libdw cannot follow" "$(value unknown agreement)" -le \
		$(($(value agree agreement) / 10))
}

python() {
	check_with_spills python 99 /usr/bin/python3
}

gxx() {
	need g++
	check_with_spills gxx 99 g++ as "$(g++ -print-prog-name=cc1plus)"
}

sqlite() {
	check_with_spills sqlite 99 sqlite3
}

procs() {
	check procs 97 /bin/true wc basename
}

openssl_assembly() {
	check openssl 99 openssl yes head truncate tr
}

run_tests python gxx sqlite procs openssl_assembly
