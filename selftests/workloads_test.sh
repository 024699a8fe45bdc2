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

run_tests python ${STACKPROF_SLOW:+gxx sqlite procs openssl_assembly}
