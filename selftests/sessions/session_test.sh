#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# One recorder, and what happens when things go wrong.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

is_not_sampling() {
	! is_sampling
}

# One more sample, which must find room in the ring.
is_drained() {
	before=$(value all_samples $PROC/stats)
	"$PROGRAMS/counted" 1 >>probes
	[ "$(value all_samples $PROC/stats)" -gt "$before" ]
}

command_keeps_its_output_and_status() {
	status=0
	stackprof record -- sh -c 'echo out; exit 7' >out 2>err || status=$?
	expect status $status -eq 7
	expect output "$(cat out)" = out
	expect "lines of our own" "$(wc -l <err)" -eq 1
	grep -Eq 'samples.* lost' err
	expect mode "$(stat -c %a stackprof.data)" = 600

	cp stackprof.data first
	expect_error 1 'no-such-program.*not found' stackprof record -- no-such-program
	cmp first stackprof.data
	stackprof record -d 0.1 -- sleep 1000
	cmp first stackprof.data.old
}

errors_name_their_cause() {
	expect_error 2 '-F.* 1 to 100000' stackprof record -F 0 -- true
	expect_error 2 '8192' stackprof record --max-depth 8193 -- true
	expect_error 1 "no event 'nonsense'.*cpu-clock.*timer" stackprof record -e nonsense -- true
	expect_error 1 'no process 4194303' stackprof record -p 4194303
	expect_error 1 'root|CAP_PERFMON' \
		setpriv --reuid 65534 --regid 65534 --clear-groups stackprof record -- true
	expect_error 1 'root|CAP_PERFMON' \
		setpriv --bounding-set -perfmon,-sys_admin stackprof record -- true
	echo garbage >stackprof.data
	expect_error 1 'not a stackprof recording' stackprof report
	expect frequency "$(cat $PROC/frequency)" = 999

	rmmod stackprof
	mkdir empty
	# shellcheck disable=SC2016 # for the inner shell
	expect_error 1 'module.*not (loaded|installed)' unshare -m sh -c \
		'mount --bind empty /lib/modules && exec stackprof-cat "$0"' "$INSTANCE"
}

settings_and_sessions_are_apart() {
	start_recording -a -F 500 --idle
	expect frequency "$(cat $PROC/frequency)" = 999
	expect enable "$(cat $PROC/enable)" = 0
	set_setting frequency 77
	set_setting enable 1
	grep -Eq "^1 pid=$RECORDER frequency=500 .* cpu-clock\$" $PROC/sessions
	grep -Eq '^0 pid=0 frequency=77 .* cpu-clock$' $PROC/sessions
	if rmmod stackprof 2>/dev/null; then
		fail "the module was removed under the tool"
	fi
	kill -INT "$RECORDER"
	wait "$RECORDER"
	stackprof report | grep -q '^cpu-clock at 500 Hz'
	expect enable "$(cat $PROC/enable)" = 1
}

cat_changes_nothing() {
	background "$PROGRAMS/chain" 600000
	taskset -p 1 $JOB >/dev/null
	stackprof-cat -n 20 $TRACEFS >from-root
	expect "the root's events" "$(cat $TRACEFS/events/stackprof/enable)" = 0
	expect samples "$(grep -c ' cpu-clock:' from-root)" -eq 20
	expect_error 1 'not the tracefs root' stackprof-cat $TRACEFS/events

	set_setting enable 1
	stackprof-cat "$INSTANCE/per_cpu/cpu0/trace_pipe_raw" 2>err | head -n 300 >from-cpu
	expect "words about the closed pipe" "$(cat err)" = ""
	grep -q ' main+0x' from-cpu
	expect "other CPUs' samples" "$(grep ' cpu-clock:' from-cpu | grep -vc '\[000\]')" -eq 0
	expect enable "$(cat $PROC/enable)" = 1
	wait_for has_taken 20
	grep -q stackprof_sample: "$INSTANCE/trace"
}

# The program counts its own samples. Of the 2400 that nobody reads, the ring holds under 2048.
losses_add_up() {
	use_trigger
	background stackprof record -a --ring-size 64
	wait_for is_sampling
	"$PROGRAMS/counted" 1 >probes
	wait_for grep -q ' table=[1-9].*/counted$' $PROC/objects
	kill -STOP $JOB
	"$PROGRAMS/counted" 2400 >>probes
	kill -CONT $JOB
	wait_for is_drained
	kill -INT $JOB
	wait $JOB

	expect_books_balance
	taken=$(awk '{ sum += $1 } END { print sum }' probes)
	expect lost "$(value lost)" -gt 352
	expect taken "$(value taken)" -eq "$taken"
	expect "samples that are left" "$(count '^counted;.*counted$')" -eq $((taken - $(value lost)))
}

