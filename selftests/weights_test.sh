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

run_tests work_after_a_timeout work_after_a_timeout_on_a_busy_cpu work_in_step_with_the_rate \
	work_with_interrupts_off handlers_on_an_idle_cpu waits_when_throttled \
	waits_under_the_minimum calls_when_throttled
