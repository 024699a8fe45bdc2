#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Many sessions, and many events, at once.
# subsets: module
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

nr_sessions() {
	cut -d ' ' -f 1 $PROC/sessions | sort -u | wc -l
}

has_sessions() {
	[ "$(nr_sessions)" -eq "$1" ]
}

# finish PID...: ends recorders, each of which must succeed.
finish() {
	kill -INT "$@"
	for recorder in "$@"; do
		wait "$recorder"
	done
}

has_callback() {
	grep -q ' callback+0x' printed
}

# The service's command, two recorders, stackprof-cat, the trace events, and a victim.
each_gets_its_own() {
	use_trigger
	set_setting event cpu-clock
	set_setting frequency 49
	set_setting enable 1
	spin "$PROGRAMS/chain" 600000
	background stackprof record -a -F 99 --rotate 60 -o cpu.data
	service=$JOB
	background stackprof-cat "$INSTANCE" >printed
	cat=$JOB
	background stackprof record -a -e trigger -o victim
	victim=$JOB
	background stackprof record -e trigger -o exact -- "$PROGRAMS/counted" 1 enough >taken
	exact=$JOB
	wait_for has_sessions 5

	# shellcheck disable=SC2016 # for the inner shell
	stackprof record -e page-faults -c 1 -o faults -- \
		sh -c '"$0" 200; kill -KILL "$1"; "$0" 300' "$PROGRAMS/events" $victim
	wait_for has_sessions 4
	wait_for has_callback
	touch enough
	wait $exact
	finish $service $cat

	stackprof report -i exact --format=folded >folded
	echo "$MAIN;counted $(cat taken)" | expect_exactly counted
	expect "samples of others" "$(count .)" -eq "$(cat taken)"
	stackprof report -i faults --format=folded >folded
	expect faults "$(count "^events;$TO_MAIN;touch\$")" -eq 500
	expect "faults of others" "$(count '^(chain|counted|stackprof)')" -eq 0
	for file in cpu-2*Z.data; do
		stackprof report -i "$file" --format=folded
	done >folded
	expect_chain chain 1
	expect "the trace events' session" "$(cat $PROC/enable)" = 1
	set_setting enable 0
	expect "its samples, which are all that tracefs has" "$(value samples $PROC/stats)" -eq \
		"$(grep -c stackprof_sample: "$INSTANCE/trace")"
}

eight_recorders_and_no_more_than_the_limit() {
	use_trigger
	recorders=
	for n in 1 2 3 4 5 6 7 8; do
		background stackprof record -a -o "$n.data" --ring-size 1024
		recorders="$recorders $JOB"
	done
	wait_for has_sessions 8
	background "$PROGRAMS/sessions" hold 8 >holding
	wait_for test -s holding
	expect_error 1 'busy.* 16 sessions.*/proc/stackprof/sessions' stackprof record -- true
	kill $JOB
	wait $JOB || true
	stackprof record -- "$PROGRAMS/counted" 5

	# shellcheck disable=SC2086 # a list of words
	finish $recorders
	for file in ./*.data; do
		stackprof report -i "$file" --format=folded >folded
		echo "$MAIN;counted 5" | expect_exactly counted
	done
}

has_whole_event() {
	"$PROGRAMS/counted" 1 >/dev/null
	grep -q 'comm=counted .* user={[^?]*} root$' "$INSTANCE/trace"
}

trace_events_gain_the_tables() {
	use_trigger
	set_setting enable 1
	! has_whole_event || fail "a stack is whole without tables"
	background stackprof record -a
	wait_for has_whole_event
	finish $JOB
	expect "tables left behind" "$(value table_bytes $PROC/stats)" -eq 0
}

several_events_in_one_recording() {
	use_trigger
	# shellcheck disable=SC2016 # for the inner shell
	stackprof record -e Trigger -e page-faults/period=1/,timer -- \
		sh -c '"$0/counted" 7; "$0/events" 300; "$0/chain" 100' "$PROGRAMS" 2>summary
	expect "lines of summary" "$(grep -Ec ': (trigger|page-faults|timer): ' summary)" -eq 3

	analyse 2>said
	echo "$MAIN;counted 7" | expect_exactly counted
	expect "samples of the first event" "$(count .)" -eq 7
	grep -q 'shows trigger.*page-faults, timer' said
	stackprof report --event page-faults --format=folded >folded
	expect faults "$(count "^events;$TO_MAIN;touch\$")" -eq 300
	stackprof report --event timer --format=folded >folded
	expect_chain chain 1

	expect_error 2 'names timer twice' stackprof record -e timer -e TIMER -- true
	expect_error 2 'at most 8 events' stackprof record -e a,b,c,d,e,f,g,h,i -- true
	expect_error 2 'svg format holds one event' stackprof record -e timer,trigger -o p.svg -- true
	expect_error 1 "no event 'nonsense'" stackprof record -e timer,nonsense -- true
}

has_written() {
	[ "$(value all_samples $PROC/stats)" -ge "$1" ] && [ "$(value all_lost $PROC/stats)" -ge "$1" ]
}

scribbling_harms_only_the_scribbler() {
	use_trigger
	set_setting cpu_percent 25
	spin "$PROGRAMS/sessions" scribble
	wait_for has_written 100
	profile -- "$PROGRAMS/counted" 50
	echo "$MAIN;counted 50" | expect_exactly counted
	expect lost "$(value lost)" -eq 0
	expect "sessions that go on" "$(nr_sessions)" -eq 1
}

run_tests each_gets_its_own eight_recorders_and_no_more_than_the_limit \
	trace_events_gain_the_tables several_events_in_one_recording \
	scribbling_harms_only_the_scribbler
