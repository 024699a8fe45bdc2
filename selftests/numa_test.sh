#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A machine with two memory nodes.
# subsets: numa
# shellcheck source=selftests/scenes.sh
. "$(dirname "$0")/scenes.sh"

NODES=/sys/devices/system/node

first_cpu_of() {
	grep -Eo '^[0-9]+' "$NODES/node$1/cpulist"
}

each_node_is_sampled() {
	[ "${STACKPROF_GUEST:-}" ] || [ -d $NODES/node1 ] || skip "one node"
	expect "the balancer" "$(cat /proc/sys/kernel/numa_balancing)" = 1
	# shellcheck disable=SC2016
	record_scenes -- sh -ec '
		taskset -c $0 $PROGRAMS/shapes leaves-0
		taskset -c $1 $PROGRAMS/shapes leaves-1' "$(first_cpu_of 0)" "$(first_cpu_of 1)"
	stackprof report --format=script >script
	for node in 0 1; do
		check_leaves leaves-$node
		expect "samples on node $node" \
			"$(grep -c "^ *leaves-$node .*\\[0*$(first_cpu_of $node)\\]" script)" -eq 3
	done
}

run_tests each_node_is_sampled
