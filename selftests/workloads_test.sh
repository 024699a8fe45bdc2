#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Debian's own programs, as they are.
# guests: x86_64-6.1 arm64-* s390-*
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

E_ENTRY=24

# A program's entry point, or the loader's. In a stripped file it is a name by address.
entry_points() {
	printf '_start|_dl_start_user|ld-linux[^;]*'
	for program in "$@" sh mktemp rm cat; do
		file=$(readlink -f "$(command -v "$program")")
		printf '|%s\\+0x%x' "$(basename "$file" | sed 's/[+.]/\\&/g')" \
			"$(od -An -tu8 -j $E_ENTRY -N 8 "$file")"
	done
}

# check WORKLOAD PERCENT PROGRAM...: with no table in the cache at the start.
check() {
	workload=$WORKLOADS/$1.sh percent=$2
	shift 2
	need "$@"
	STACKPROF_CACHE=$PWD/cache profile -F 499 -- "$workload"
	expect_whole "$percent" "$(entry_points "$@")"
	expect lost "$(value lost)" -eq 0
}

python() {
	check python 99 /usr/bin/python3
}

gxx() {
	need g++
	check gxx 99 g++ as "$(g++ -print-prog-name=cc1plus)"
}

sqlite() {
	check sqlite 99 sqlite3
}

procs() {
	check procs 97 /bin/true wc basename
}

openssl_assembly() {
	check openssl 99 openssl yes head truncate tr
}

run_tests python gxx sqlite procs openssl_assembly
