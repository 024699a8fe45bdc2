#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The module at its top rate, and as CPUs and the module itself come and go. The harness
# watches the kernel's log.
# tier: full
# subsets: module
# guests: x86_64-debug arm64-6.1 s390-*
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

CYCLES=${STACKPROF_LONG:-5}

# Sets LAST_CPU to the switch of a CPU that it has taken offline.
lose_last_cpu() {
	use_all_cpus
	LAST_CPU=/sys/devices/system/cpu/cpu$(($(nproc) - 1))/online
	echo 0 >"$LAST_CPU" || skip "no CPU can go offline"
	at_exit "echo 1 >$LAST_CPU"
}

has_table() {
	grep -q " table=[1-9].*/$1\$" $PROC/objects
}

# Without the program's own table there would be no deep walk in the interrupt to pay for.
top_rate_throttles() {
	spin "$PROGRAMS/paths" 8000 100000000
	background stackprof record -p $JOB -F 100000 --max-depth 8192
	wait_for has_table paths
	kill -STOP $JOB
	sleep 3
	kill -CONT $JOB
	kill -INT $JOB
	wait $JOB
	expect_books_balance
	expect "ticks left out" "$(value throttled)" -gt 0
	stackprof report | grep -qi 'governor\|throttl'
}

follows_cpus() {
	lose_last_cpu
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
	expect_chain chain
}

counter_follows_cpus() {
	lose_last_cpu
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
	use_all_cpus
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

# Recorders start, and then stop or are killed. One that comes during a reload may be refused.
record_at_random() {
	local targets=('-a -F 99' '-a -e timer,page-faults -F 49' '-a --off-cpu') signals=(INT KILL)

	RANDOM=$round
	until [ -e calm ]; do
		# shellcheck disable=SC2086 # a list of words
		stackprof record ${targets[RANDOM % 3]} -o random.data 2>/dev/null &
		sleep $((RANDOM % 4)).$((RANDOM % 10))
		# Until it has blocked SIGINT, a job in the background ignores it.
		while kill -"${signals[RANDOM % 2]}" $! 2>/dev/null; do
			sleep 0.5
		done
		wait $! || true
	done
}

toggle_at_random() {
	RANDOM=$((1000 + round))
	until [ -e calm ]; do
		echo $((!$(<"$LAST_CPU"))) >"$LAST_CPU"
		echo $((RANDOM % 2)) >$PROC/enable
		sleep 0.$((RANDOM % 10))
	done
}

# In each round the module is unloaded as soon as it lets itself be, which is never too early.
sessions_come_and_go() {
	local seconds=${STACKPROF_LONG:-6} end round=0 started=0 churner others

	lose_last_cpu
	end=$((SECONDS + seconds))
	while [ $SECONDS -lt $end ]; do
		rm -f calm
		background "$PROGRAMS/sessions" churn $((++round)) >started
		churner=$JOB
		background record_at_random
		others=("$JOB")
		background toggle_at_random
		others+=("$JOB")
		sleep $((seconds < 20 ? seconds : 20))
		touch calm
		kill $churner
		wait "${others[1]}"
		wait_for rmmod stackprof 2>/dev/null
		wait $churner "${others[0]}"
		[ -d $PROC ] || insmod "$MODULE"
		started=$((started + $(<started)))
	done
	echo "$started sessions by ioctl in $round rounds"
	expect sessions $started -ge $round
	expect "sessions left behind" "$(<$PROC/sessions)" = ""
	profile -- "$PROGRAMS/chain"
	expect_chain chain
}

secrets_need_privilege() {
	nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)
	for file in $PROC/{control,sessions,objects,histogram,arcs} "$INSTANCE/trace"; do
		expect_error 1 'Permission denied' "${nobody[@]}" cat "$file"
	done
	for file in $PROC/{control,sessions,objects,histogram,arcs}; do
		expect_error 1 'Permission denied' setpriv --bounding-set -perfmon,-sys_admin cat "$file"
	done
}

# At the top rate, the debug kernel does little else for minutes.
on_debug_kernel && in_time=${STACKPROF_LONG:-} || in_time=1
run_tests ${in_time:+top_rate_throttles} follows_cpus counter_follows_cpus loads_and_unloads \
	unloads_under_a_reader sessions_come_and_go secrets_need_privilege
