#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The guest's half of memory_bench.sh.
set -eu

peak() {
	awk '$1 == "VmHWM:" { printf "%d MiB", $2 / 1024 }' "/proc/$1/status"
}

samples() {
	awk '$1 == "all_samples" { print $2 }' /proc/stackprof/stats
}

cd /tmp
insmod /stackprof.ko
/selftests/programs/paths 32 1000000000 1000000000 5000 &
subject=$!
stackprof record -p $subject -F 4000 &
ours=$!
perf record -q -p $subject -F 99 -g -B -N -o perf.data &
theirs=$!

for mark in 125000 250000 500000; do
	until (($(samples) >= mark)); do sleep 1; done
	echo "after $(samples) samples: stackprof $(peak $ours);" \
		"perf -g, which keeps no stacks, $(peak $theirs)"
done
kill $subject
wait $ours
echo "distinct stacks: $(stackprof report --format folded | wc -l)"
