# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What names_*_test.sh share. They build their files in an empty folder of their own.
set -u -o pipefail

# shellcheck disable=SC2034
SOURCES=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
work=$(realpath "$(mktemp -d)")
trap 'jobs -p | xargs -r kill; rm -rf "$work"' EXIT
cd "$work" || exit
unset DEBUGINFOD_URLS
number=0
failed=0

probe()
{
	timeout 20 "$STACKPROF_BIN/names-probe" "$@" | paste -sd ' '
}

# at FILE SYMBOL [OFFSET]: an address in hex.
at()
{
	local value

	value=$(nm "$1" | awk -v name="$2" '$3 == name { print $1; exit }')
	printf '%x\n' $((0x${value:?"no $2 in $1"} + ${3:-0}))
}

# is DESCRIPTION EXPECTED COMMAND...
is()
{
	local found

	number=$((number + 1))
	if found=$("${@:3}") && [ "$found" = "$2" ]; then
		echo "ok $number $1"
	else
		printf '# expected: %s\n# found:    %s\nnot ok %d %s\n' "$2" "$found" $number "$1"
		failed=1
	fi
}

# drop_sections FILE: zeroes e_shoff, e_shnum and e_shstrndx.
drop_sections()
{
	local fields=(40 8 60 4)

	[ "$(od -An -j4 -N1 -tu1 "$1")" -eq 2 ] || fields=(32 4 48 4)
	dd if=/dev/zero of="$1" bs=1 seek="${fields[0]}" count="${fields[1]}" conv=notrunc status=none
	dd if=/dev/zero of="$1" bs=1 seek="${fields[2]}" count="${fields[3]}" conv=notrunc status=none
}

finish()
{
	echo "1..$number"
	exit $failed
}
