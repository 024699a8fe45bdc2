#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The guest's half of cost_bench.sh, after cost.sh.
set -eu

STARTS=20

# row LABEL FRAMES [all]: with "all", beside every peer.
row() {
	local work work_fp ours chain percent dwarf=- bpf=-

	work=$(work_of ./paths "$2")
	ours=$(cost ./paths "$2" "$work" stackprof record)
	stackprof report -i out --format stats >totals
	awk '{ n[$1] = $2 } END { exit n["whole"] < 0.99 * n["samples"] || n["lost"] }' totals ||
		{ cat totals; exit 1; }
	work_fp=$(work_of ./paths_fp "$2")
	chain=$(cost ./paths_fp "$2" "$work_fp" perf record -e cpu-clock --call-graph fp)
	if [ -n "${3:-}" ]; then
		dwarf=$(cost ./paths "$2" "$work" perf record -e cpu-clock --call-graph dwarf)
		! has_bcc || bpf=$(cost ./paths_fp "$2" "$work_fp" bcc)
	fi
	percent=$(((ours * 100 + chain / 2) / chain))
	printf '%-6s %6d %10d %8d %3d.%02d %11s %7s\n' "$1" "$2" "$ours" "$chain" $((percent / 100)) \
		$((percent % 100)) "$dwarf" "$bpf"
}

# start_up LABEL RECORDER...: millions of instructions for all of "RECORDER true". They depend on
# where its sample or two fall.
start_up() {
	local now before i

	"${@:2}" -F 99999 -o out -- true >log 2>&1
	for ((i = 0; i < STARTS; i++)); do
		eval "$CLOCK"
		before=$now
		"${@:2}" -o out -- true >log 2>&1
		eval "$CLOCK"
		echo $(((now - before) / 1000000))
	done | sort -n | awk -v label="$1" '{ n[NR] = $1 }
		END { printf "%-28s %6d %6d\n", label, n[int(NR / 2) + 1], n[NR] }'
}

cd /tmp
cp /selftests/programs/paths /selftests/programs/paths_fp .
insmod /stackprof.ko
uname -m
printf '%-28s %6s %6s\n' 'start-up, in millions' median most
[ -z "$(ls -A /usr/lib/debug 2>/dev/null)" ] || start_up 'stackprof, debug files' stackprof record
# A debug file is read once, if a sample happens to need it, which is no cost of each sample.
[ ! -d /usr/lib/debug ] || mount -t tmpfs none /usr/lib/debug
start_up stackprof stackprof record
STARTS=3 start_up perf perf record -e cpu-clock -g

# Once each, so that tables are cached and no file is still to come from the host.
instructions ./paths 8 "$FEW_ROUNDS" stackprof record -F "$RATE" -o out -- >/dev/null
instructions ./paths_fp 8 "$FEW_ROUNDS" perf record -e cpu-clock -g -F "$RATE" -o out -- >/dev/null

printf '%-6s %6s %10s %8s %6s %11s %7s\n' paths frames stackprof 'perf fp' ratio 'perf dwarf' bcc
for frames in ${STACKPROF_BENCH_FRAMES:-8 32 100}; do
	row 500 "$frames" "$([ "$frames" != 32 ] || echo "${STACKPROF_BENCH_PEERS-all}")"
done
# Rounds are a tenth of the time between samples, and each takes a path of its own.
# shellcheck disable=SC2034 # for cost.sh
SHAPE='1000000000 5000' ROUNDS=$((ROUNDS * 100)) FEW_ROUNDS=$((FEW_ROUNDS * 100))
row new 32
