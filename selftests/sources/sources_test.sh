#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The sources other than cpu-clock and off-cpu.
# subsets: module
# shellcheck disable=SC2016 # for the inner shells
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

timer() {
	profile -e timer -- "$PROGRAMS/chain"
	expect_chain chain
}

page_faults() {
	set_setting cpu_percent 100
	profile -e page-faults -c 1 -- "$PROGRAMS/events" 500
	expect faults "$(count "^events;$TO_MAIN;touch\$")" -eq 500
}

counter_in_nmi() {
	[ -f "$HERE/nmi_counter.ko" ] || skip "no NMIs on this architecture"
	! grep -qx cycles $PROC/events || skip "a real PMU takes the raw events"
	use_all_cpus
	load_test_module nmi_counter
	profile -e r5350 -- taskset 2 "$PROGRAMS/chain" 1500
	expect_chain chain
	# Frame pointers skip the caller of the assembly that clears the buffer, and say so.
	in_read=';vfs_read_'
	[ "${STACKPROF_GUEST:-}" != x86_64-fp ] || in_read=';\? vfs_read_[^;]*;rep_stos_alternative'
	expect "reads with both parts" "$(count ";main;a;b;reader;read;[^?]*$in_read")" -ge 5
}

# Much of this is spent switching tasks, with interrupts off.
nmis_lose_no_weight() {
	[ -f "$HERE/nmi_counter.ko" ] || skip "no NMIs on this architecture"
	! grep -qx cycles $PROC/events || skip "a real PMU takes the raw events"
	use_all_cpus
	load_test_module nmi_counter
	load_test_module irqs_off
	set_setting cpu_percent 100
	profile -e r5350 -C 1 --idle -- taskset 2 sh -c '"$0" sleep 50 0 2000
		echo task >/sys/module/irqs_off/parameters/run
		echo 0 >/sys/module/nmi_counter/parameters/counting' "$PROGRAMS/periodic"
	expect lost "$(value lost)" -eq 0
	expect weight "$(value weight)" -eq "$(cat /sys/module/nmi_counter/parameters/counted)"
}

guest_time_is_marked() {
	[ -x "$PROGRAMS/vcpu" ] || skip "only for x86-64"
	[ -e /dev/kvm ] || { modprobe -q kvm_amd && at_exit 'rmmod kvm_amd'; } || skip "no KVM"
	spin "$PROGRAMS/vcpu"
	at_exit "while [ -e /proc/$JOB/exe ]; do sleep 0.1; done"
	background stackprof record -p $JOB -F 199
	wait_for has_taken 300
	kill -INT $JOB
	wait $JOB
	analyse
	expect_stacks '\[guest\]' ';main;.*;kvm_vcpu_ioctl_\[k\];.*;\[guest\]_\[k\]$' 100
}

calls_on_idle_cpus() {
	grep -qx calls $PROC/events || skip "no dynamic ftrace"
	# On PREEMPT_RT, only a real-time task is woken from the interrupt itself.
	stackprof count -a -f hrtimer_wakeup -f user_statfs -- \
		sh -c 'chrt -f 1 "$0" sleep 5000 0 100 && "$1" 7' \
		"$PROGRAMS/periodic" "$PROGRAMS/events"
	analyse
	expect wake-ups "$(count '^swapper.*;hrtimer_wakeup_')" -ge 10
	expect "calls of the other function" "$(count '^events;.*;user_statfs_')" -eq 7
}

calls_are_exact() {
	grep -qx calls $PROC/events || skip "no dynamic ftrace"
	background "$PROGRAMS/events" 3000
	stackprof count --functions 'user_stat?s' -- "$PROGRAMS/events" 12345
	analyse
	expect_stacks . '^events;[^;]*sys_statfs[^;]*;user_statfs_\[k\]$'
	expect calls "$(count .)" -eq 12345
	expect_error 1 "no .*function matches 'no_such_\\*'" \
		stackprof count --functions 'no_such_*' -- true
}

run_tests timer page_faults counter_in_nmi calls_are_exact calls_on_idle_cpus \
	${STACKPROF_SLOW:+nmis_lose_no_weight guest_time_is_marked}
