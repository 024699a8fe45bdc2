#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The module under hostile conditions. The harness watches the kernel's log.
# STACKPROF_STRESS_SECONDS and STACKPROF_STRESS_CYCLES set the length.
# tier: full smp
# guests: x86_64-debug arm64-* s390-*
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

SECONDS_A_STORM=${STACKPROF_STRESS_SECONDS:-10}
CYCLES=${STACKPROF_STRESS_CYCLES:-5}
LAST_CPU=/sys/devices/system/cpu/cpu$(($(nproc) - 1))/online

expect_books_balance() {
	analyse
	expect "samples taken" "$(value taken $PROC/stats)" -eq $(($(value samples) + $(value lost)))
	expect "samples delivered" "$(value samples)" -eq "$(value samples $PROC/stats)"
}

list_commonest_cuts() {
	awk 'match($0, /\[cut:[a-z-]+\]/) {
		sum[substr($0, RSTART, RLENGTH) " in " substr($0, 1, index($0, ";") - 1)] += $NF
	} END { for (cut in sum) print sum[cut], cut }' folded | sort -rn | sed -n 1,5p
}

trace_beside_us() {
	if [ -e $TRACEFS/kprobe_events ]; then
		at_exit "echo 0 >$TRACEFS/events/storm/enable; echo >$TRACEFS/kprobe_events"
		echo 'r:storm/mmap do_mmap' >>$TRACEFS/kprobe_events
		echo 1 >$TRACEFS/events/storm/enable
	fi
	at_exit "echo nop >$TRACEFS/current_tracer; echo >$TRACEFS/set_ftrace_filter"
	echo 'vfs_*' >$TRACEFS/set_ftrace_filter
	# In 6.12 the graph tracer's trampoline has wrong ORC data, and perf alone makes it warn.
	if [ "$(uname -m)" = x86_64 ]; then
		echo function >$TRACEFS/current_tracer
	else
		echo function_graph >$TRACEFS/current_tracer
	fi
	background perf record -q -a -g -F 97 -o /dev/null
}

# Tasks under a uretprobe exit and are killed; a module takes and frees vmalloc space.
churn() {
	until [ -e calm ]; do
		"$PROGRAMS/flow" 20 uretprobe
		timeout --foreground -s KILL 0.5 "$PROGRAMS/flow" 100000 uretprobe || [ $? = 137 ]
		insmod "$HERE/mock_memory.ko"
		rmmod mock_memory
		"$PROGRAMS/hatch" "$PROGRAMS/blink" 20
		echo >>rounds
	done
}

# stress-ng's threads exit with a robust list that leads to a pointer of glibc's. On s390x
# its top half is 1023, so the kernel takes it for a lock of thread 1023, and overwrites it.
occupy_id_1023() {
	echo 1022 >/proc/sys/kernel/ns_last_pid
	background sleep infinity
	[ -e /proc/1023 ]
}

# stress-ng checks its own results.
storms() {
	need stress-ng perf
	[ "$(uname -m)" != s390x ] || occupy_id_1023
	trace_beside_us
	background stackprof record -a -F 499
	recorder=$JOB
	wait_for is_sampling
	# It waits for its tables, which a recorder that the storm starves may take minutes to load.
	"$PROGRAMS/flow" 1 noreturn
	background churn
	stress-ng --verify --timeout "$SECONDS_A_STORM" --quiet \
		--fork 1 --vfork 1 --pthread 1 --pthread-max 16 --zombie 1 --zombie-max 16 \
		--mmap 1 --mmap-bytes 4m --mremap 1 --mremap-bytes 4m --signal 1 --io-uring 1
	touch calm
	wait $JOB
	kill -INT $recorder
	wait $recorder
	echo "$(wc -l <rounds) rounds of churn"
	expect_books_balance
	list_commonest_cuts
}

storm_of_waits() {
	need stress-ng
	stackprof record -a --off-cpu --min-wait 0 -- \
		stress-ng --verify --timeout "$SECONDS_A_STORM" --quiet --switch 1 --fork 1 --futex 1
	expect_books_balance
}

has_table() {
	grep -q " table=[1-9].*/$1\$" $PROC/objects
}

# Without the program's own table there would be no deep walk in the interrupt to pay for.
top_rate_throttles() {
	background "$PROGRAMS/paths" 8000 100000000
	background stackprof record -p $JOB -F 100000 --max-depth 8192
	wait_for has_table paths
	kill -STOP $JOB
	sleep 3
	kill -CONT $JOB
	kill -INT $JOB
	wait $JOB
	expect_books_balance
	expect "ticks left out" "$(value throttled $PROC/stats)" -gt 0
	stackprof report | grep -qi 'governor\|throttl'
}

follows_cpus() {
	if [ "$(nproc)" -lt 2 ] || ! echo 0 >"$LAST_CPU"; then
		skip "no CPU can go offline"
	fi
	at_exit "echo 1 >$LAST_CPU"
	rmmod stackprof
	insmod "$MODULE"

	background stackprof record -a
	recorder=$JOB
	wait_for is_sampling
	for _ in $(seq "$CYCLES"); do
		echo 1 >"$LAST_CPU"
		echo 0 >"$LAST_CPU"
	done
	echo 1 >"$LAST_CPU"
	taskset -c $(($(nproc) - 1)) "$PROGRAMS/chain"
	echo 0 >"$LAST_CPU"
	kill -INT $recorder
	wait $recorder
	expect_books_balance
	expect_stacks ';callback$' "^chain;$TO_MAIN;a;b;c;bsearch;callback\$"
}

counter_follows_cpus() {
	if [ "$(nproc)" -lt 2 ] || ! echo 0 >"$LAST_CPU"; then
		skip "no CPU can go offline"
	fi
	at_exit "echo 1 >$LAST_CPU"
	set_setting cpu_percent 100
	background stackprof record -a -e page-faults -c 1
	wait_for is_sampling
	echo 1 >"$LAST_CPU"
	echo 0 >"$LAST_CPU"
	echo 1 >"$LAST_CPU"
	taskset -c $(($(nproc) - 1)) "$PROGRAMS/events" 100
	kill -INT $JOB
	wait $JOB
	analyse
	expect faults "$(count "^events;$TO_MAIN;touch\$")" -eq 100
}

loads_and_unloads() {
	"$PROGRAMS/reload" "$MODULE" "$CYCLES"
	expect "samples of the new module" "$(value taken $PROC/stats)" -eq 0
}

unloads_under_a_reader() {
	set_setting enable 1
	exec 3<"$INSTANCE/trace_pipe"
	background sh -c 'exec cat <&3 >seen'
	wait_for test -s seen
	rmmod stackprof
	# It may have come to the end of the pipe by itself.
	kill $JOB 2>/dev/null || true
	wait $JOB || true
	exec 3<&-

	insmod "$MODULE"
	set_setting enable 1
	wait_for has_taken 1
	rmmod stackprof
	[ ! -e "$INSTANCE" ] || fail "the instance is still there"
}

secrets_need_privilege() {
	nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)
	for file in $PROC/{control,objects,histogram,arcs} "$INSTANCE/trace"; do
		expect_error 1 'Permission denied' "${nobody[@]}" cat "$file"
	done
	for file in $PROC/{control,objects,histogram,arcs}; do
		expect_error 1 'Permission denied' setpriv --bounding-set -perfmon,-sys_admin cat "$file"
	done
}

run_tests storms storm_of_waits top_rate_throttles follows_cpus counter_follows_cpus \
	loads_and_unloads unloads_under_a_reader secrets_need_privilege
