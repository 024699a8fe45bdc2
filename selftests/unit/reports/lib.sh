# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For report_*_test.sh: run_tests runs each function named test_*, in an empty folder
# with mixed.data in it, and prints TAP. A test ends at its first failing command.
# STACKPROF_UNIT_CASES, a list of such names, runs only those.

export PATH=${STACKPROF_BIN:?}:$PATH LC_ALL=C
fixtures=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# prints COMMAND...: it succeeds, and prints just what standard input holds.
prints()
{
	"$@" </dev/null >printed
	diff -u - printed
}

# says PATTERN COMMAND...: it succeeds, and some line of its output matches.
says()
{
	"${@:2}" >said 2>&1
	grep -qE -- "$1" said || { cat said; return 1; }
}

# refuses STATUS PATTERN COMMAND...: it fails with one line of error, and no output.
refuses()
{
	local status=0

	"${@:3}" >refused.out 2>refused.err || status=$?
	[ "$status" = "$1" ] && [ ! -s refused.out ] && [ "$(wc -l <refused.err)" = 1 ] &&
		grep -qE -- "$2" refused.err && return
	echo "status $status"
	cat refused.out refused.err
	return 1
}

# offline SCRIPT ARGUMENT...: runs one of the Python scripts here, with only a loopback network.
offline()
{
	# shellcheck disable=SC2016 # for the inner shell
	unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' sh \
		/usr/bin/python3 -uB "$fixtures/$1" "${@:2}"
}

# The sum of the counts in folded stacks.
total()
{
	stackprof report --format folded "$@" | awk '{ sum += $NF } END { print sum + 0 }'
}

run_tests()
{
	local tests test number=0 failed=0 status

	mapfile -t tests < <(compgen -A function test_ ; [ -z "${STACKPROF_SLOW:-}" ] ||
		compgen -A function slow_test_)
	[ -z "${STACKPROF_UNIT_CASES:-}" ] || read -ra tests <<<"$STACKPROF_UNIT_CASES"
	make-recording "$scratch/mixed.data" <"$fixtures/mixed.txt" || exit
	echo "1..${#tests[@]}"
	for test in "${tests[@]}"; do
		mkdir "$scratch/$test"
		(
			set -eEu -o pipefail
			trap 'echo "line $LINENO failed: $BASH_COMMAND"' ERR
			cd "$scratch/$test"
			cp ../mixed.data .
			"$test"
		) >"$scratch/log" 2>&1
		status=$?
		sed 's/^/# /' "$scratch/log"
		[ $status = 0 ] || { failed=1; printf 'not '; }
		echo "ok $((++number)) $test"
	done
	return $failed
}
