#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Samples know their cgroups, also those that are gone before the recorder hears of them.
# subsets: module
# guests: x86_64-6.1 x86_64-newest

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

ID=0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
POD=0f3c5e1a-7b2d-4c6e-9a10-5d8e7f6a4b3c

# run_in FOLDER COUNT: that many samples in a new cgroup. Then all below CGROUP is removed.
run_in() {
	mkdir -p "$1"
	# shellcheck disable=SC2016 # for the inner shell
	sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$1" "$PROGRAMS/counted" "$2"
	wait_for find "$CGROUP" -mindepth 1 -type d -delete
}

gone_before_naming() {
	grep -qw cgroup2 /proc/filesystems || skip "no cgroups"
	make_cgroup
	use_trigger
	long=$(printf '/%0250d' 1 2 3 4 5 6 7 8)
	# The recorder's own namespace does not shorten the paths.
	background unshare --cgroup stackprof record -a --label env=test
	recorder=$JOB
	wait_for is_sampling
	wait_for test -e stackprof.data
	kill -STOP "$recorder"
	run_in "$CGROUP/web.service" 3
	run_in "$CGROUP/pod$POD/crio-$ID.scope" 5
	run_in "$CGROUP/web.service" 7
	# Sixteen of these levels fit in a path.
	mkdir -p "$CGROUP$long"
	ln -s "$CGROUP$long" deep
	run_in "deep$long$long" 2
	kill -CONT "$recorder"
	kill -TERM "$recorder"
	wait "$recorder"

	analyse --by env,cgroup
	expect "in the service" "$(count '^test;/stackprof-test/web.service;.*;counted$')" -eq 10
	expect "with a long path" "$(count "^test;/stackprof-test$long$long;")" -eq 2
	analyse --by pod,container --cgroup stackprof-test
	expect "in the container" "$(count "^$POD;$ID;.*;counted\$")" -eq 5
	expect "in all" "$(count .)" -eq 17
}

# Counters and waits finish their samples in a later interrupt, and calls are added up first.
every_source() {
	grep -qw cgroup2 /proc/filesystems || skip "no cgroups"
	make_cgroup
	# shellcheck disable=SC2016 # for the inner shell
	set -- sh -c 'echo $$ >"$0/cgroup.procs" && exec sleep 0.1' "$CGROUP"
	stackprof record -e off-cpu -e page-faults/period=1/ -- "$@"
	for event in off-cpu page-faults; do
		analyse --event $event --by comm,cgroup
		expect_stacks '^sleep;' '^sleep;/stackprof-test;'
	done
	grep -qw calls $PROC/events || return 0
	stackprof count -f do_nanosleep -- "$@"
	analyse --by comm,cgroup
	expect_stacks '^sleep;' '^sleep;/stackprof-test;' 1
}

run_tests gone_before_naming every_source
