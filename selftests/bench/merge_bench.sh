#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Time and memory: to merge a day of the service's files, and to write a large page.
set -eu -o pipefail

cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
PATH=$STACKPROF_BIN:$PATH
FILES=1440
# Each file has this many stacks of 32 frames, out of 12 times as many in the day.
STACKS=2000
KINDS=12

make -s -f tools/Makefile -f selftests/unit/reports.mk QUIET=1 O="build/$ARCH" \
	"build/$ARCH/bin/make-recording"

# measure WHAT COMMAND...
measure()
{
	{ /usr/bin/time -f "%e s, %U s in user mode, %M KiB: $1" "${@:2}" >"$work/output"; } 2>&1
}

awk -v stacks=$((STACKS * KINDS)) -f selftests/unit/reports/scattered.awk |
	split -l $STACKS -d -a 2 - "$work/stacks"
for repeats in 3 30; do
	mkdir "$work/day"
	for ((file = 0; file < FILES; file++)); do
		if ((file < KINDS)); then
			sed "s/^1 /$repeats /" "$work/stacks$(printf %02d $file)" |
				make-recording "$work/day/$file.data"
		else
			ln "$work/day/$((file % KINDS)).data" "$work/day/$file.data"
		fi
	done
	samples=$((STACKS * repeats))
	measure "one file of $samples samples" stackprof report -f folded "$work/day/0.data"
	measure "$FILES such files" stackprof report -f folded "$work/day"
	awk -v all=$((FILES * samples)) '{ sum += $NF } END { exit sum != all }' "$work/output"
	rm -r "$work/day"
done
echo "target: ten times the samples take no more memory"

awk -v stacks=500000 -f selftests/unit/reports/scattered.awk | make-recording "$work/many.data"
measure "a page of 500,000 stacks" stackprof report -f html "$work/many.data"
echo "$(($(stat -c %s "$work/output") / 1000000)) MB"
