#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Probes in every context, under load. The harness watches the kernel's log.
# subsets: module
# tier: full
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# Forks, execs, files, signals, sleeps and a pipe between two CPUs.
# shellcheck disable=SC2016 # for the inner shell
LOAD='for i in 1 2; do
	echo text >file; cat file /proc/self/stat | sort >/dev/null; sleep 0.01; kill -CONT $$
done; "$0" 5'

expect_survival() {
	stackprof record -a --idle "$@" -- sh -c "$LOAD" "$PROGRAMS/hits" 2>errors ||
		fail "$*: $(cat errors)"
	grep ' samples, ' errors | grep -v ': 0 samples' || true
}

# Each group is an event of its own, and a session has room for seven beside the clock.
every_trace_event() {
	local size=7 groups i

	on_debug_kernel || skip "not the debug kernel"
	use_all_cpus
	mapfile -t groups < <(stackprof list '*:*' | sed 's/:.*/:*/' | uniq)
	expect "groups" ${#groups[@]} -ge 20
	for ((i = 0; i < ${#groups[@]}; i += size)); do
		expect_survival -e "cpu-clock ${groups[*]:i:size}"
		! grep 'cannot be probed' errors || fail "some were left out"
	done
}

# They are hit in the scheduler, on the way of our interrupts, and by the sample path itself.
our_own_way() {
	local events='cpu-clock,off-cpu,sched:*,kprobe:sp_sample_finish,kprobe:down_read_trylock'

	use_all_cpus
	set_setting cpu_percent 100
	expect_survival -e "$events,i[rp]*:*,kprobe:update_rq_clock,kprobe:sp_hit"
	stackprof report --event kprobe:sp_sample_finish --format=stats >stats
	expect "hits in our own code that were lost" "$(value lost)" -ge 10
	# That storm overflows the rings, so what a hit under the scheduler's lock gets is seen apart.
	profile -e kprobe:update_rq_clock -- "$PROGRAMS/hits"
	expect "hits in the program" "$(count ';nap;')" -ge 10
}

# The sleep ends in a hard interrupt, so lockdep would see a lock that both wakeups take.
a_task_wakes_itself() {
	start_recording -a --off-cpu
	sleep 0.1
	load_test_module self_wake
	kill -TERM "$RECORDER"
	wait "$RECORDER"
	analyse
	expect "microseconds asleep" "$(count '^sleep;.*\[asleep\]$')" -ge 90000
}

run_tests a_task_wakes_itself our_own_way ${STACKPROF_LONG:+every_trace_event}
