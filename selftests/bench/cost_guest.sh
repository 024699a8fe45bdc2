#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The guest's half of cost_bench.sh, after clock.sh.
set -eu

RATE=${STACKPROF_BENCH_RATE:-9999}
ROUNDS=${STACKPROF_BENCH_ROUNDS:-2000}
# Enough for the recorder to do all that it does only once, such as reading symbols.
FEW_ROUNDS=10
# What follows the rounds on the command line of programs/paths.c.
SHAPE=
STARTS=20

# instructions PROGRAM FRAMES ROUNDS [RECORDER...]: from the program's start to the last exit.
instructions() {
	local now
	"${@:4}" sh -c "$CLOCK; echo \$now >start; exec $1 $2 $3 $SHAPE" >log 2>&1 ||
		{ cat log >&2; exit 1; }
	eval "$CLOCK"
	echo $((now - $(cat start)))
}

samples() {
	case $1 in
	stackprof) stackprof report -i out --format stats | awk '$1 == "samples" { print $2 }' ;;
	perf) sed -n 's/.*(\([0-9]*\) samples).*/\1/p' log ;;
	bcc) awk '{ sum += $NF } END { print sum }' out ;;
	esac
}

# bcc -F RATE -o FILE -- COMMAND...: its "profile", which names and prints stacks as it exits.
bcc() {
	env --default-signal=INT profile-bpfcc -f -F "$2" >"$4" &
	until readlink /proc/$!/fd/* | grep -q perf_event; do
		kill -0 $! || return
		sleep 0.5
	done
	"${@:6}"
	kill -INT $!
	wait $!
}

# It compiles its program against the kernel's headers, which lie in the host's cache.
has_bcc() {
	local release headers=$STACKPROF_BENCH_KERNEL/root/usr/src/linux-headers

	command -v profile-bpfcc >/dev/null || return
	release=$(uname -r)
	ln -s "$headers-$release" "/lib/modules/$release/build"
	ln -s "$headers"-*-common "/lib/modules/$release/source"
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
instructions ./paths 8 $FEW_ROUNDS stackprof record -F "$RATE" -o out -- >/dev/null
instructions ./paths_fp 8 $FEW_ROUNDS perf record -e cpu-clock -g -F "$RATE" -o out -- >/dev/null

printf '%-6s %6s %10s %8s %6s %11s %7s\n' paths frames stackprof 'perf fp' ratio 'perf dwarf' bcc
for frames in ${STACKPROF_BENCH_FRAMES:-8 32 100}; do
	row 500 "$frames" "$([ "$frames" != 32 ] || echo "${STACKPROF_BENCH_PEERS-all}")"
done
# Rounds are a tenth of the time between samples, and each takes a path of its own.
SHAPE='1000000000 5000' ROUNDS=$((ROUNDS * 100)) FEW_ROUNDS=$((FEW_ROUNDS * 100))
row new 32
