#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The guest's half of procs_bench.sh, after clock.sh.
set -eu

WORKLOAD=/selftests/workloads/procs.sh

# millions COMMAND...
millions() {
	local start now

	eval "$CLOCK"
	start=$now
	"$@" >/dev/null 2>log || { cat log >&2; exit 1; }
	eval "$CLOCK"
	echo $(((now - start) / 1000000))
}

# row NAME RECORD REPORT
row() {
	printf '%-24s %7d %7d %9d\n' "$@" $(($2 + $3 - alone))
}

ours() {
	row "$1" "$(millions stackprof record -o ours -- $WORKLOAD)" \
		"$(millions stackprof report -i ours --format folded)"
}

theirs() {
	row "$1" "$(millions perf record -e cpu-clock -F 999 --call-graph dwarf -o theirs -- \
		$WORKLOAD)" "$(millions perf script -i theirs --no-inline)"
}

cd /tmp
export STACKPROF_CACHE=/tmp/cache
printf '%-24s %7s %7s %9s\n' 'millions of instructions' record report overhead
# Once each, so that no file is still to come from the host.
$WORKLOAD
alone=$(millions $WORKLOAD)
row 'no profiler' "$alone" 0
insmod /stackprof.ko
row 'module loaded, idle' "$(millions $WORKLOAD)" 0
ours first >/dev/null
theirs first >/dev/null

rm -r $STACKPROF_CACHE
ours 'stackprof, empty cache'
ours 'stackprof, warm cache'
theirs 'perf dwarf'
echo "target: warm, at most half of perf's overhead"
