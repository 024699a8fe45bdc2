#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The files in /proc/stackprof, with no tool.
# subsets: bare module
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

all_settings() {
	(cd $PROC && grep . enable event frequency period ./*_depth ./*_unwinder cpu_percent)
}

keep_busy() {
	background dd if=/dev/zero of=/dev/null bs=64k
	wait_for grep -q '^dd$' "/proc/$JOB/comm"
}

defaults() {
	for pair in enable=0 event=cpu-clock frequency=999 max_depth=4096 scan_depth=20 \
		cpu_percent=25 kernel_unwinder=auto user_unwinder=auto version=3; do
		expect "${pair%=*}" "$(cat "$PROC/${pair%=*}")" = "${pair#*=}"
	done
	expect "samples before it is asked" "$(value taken $PROC/stats)" -eq 0
}

refuse_bad_settings() {
	all_settings >before
	for pair in enable=2 enable=yes frequency=0 frequency=-1 frequency=100001 frequency=99x \
		frequency= frequency=4294967297 max_depth=0 max_depth=8193 scan_depth=0 \
		cpu_percent=0 cpu_percent=101 period=5 event=nonsense kernel_unwinder=table \
		user_unwinder=native "event=$(printf '%070d' 0)" histogram=maybe \
		histogram_resolution=3; do
		if set_setting "${pair%%=*}" "${pair#*=}" 2>/dev/null; then
			fail "$pair was accepted"
		fi
	done
	all_settings >after
	cmp before after
}

bad_settings_change_nothing() {
	refuse_bad_settings
	set_setting enable 1
	refuse_bad_settings
}

settings_as_people_type_them() {
	printf ' 0250 \r\n' >$PROC/frequency
	printf 'Chain' >$PROC/user_unwinder
	expect frequency "$(cat $PROC/frequency)" = 250
	expect user_unwinder "$(cat $PROC/user_unwinder)" = chain
}

settings_apply_while_sampling() {
	keep_busy
	set_setting enable 1
	set_setting max_depth 2
	: >"$INSTANCE/trace"
	wait_for has_taken 100
	set_setting enable 0
	grep -q 'stackprof_sample: .*kernel={[^,}]*, [^,}]*} cut:depth' "$INSTANCE/trace"
	expect "deeper stacks" "$(grep -c 'kernel={[^,}]*,[^,}]*,' "$INSTANCE/trace")" -eq 0
}

trace_is_text() {
	keep_busy
	set_setting enable 1
	wait_for grep -q 'stackprof_sample: .* comm=dd .*kernel={.*vfs_read+0x' "$INSTANCE/trace"
	set_setting enable 0
	grep -q 'stackprof_object: id=.* path=/' "$INSTANCE/trace"
	grep -Eq '^[0-9]+ dev=.* /' $PROC/objects
}

# The kernel's own trace of its timers counts the ticks.
full_ring_is_counted() {
	timers=$TRACEFS/instances/timers
	mkdir $timers
	at_exit "rmdir $timers"
	echo 1 >$timers/events/timer/hrtimer_expire_entry/enable
	echo 8 >"$INSTANCE/buffer_size_kb"
	set_setting event timer
	set_setting idle 1
	keep_busy
	set_setting enable 1
	wait_for has_taken 500
	set_setting enable 0
	echo 0 >$timers/tracing_on
	ticks=$(grep -Ec 'function=on_tick( |$)' $timers/trace)
	cp $PROC/stats stats
	expect lost "$(value lost)" -gt 0
	expect "samples and losses" $(($(value samples) + $(value lost))) -eq "$ticks"
	expect taken "$(value taken)" -eq "$ticks"
	expect "samples in the ring" "$(grep -c stackprof_sample: "$INSTANCE/trace")" \
		-eq "$(value samples)"
}

histogram_and_arcs() {
	set_setting histogram_resolution 64
	set_setting histogram on
	set_setting arcs on
	keep_busy
	set_setting enable 1
	wait_for has_taken 300
	set_setting enable 0

	expect "kernel samples in the histogram" \
		"$(awk '{ sum += $1 } END { print sum }' $PROC/histogram)" -eq \
		$(($(grep -c 'stackprof_sample: .* kernel={[^}]' "$INSTANCE/trace") -
		   $(value histogram_overflow $PROC/stats)))
	expect "other lines" "$(grep -Evc '^[0-9]+ [0-9a-f]*[048c]0 [^ ]+$' $PROC/histogram)" -eq 0
	# Where every caller is a guess, there are no arcs.
	if grep -q 'kernel={.*, vfs_read' "$INSTANCE/trace"; then
		expect "arcs into vfs_read" "$(grep -Ec '^[0-9]+ ksys_read vfs_read$' $PROC/arcs)" -eq 1
	fi

	set_setting arcs reset
	set_setting histogram off
	cat $PROC/histogram >before
	expect "arcs after a reset" "$(wc -l <$PROC/arcs)" -eq 0
	set_setting enable 1
	wait_for has_taken 50
	cat $PROC/histogram >after
	cmp before after
}

rmmod_leaves_nothing() {
	keep_busy
	set_setting enable 1
	wait_for has_taken 50
	rmmod stackprof
	for path in $PROC "$INSTANCE" $TRACEFS/events/stackprof /sys/module/stackprof; do
		[ ! -e "$path" ] || fail "$path is still there"
	done
}

run_tests defaults bad_settings_change_nothing settings_as_people_type_them \
	settings_apply_while_sampling trace_is_text full_ring_is_counted histogram_and_arcs \
	rmmod_leaves_nothing
