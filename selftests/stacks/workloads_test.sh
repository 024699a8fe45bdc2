#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Debian's own programs, as they are.
# guests: x86_64-6.1
# shellcheck source=selftests/stock.sh
. "$(dirname "$0")/stock.sh"

python() {
	check_workload python 99 /usr/bin/python3
}

gxx() {
	need g++
	check_workload gxx 99 g++ as "$(g++ -print-prog-name=cc1plus)"
}

sqlite() {
	check_workload sqlite 99 sqlite3
}

procs() {
	check_workload procs 97 /bin/true wc basename
}

openssl_assembly() {
	check_workload openssl 99 openssl yes head truncate tr
}

# It calls a test for AVX-512, of seven instructions and no CFI. That step is a guess.
openssl_speed() {
	need openssl
	profile -- openssl speed -seconds 1 -bytes 16384 -mr sha512 rsa1024 >/dev/null 2>&1
	expect_whole 99 "$(entry_points openssl)"
	grep -Fv '_[k]' folded >in-user-mode
	mv in-user-mode folded
	sure_but_for_that="$ANY(;\\? BN_mod_exp_mont_consttime_x2;$ONE)?\$"
	expect_stacks ';(\? )?(EVP_Digest|BN_mod_exp)' \
		"^openssl;$ONE;__libc_start_main$sure_but_for_that" 100
	expect_stacks '^openssl;' "^openssl;$ONE$sure_but_for_that"
}

run_tests python ${STACKPROF_SLOW:+gxx sqlite procs openssl_assembly openssl_speed}
