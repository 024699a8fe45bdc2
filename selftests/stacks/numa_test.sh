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

pages_marked() {
	[ "$(value numa_pte_updates /proc/vmstat)" -ge "$1" ]
}

# The recorder comes after the marks, so its first samples are spilled from marked pages.
stacks_that_the_balancer_has_marked() {
	[ "$(cat /proc/sys/kernel/numa_balancing 2>/dev/null)" = 1 ] || skip "no balancer"
	marked=$(value numa_pte_updates /proc/vmstat)
	spin "$PROGRAMS/buried"
	buried=$JOB
	wait_for pages_marked $((marked + 24))
	background stackprof record -p $buried -F 199
	wait_for has_taken 1500
	kill -INT $JOB
	wait $JOB
	analyse --user
	expect spills "$(value spilled)" -gt 0
	expect_stacks '^buried' "^buried;($TO_MAIN|libc[^;]*;libc[^;]*);run(;descend){50};bottom\$"
}

run_tests each_node_is_sampled stacks_that_the_balancer_has_marked
