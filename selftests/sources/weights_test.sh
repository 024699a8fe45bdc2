#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Weights add up to the true time, whatever its pattern. Each case takes enough samples that
# its tolerance is over four standard deviations.
# subsets: icount
# guests: x86_64-*
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

IRQS_OFF=/sys/module/irqs_off/parameters

# expect_time FUNCTION MICROSECONDS: the weight of the stacks through it, to within a tenth.
expect_time() {
	stackprof report --function "$1" --format=stats >stats
	echo "$1: $(($(value weight) / 1000)) us in $(value samples) samples, for $2 us"
	expect_near "microseconds in $1" $(($(value weight) / 1000)) "$2" $(($2 / 10))
}

expect_periodic() {
	stackprof record -F 10000 -- "$PROGRAMS/periodic" "$@" >used
	expect_time work "$(<used)"
	expect_near "samples at 10 kHz" $(($(value samples) * 100)) "$(<used)" $(($(<used) / 10))
}

# Our own interrupt ends each sleep, and the work is over before a period is.
work_after_a_timeout() {
	expect_periodic sleep 100 70 5000 200
}

work_after_a_timeout_on_a_busy_cpu() {
	spin "$PROGRAMS/buried"
	expect_periodic sleep 100 70 5000 200
}

work_in_step_with_the_rate() {
	expect_periodic tick 200 50 6000
}

work_with_interrupts_off() {
	load_test_module irqs_off
	stackprof record -F 10000 -- sh -c "echo task >$IRQS_OFF/run"
	expect_time with_irqs_off "$(<$IRQS_OFF/spent_us)"
}

handlers_on_an_idle_cpu() {
	load_test_module irqs_off
	# The recorder is busy at first.
	profile -a -F 10000 -- sh -c "sleep 3; echo handler >$IRQS_OFF/run"
	expect_stacks ';busy_handler' ';\? [^;]*;busy_handler_\[k\]$'
	expect_time busy_handler "$(<$IRQS_OFF/spent_us)"
}

expect_phases() {
	profile --off-cpu "$@" -- "$PROGRAMS/phases" >waited
	read -r short long <waited
	echo "$(count ';in_short_sleeps;') of $short us, and $(count ';in_long_sleeps;') of $long us"
	expect_near "short sleeps" "$(count ';in_short_sleeps;')" "$short" $((short / 10))
	expect_near "long sleeps" "$(count ';in_long_sleeps;')" "$long" $((long / 10))
	expect lost "$(value lost)" -eq 0
}

waits_when_throttled() {
	set_setting cpu_percent 10
	expect_phases
	expect "waits left out" "$(value throttled)" -gt "$(value samples)"
}

waits_under_the_minimum() {
	expect_phases --min-wait 4000
	expect "samples of over 40,000 waits" "$(value samples)" -le 10000
}

calls_when_throttled() {
	set_setting cpu_percent 1
	stackprof count -f vfs_write -- dd if=/dev/zero of=/dev/null bs=1 count=300000 status=none
	analyse
	expect "calls left out" "$(value throttled)" -gt 100000
	expect_near calls "$(count .)" 300000 3000
}

# In hundredths of a second, for a fixed amount of work.
time_of_work() {
	local TIMEFORMAT=%2R

	{ time "$PROGRAMS/paths" 32 1500; } 2>&1 | tr -d . | sed 's/^0*//'
}

# Each of the first two would take over a third of the CPU. The recorders are stopped, since
# the governor does not answer for them.
sessions_share_the_budget() {
	local alone beside recorders=() options

	alone=$(time_of_work)
	set_setting cpu_percent 10
	for options in '-F 100000' '-e timer -F 100000' '-F 2000'; do
		# shellcheck disable=SC2086 # a list of words
		background stackprof record -a $options -o "${#recorders[@]}.data"
		recorders+=("$JOB")
	done
	time_of_work >/dev/null
	kill -STOP "${recorders[@]}"
	beside=$(time_of_work)
	kill -CONT "${recorders[@]}"
	kill -INT "${recorders[@]}"
	wait "${recorders[@]}"

	echo "$alone hundredths of a second alone, and $beside beside three sessions"
	expect "thousandths of the CPU" $(((beside - alone) * 1000 / beside)) -le 105
	stackprof report -i 0.data --format=stats >stats
	expect "ticks left out of a fast session" "$(value throttled)" -gt "$(value samples)"
	stackprof report -i 2.data --format=stats >stats
	expect "ticks left out of the slow one" "$(value throttled)" -eq 0
}

# expect_ticks MOST OPTION...: in a second of sleep at 10 kHz, by the kernel's own trace.
expect_ticks() {
	local timers=$TRACEFS/instances/timers ticks

	mkdir $timers
	stackprof record -F 10000 "${@:2}" -- sh -c "sleep 2; echo 1 >$timers/events/timer/enable
		sleep 1; echo 0 >$timers/tracing_on"
	ticks=$(grep -Ec 'hrtimer_expire_entry.* function=on_tick( |$)' $timers/trace)
	rmdir $timers
	echo "$ticks ticks with ${*:2}"
	expect ticks "$ticks" -le "$1"
}

idle_cpus_are_left_asleep() {
	expect_ticks 1000
	expect_ticks 1000 -a
}

other_tasks_are_left_alone() {
	spin "$PROGRAMS/buried"
	expect_ticks 1000
}

run_tests work_after_a_timeout work_after_a_timeout_on_a_busy_cpu work_in_step_with_the_rate \
	work_with_interrupts_off handlers_on_an_idle_cpu waits_when_throttled \
	waits_under_the_minimum calls_when_throttled sessions_share_the_budget \
	idle_cpus_are_left_asleep other_tasks_are_left_alone
