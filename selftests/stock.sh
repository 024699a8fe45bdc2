# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# For the tests that profile Debian's own programs.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

E_ENTRY=24

# A program's entry point, or the loader's. In a stripped file it is a name by address.
entry_points() {
	printf '_start|_dl_start_user|ld(-linux|64)[^;]*'
	for program in "$@" sh mktemp rm cat; do
		file=$(readlink -f "$(command -v "$program")")
		printf '|%s\\+0x%x' "$(basename "$file" | sed 's/[+.]/\\&/g')" \
			"$(od -An -tu8 -j $E_ENTRY -N 8 "$file")"
	done
}

# check_workload WORKLOAD PERCENT PROGRAM...: with no table in the cache at the start.
check_workload() {
	workload=$WORKLOADS/$1.sh percent=$2
	shift 2
	need "$@"
	STACKPROF_CACHE=$PWD/cache profile -F 499 -- "$workload"
	expect_whole "$percent" "$(entry_points "$@")"
	expect lost "$(value lost)" -eq 0
}
