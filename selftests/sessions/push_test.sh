#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The recorder's side of pushing: each sample arrives, waits in the queue, or is counted as dropped.
# guests: x86_64-6.1 arm64-6.1 s390-6.1

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

QUEUE=.stackprof.data.unsent
SECRET=s3cr3t-t0ken

# Sets URL. Pyroscope's first value is the count of samples, whatever the event.
start_store() {
	use_trigger
	[ -z "${STACKPROF_GUEST:-}" ] || busybox ip link set lo up
	background "$HERE/store.py" store
	wait_for test -e store/port
	URL=pyroscope+http://127.0.0.1:$(cat store/port)
}

# start_recorder OPTION...: sets RECORDER and SENDER.
start_recorder() {
	background stackprof record -a --push "$URL" "$@" 2>log
	RECORDER=$JOB
	wait_for is_sampling
	SENDER=$(pgrep -P "$RECORDER")
}

stop_recorder() {
	kill -TERM "$RECORDER"
	wait "$RECORDER"
}

arrived() {
	awk -F '\t' '{ sum += $4 } END { print sum + 0 }' store/samples
}

# has_fate FATE SAMPLES: by the queue's own counts. "queued" includes all others.
has_fate() {
	[ "$2" = "$({ cat $QUEUE/counts; find $QUEUE/files -type f -printf '%f\n'; } |
		awk -F '[ -]+' -v fate="$1" '$1 == fate || fate == "queued" { sum += $2 - $3 }
					     END { print sum + 0 }')" ]
}

is_all_sent() {
	has_fate sent "$1" && has_fate queued "$1"
}

said() {
	grep -Eq -- "$1" log || fail "no '$1' in: $(cat log)"
}

files_go_as_they_are_finished() {
	start_store
	start_recorder --rotate 1 --keep 1 --label env=test
	expect "the sender's user" "$(ps -o uid= -p "$SENDER")" -eq "$(id -u nobody)"
	expect "its capabilities" "$(grep -cE '^Cap(Eff|Prm):.0+$' "/proc/$SENDER/status")" -eq 2
	expect "its ways to the module" "$(find "/proc/$SENDER/fd" -lname "$PROC/*")" = ""
	"$PROGRAMS/counted" 5
	wait_for is_all_sent 5

	# One that is stuck holds nothing up, and one that is killed is replaced.
	kill -STOP "$SENDER"
	"$PROGRAMS/counted" 7
	wait_for has_fate queued 12
	kill -KILL "$SENDER"
	wait_for is_all_sent 12
	"$PROGRAMS/counted" 9
	stop_recorder
	said 'the sender has ended \(Killed\)'
	said 'push: 21 samples sent, 0 refused, 0 dropped$'
	expect "in the store" "$(arrived)" -eq 21
	expect "without the label" "$(grep -v 'env="test".*;main;counted' store/samples)" = ""
	expect "files left" "$(find . -name '*stackprof*' | wc -l)" -eq 1
}

# Each of these small files takes 4 KiB. --keep removes them long before they are sent.
an_outage_and_a_restart() {
	start_store
	echo 503 >store/answer
	start_recorder --rotate 1 --keep 1 --queue-size 8 --retry-for 0.1
	total=0
	for _ in 1 2 3 4; do
		"$PROGRAMS/counted" 1
		total=$((total + 1))
		wait_for has_fate queued $total
	done
	stop_recorder
	said 'is full, so its oldest 1 samples are dropped'
	said "push: 0 samples sent, 0 refused, 2 dropped; 2 wait in $QUEUE\$"
	expect "who can enter" "$(stat -c %u:%a $QUEUE)" = 0:700

	rm store/answer
	stackprof record --push "$URL" -- "$PROGRAMS/counted" 30 2>log
	said 'push: 32 samples sent, 0 refused, 0 dropped$'
	expect "in the store" "$(arrived)" -eq 32
}

holds() {
	stackprof report "$1" --format stats 2>/dev/null | grep -qx "samples $2"
}

has_ended() {
	! ps -o stat= -p "$1" | grep -qv Z
}

a_killed_recorder() {
	start_store
	for output in stackprof.data cpu.pb.gz; do
		: >store/samples
		start_recorder -o $output
		expect_error 1 'another recorder is filling' stackprof record --queue -o $output true
		"$PROGRAMS/counted" 6
		[ $output = cpu.pb.gz ] && current=.$output.unsent/current || current=$output
		wait_for holds "$current" 6
		kill -KILL "$RECORDER"
		wait_for has_ended "$SENDER"
		wait "$RECORDER" || :
		stackprof record --push "$URL" -o $output -- "$PROGRAMS/counted" 4
		expect "in the store, with $output" "$(arrived)" -eq 10
	done
	gzip -t cpu.pb.gz

	# What has taken its name since was never meant for the store.
	start_recorder
	wait_for test -L $QUEUE/current
	kill -KILL "$RECORDER"
	wait "$RECORDER" || :
	stackprof record -- "$PROGRAMS/counted" 50
	stackprof record --push "$URL" -- "$PROGRAMS/counted" 4 2>log
	said 'unfinished file of an earlier run is gone'
	said 'push: 4 samples sent'
}

credentials_reach_only_the_store() {
	start_store
	# shellcheck disable=SC2016 # for the inner shell
	STACKPROF_PUSH_CREDENTIALS=$SECRET stackprof record --push "$URL" -- \
		sh -c '"$0" 3; env; ps axeww' "$PROGRAMS/counted" >seen 2>log
	grep -q 'stackprof-push --follow' seen
	stackprof report >>seen
	expect "in sight" "$(cat seen log | grep -c $SECRET)" -eq 0
	expect "at the store" "$(cut -f 6 store/requests)" = "Bearer $SECRET"

	(umask 077 && echo "$SECRET-2" >token)
	stackprof record --push "$URL" --credentials token -- "$PROGRAMS/counted" 3
	expect "from root's file" "$(tail -n 1 store/requests | cut -f 6)" = "Bearer $SECRET-2"
}

bad_settings_stop_it_at_once() {
	start_store
	expect_error 2 "is not otlp\+http" stackprof record --push "${URL#*//}" touch ran
	expect_error 2 'need --push' stackprof record --credentials token touch ran
	expect_error 1 'needs a file for -o' stackprof record --push "$URL" -o /dev/null touch ran
	expect_error 1 'command not found' stackprof record --push "$URL" no-such-command
	! stackprof record --push "$URL" --credentials gone touch ran 2>log || fail "it recorded"
	said 'cannot open the file that --credentials names'
	mkdir -m 777 $QUEUE
	expect_error 1 'must belong to user 0, with mode 700' stackprof record --push "$URL" touch ran
	expect "files made" "$(find . -maxdepth 1 -type f | sort | xargs)" = "./error ./log"
}

run_tests files_go_as_they_are_finished an_outage_and_a_restart a_killed_recorder \
	credentials_reach_only_the_store bad_settings_stop_it_at_once