# has_samples [FILE]
has_samples() {
	stackprof report -i "${1:-stackprof.data}" --format stats 2>/dev/null | grep -Eq '^samples [0-9]{3}'
}

survives_kill() {
	spin "$PROGRAMS/chain" 600000
	start_recording -p $JOB
	wait_for has_samples
	kill -KILL "$RECORDER"
	wait_for is_not_sampling

	expect "tables left behind" "$(value table_bytes $PROC/stats)" -eq 0
	stackprof report --format=folded >folded 2>err
	expect "warnings ($(cat err))" "$(wc -l <err)" -eq 1
	expect_chain chain
}

# Only once a chunk is complete: how large the first one is depends on the machine's speed.
fill_disk() {
	wait_for has_samples disk/full
	cat /dev/zero >disk/filler 2>/dev/null
}

survives_full_disk() {
	mkdir disk
	mount -t tmpfs -o size=1m none disk
	at_exit "umount '$PWD/disk'"
	spin "$PROGRAMS/chain" 600000
	chain=$JOB
	background fill_disk
	expect_error 1 'No space left' stackprof record -p $chain -o disk/full
	stackprof report -i disk/full --format=folded >folded
	expect_chain chain
}

# The program takes samples without a pause until it is told to stop, and counts them.
rotation_has_no_gap() {
	use_trigger
	start_recording --rotate 1 -o cpu.data -- "$PROGRAMS/counted" 1 enough >taken
	wait_for has_files $(($(nr_files) + 3))
	touch enough
	wait $JOB

	for file in cpu-2*Z.data; do
		stackprof report -i "$file" --format=folded >>folded 2>err
		expect "warnings about $file" "$(cat err)" = ""
		stackprof report -i "$file" --format=stats >stats
		expect "lost in $file" "$(value lost)" -eq 0
	done
	echo "$MAIN;counted $(cat taken)" | expect_exactly counted
}

# Some are from before the clock was set back.
rotation_keeps_the_newest() {
	touch cpu-notes.data cpu-20010101T000000Z.data cpu-29990101T000000Z.data \
		cpu-29990101T000001Z.data
	stackprof record --rotate 1 --keep 2 -d 2.5 -o cpu.data -- sleep 1000
	expect "files kept" "$(nr_files)" -eq 2
	expect "files of earlier runs" "$(find . -name 'cpu-2001*' -o -name 'cpu-2999*' | wc -l)" -eq 0
	[ -e cpu-notes.data ] || fail "another file was removed"
}

rotation_makes_room_on_a_full_disk() {
	mkdir disk
	mount -t tmpfs -o size=1m none disk
	at_exit "umount '$PWD/disk'"
	cat /dev/zero >disk/cpu-20010101T000000Z.data 2>/dev/null || true
	touch disk/cpu-20010101T000001Z.data
	stackprof record --rotate 1 --keep 1 -o disk/cpu.data -- true
	expect "files kept" "$(nr_files)" -eq 1
}

# shellcheck disable=SC2016 # for the inner shells
output_outlives_make_clean() {
	use_trigger
	clean='until [ -e "$0" ]; do sleep 0.1; done; rm -r "$1"; "$PROGRAMS/counted" 3'
	stackprof record -- sh -c "$clean" stackprof.data stackprof.data
	analyse
	echo "$MAIN;counted 3" | expect_exactly counted

	mkdir build
	TMPDIR=$PWD expect_error 1 'build/p was removed, so it is saved as' \
		stackprof record -o build/p -- sh -c "$clean" build/p build
	stackprof report -i stackprof-*-p --format folded -o folded
	echo "$MAIN;counted 3" | expect_exactly counted
}

report_is_kept_up_to_date() {
	use_trigger
	echo precious >cpu.folded
	background stackprof record -a -o cpu.folded
	wait_for is_sampling
	"$PROGRAMS/counted" 3
	wait_for grep -qs ';counted 3$' cpu.folded
	kill -KILL $JOB
	wait_for is_not_sampling
	expect "the report that was replaced" "$(cat cpu.folded.old)" = precious
	expect "files left behind" "$(find . -name '.stackprof*' | wc -l)" -eq 0

	echo precious >cpu.html
	stackprof record -o cpu.html -- false || true
	expect "the page that was replaced" "$(cat cpu.html.old)" = precious
}

run_tests command_keeps_its_output_and_status errors_name_their_cause \
	settings_and_sessions_are_apart cat_changes_nothing losses_add_up survives_kill \
	survives_full_disk rotation_has_no_gap \
	rotation_keeps_the_newest rotation_makes_room_on_a_full_disk output_outlives_make_clean \
	report_is_kept_up_to_date
