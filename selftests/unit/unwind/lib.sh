# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests of tables and walks share, on top of the helpers of the names tests.

# shellcheck disable=SC2034
PROGRAMS=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../../oracle/programs")
# shellcheck source=selftests/unit/names/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../names/lib.sh"
export STACKPROF_CACHE=$work/cache

need_oracle()
{
	[ ! -e "$STACKPROF_BIN/oracle" ] || return 0
	echo "1..0 # SKIP the oracle has no port to this machine"
	exit 4
}

# count KEY: from the last report.
count()
{
	awk -v key="$1" '$1 == key && NF == 2 { print $2 }' report
}

# verdict PER-MILLE: prints "right" if no stack in it is wrong, and that many are whole.
verdict()
{
	if [ "$(count wrong)" -eq 0 ] && [ "$(count steps)" -ge 500 ] &&
		[ $(($(count whole) * 1000)) -ge $(($(count steps) * $1)) ]; then
		echo right
	else
		sort -s -k 1,1r report | head -n 30 | paste -sd ' '
	fi
}

# throws_verdict STEPS: likewise, if all are whole but that many before each jump to a handler.
throws_verdict()
{
	verdict $((1000 - $(count jumps) * $1 * 1000 / $(count steps) - 1))
}

# oracle PER-MILLE ARGUMENT...
oracle()
{
	timeout 900 "$STACKPROF_BIN/oracle" "${@:2}" >report || return
	cat report >>reports
	verdict "$1"
}
