#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The guest's half of cost_bench.sh. One instruction takes one nanosecond here.
set -eu

RATE=${STACKPROF_BENCH_RATE:-9999}
ROUNDS=${STACKPROF_BENCH_ROUNDS:-2000}
# Enough for the recorder to do all that it does only once, such as reading symbols.
FEW_ROUNDS=10

# The clock leaps while the CPU is idle, so this goes by the time that tasks have run.
# shellcheck disable=SC2016
CLOCK='while read -r cpu _ _ _ _ _ _ now _ && [ "$cpu" != cpu0 ]; do :; done </proc/schedstat'

# instructions PROGRAM FRAMES ROUNDS [RECORDER...]: from the program's start to the last exit.
instructions() {
	local now
	"${@:4}" sh -c "$CLOCK; echo \$now >start; exec $1 $2 $3" >log 2>&1 ||
		{ cat log >&2; exit 1; }
	eval "$CLOCK"
	echo $((now - $(cat start)))
}

samples() {
	if [ "$1" = stackprof ]; then
		stackprof report -i out --format stats | awk '$1 == "samples" { print $2 }'
	else
		sed -n 's/.*(\([0-9]*\) samples).*/\1/p' log
	fi
}

# cost PROGRAM FRAMES WORK RECORDER...: what a long run takes beyond a short one and WORK.
cost() {
	local recorder=("${@:4}" -F "$RATE" -o out --) short few long

	rm -f out
	short=$(instructions "$1" "$2" $FEW_ROUNDS "${recorder[@]}")
	few=$(samples "$4")
	rm out
	long=$(instructions "$1" "$2" $((FEW_ROUNDS + ROUNDS)) "${recorder[@]}")
	echo $(((long - short - $3) / ($(samples "$4") - few)))
}

work_of() {
	echo $(($(instructions "$1" "$2" $((FEW_ROUNDS + ROUNDS))) -
		$(instructions "$1" "$2" $FEW_ROUNDS)))
}

cd /tmp
cp /selftests/programs/paths /selftests/programs/paths_fp .
insmod /stackprof.ko
# Once each, so that tables are cached and no file is still to come from the host.
instructions ./paths 8 $FEW_ROUNDS stackprof record -F "$RATE" -o out -- >/dev/null
instructions ./paths_fp 8 $FEW_ROUNDS perf record -e cpu-clock -g -F "$RATE" -o out -- >/dev/null

printf '%6s %10s %8s %6s %11s\n' frames stackprof 'perf fp' ratio 'perf dwarf'
for frames in ${STACKPROF_BENCH_FRAMES:-8 32 100}; do
	work=$(work_of ./paths "$frames")
	ours=$(cost ./paths "$frames" "$work" stackprof record)
	stackprof report -i out --format stats >totals
	awk '{ n[$1] = $2 } END { exit n["whole"] < 0.99 * n["samples"] || n["lost"] }' totals ||
		{ cat totals; exit 1; }
	chain=$(cost ./paths_fp "$frames" "$(work_of ./paths_fp "$frames")" \
		perf record -e cpu-clock --call-graph fp)
	dwarf=-
	[ "$frames" != 32 ] ||
		dwarf=$(cost ./paths "$frames" "$work" perf record -e cpu-clock --call-graph dwarf)
	printf '%6d %10d %8d %3d.%02d %11s\n' "$frames" "$ours" "$chain" $((ours / chain)) \
		$((ours * 100 / chain % 100)) "$dwarf"
done
