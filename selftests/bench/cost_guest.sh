#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The guest's half of cost_bench.sh. One instruction takes one nanosecond here.
set -eu

RATE=${STACKPROF_BENCH_RATE:-4999}
ROUNDS=${STACKPROF_BENCH_ROUNDS:-2000}

# The clock leaps while the CPU is idle, so that time is taken out.
busy_time() {
	awk '$1 == "now" { now = $3 } $1 ~ /^\.(idle|iowait)_sleeptime/ { idle += $(NF - 1) }
	     END { printf "%.0f\n", now - idle }' /proc/timer_list
}

instructions() {
	local before
	before=$(busy_time)
	"$@" >log 2>&1 || { cat log >&2; exit 1; }
	echo $(($(busy_time) - before))
}

samples() {
	if [ "$1" = stackprof ]; then
		stackprof report -i out --format stats | awk '$1 == "samples" { print $2 }'
	else
		sed -n 's/.*(\([0-9]*\) samples).*/\1/p' log | grep . || echo 0
	fi
}

# cost PROGRAM FRAMES WORK RECORDER...: beyond the program's own WORK, and an empty run.
cost() {
	local program=$1 frames=$2 work=$3 empty few full
	shift 3
	rm -f out out.old
	empty=$(instructions "$@" -F "$RATE" -o out -- "$program" "$frames" 0)
	few=$(samples "$1")
	rm -f out
	full=$(instructions "$@" -F "$RATE" -o out -- "$program" "$frames" "$ROUNDS")
	echo $(((full - empty - work) / ($(samples "$1") - few)))
}

work_of() {
	echo $(($(instructions "$1" "$2" "$ROUNDS") - $(instructions "$1" "$2" 0)))
}

cd /tmp
cp /selftests/programs/paths /selftests/programs/paths_fp .
insmod /stackprof.ko
# Once each, so that tables are cached and no file is still to come from the host.
stackprof record -o out -- ./paths 8 5 2>log
perf record -e cpu-clock --call-graph fp -o out -- ./paths_fp 8 5 2>log

printf '%6s %10s %8s %6s %11s\n' frames stackprof 'perf fp' ratio 'perf dwarf'
for frames in ${STACKPROF_BENCH_FRAMES:-8 32 100}; do
	work=$(work_of ./paths "$frames")
	ours=$(cost ./paths "$frames" "$work" stackprof record)
	stackprof report -i out --format stats >stats
	awk '{ n[$1] = $2 } END { exit n["whole"] < 0.99 * n["samples"] || n["lost"] }' stats ||
		{ cat stats; exit 1; }
	chain=$(cost ./paths_fp "$frames" "$(work_of ./paths_fp "$frames")" \
		perf record -e cpu-clock --call-graph fp)
	dwarf=-
	[ "$frames" != 32 ] ||
		dwarf=$(cost ./paths "$frames" "$work" perf record -e cpu-clock --call-graph dwarf)
	printf '%6d %10d %8d %3d.%02d %11s\n' "$frames" "$ours" "$chain" $((ours / chain)) \
		$((ours * 100 / chain % 100)) "$dwarf"
done
