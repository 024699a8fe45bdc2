#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The recorder does not get in the machine's way, and the machine cannot wedge it.
# tier: full
# guests: x86_64-6.1
# shellcheck disable=SC2016,SC2317
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

export NAMES=$PROGRAMS/names

mount_disk() {
	mkdir disk
	mount -t tmpfs none disk
	at_exit "umount -l '$PWD/disk' 2>/dev/null || true"
}

has_ended() {
	[ ! -e "/proc/$1/exe" ]
}

# expect_end: of JOB, with success.
expect_end() {
	wait_for has_ended "$JOB"
	wait "$JOB"
}

holds_no_file() {
	! find "/proc/$1/fd" -lname '/memfd:*' -o -lname "$PWD/disk/*" | grep -q .
}

files_are_let_go() {
	mount_disk
	use_trigger
	background stackprof record -a
	wait_for is_sampling
	cp "$NAMES/alpha" disk/small
	cp "$NAMES/beta" disk/large
	truncate -s 20M disk/large
	disk/small
	disk/large
	rm disk/*
	wait_for holds_no_file "$JOB"
	wait_for umount disk 2>/dev/null
	kill -INT "$JOB"
	expect_end
	analyse
	echo "$MAIN;spin_alpha" | expect_exactly small
	echo "$MAIN;spin_beta" | expect_exactly large
}

# Its symbols alone are too large to keep while it is idle.
file_is_opened_again() {
	mount_disk
	head -c 7M /dev/zero | tr '\0' x >name
	{ echo -n 'main '; cat name; echo; } >renames
	objcopy --redefine-syms renames "$PROGRAMS/counted" disk/counted
	exec 3<disk/counted
	rm disk/counted
	use_trigger
	background stackprof record -a --rotate 1 -o cpu.data
	wait_for is_sampling
	for _ in first again; do
		/proc/self/fd/3 1
		# Five files after its sample, its names have been dropped.
		wait_for has_files $(($(nr_files) + 5))
	done
	kill -INT "$JOB"
	expect_end
	for file in cpu-2*Z.data; do
		stackprof report -i "$file" --format=folded
	done >folded
	expect "named samples" "$(count ';_start;__libc_start_main;.*;counted$')" -eq 2
}

few_descriptors_are_enough() {
	set_setting cpu_percent 100
	(ulimit -n 96 && stackprof record -e page-faults -c 1 -- "$PROGRAMS/hatch" "$PROGRAMS/blink" 120)
	analyse
	expect "stacks without a table" "$(value cut.no-table)" -eq 0
	expect "programs" "$(grep -Eo '^blink[0-9]+;[^[]' folded | sort -u | wc -l)" -eq 120
}

# The span of the samples in FILE, in hundredths of a second.
span_of() {
	stackprof report -i "$1" | sed -En '2s/.* over ([0-9]+)\.([0-9]+) s.*/\1\2/p' | sed 's/^0*\(.\)/\1/'
}

hung_file_system_holds_nothing_up() {
	mount_disk
	cp "$PROGRAMS/chain" disk/hung
	spin disk/hung 600000
	wait_for grep -qx hung "/proc/$JOB/comm"
	spin "$PROGRAMS/chain" 600000
	background "$PROGRAMS/blocker" disk/hung >blocking
	wait_for test -s blocking

	background stackprof record -a -F 199 -d 3 2>errors
	expect_end
	expect "messages ($(<errors))" "$(grep -c 'disk/hung has not answered' errors)" -eq 1
	analyse
	expect lost "$(value lost)" -eq 0
	expect_chain chain
	expect "hundredths of a second" "$(span_of stackprof.data)" -le 400
}

files_go_by_when_samples_were_taken() {
	spin "$PROGRAMS/chain" 600000
	background stackprof record -p "$JOB" -F 199 --rotate 1 -o cpu.data
	wait_for has_files 2
	kill -STOP "$JOB"
	sleep 4
	kill -CONT "$JOB"
	wait_for has_files $(($(nr_files) + 2))
	kill -INT "$JOB"
	expect_end
	for file in cpu-2*Z.data; do
		expect "hundredths of a second in $file" "$(span_of "$file")" -le 100
	done
}

allow_real_time() {
	local limit=/proc/sys/kernel/sched_rt_runtime_us

	at_exit "echo $(<$limit) >$limit"
	echo -1 >$limit
	# As on a machine that is set up for such tasks; RCU would stall otherwise.
	for thread in $(pgrep '^(ksoftirqd/1|rcu_preempt|rcu_sched)$'); do
		chrt -f -p 60 "$thread"
		at_exit "chrt -o -p 0 $thread"
	done
}

real_time_task_holds_nothing_up() {
	use_all_cpus
	allow_real_time
	taskset -p 1 $BASHPID >/dev/null
	background taskset 2 chrt -f 50 "$PROGRAMS/chain" 20000
	wait_for grep -qx chain "/proc/$JOB/comm"
	stackprof record -C 0 -d 0.2
	stackprof record -C 1 -d 1
	! has_ended "$JOB" || fail "the recorder waited for the task to end"
	analyse
	expect_chain chain
}

# On a CPU that never switches tasks, only the move itself can set the clock going again.
task_is_moved_into_the_cgroup_as_it_runs() {
	use_all_cpus
	make_cgroup
	allow_real_time
	taskset -p 1 $BASHPID >/dev/null
	background stackprof record --cgroup "$CGROUP"
	local recorder=$JOB
	wait_for is_sampling
	background taskset 2 chrt -f 50 "$PROGRAMS/chain" 600000
	wait_for grep -qx chain "/proc/$JOB/comm"
	sleep 0.5
	echo "$JOB" >"$CGROUP/cgroup.procs"
	wait_for has_taken 100
	kill "$JOB"
	JOB=$recorder
	kill -INT "$JOB"
	expect_end
	analyse
	expect_chain chain
}

run_tests files_are_let_go file_is_opened_again few_descriptors_are_enough \
	hung_file_system_holds_nothing_up files_go_by_when_samples_were_taken \
	real_time_task_holds_nothing_up task_is_moved_into_the_cgroup_as_it_runs
