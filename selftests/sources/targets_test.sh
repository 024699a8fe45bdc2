#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The ways to choose what is sampled.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# Two copies of the program: "other" on the first CPU, and "chosen", with pid CHOSEN, on the last.
start_two() {
	cp "$PROGRAMS/chain" chosen
	cp "$PROGRAMS/chain" other
	spin taskset 1 ./other 600000
	OTHER=$JOB
	spin taskset -c $(($(nproc) - 1)) ./chosen 600000
	CHOSEN=$JOB
}

# In clock ticks.
user_time() {
	cut -d ' ' -f 14 "/proc/$1/stat"
}

has_run_until() {
	[ "$(user_time "$CHOSEN")" -ge "$1" ] && [ "$(user_time "$OTHER")" -ge "$2" ]
}

# profile_two ARGUMENT...: until both have run for long enough, however busy the machine is.
profile_two() {
	start_recording "$@"
	wait_for has_run_until $(($(user_time "$CHOSEN") + 30)) $(($(user_time "$OTHER") + 30))
	wait_for has_taken 200
	kill -INT $JOB
	wait $JOB
	analyse
}

expect_only_chosen() {
	expect_chain chosen
	expect "samples of the other" "$(count '^other;')" -eq 0
}

one_process() {
	start_two
	profile_two -p "$CHOSEN"
	expect_only_chosen
}

one_process_by_name() {
	start_two
	wait_for grep -qx chosen "/proc/$CHOSEN/comm"
	expect_error 1 "did you mean 'chosen'" stackprof record -p chosn
	profile_two -p chosen
	expect_only_chosen
}

# It changes its user once sampling has begun, and then neither waits nor calls exec.
one_user() {
	need python3
	start_two
	background stackprof record -u 4321
	recorder=$JOB
	wait_for is_sampling
	chrt -f 1 python3 -c 'import os, time
os.setuid(4321)
end = time.process_time() + 0.3
while time.process_time() < end: pass
os._exit(0)'
	kill -INT $recorder
	wait $recorder
	analyse
	expect "samples of the user" "$(count '^python3;')" -ge 50
	expect "samples of all" "$(count .)" -eq "$(count '^python3;')"
}

command_runs_as_another_user() {
	# shellcheck disable=SC2016 # for the inner shell
	SUDO_UID=1234 SUDO_GID=5678 stackprof record -q -g --run-as nobody -- \
		sh -c 'echo "$(id -un) $USER $(id -G)"' >said 2>&1
	expect "all output" "$(cat said)" = "nobody nobody $(id -g nobody)"
	expect "the owner" "$(stat -c '%u %g %a' stackprof.data)" = "1234 5678 600"
}

all_processes() {
	start_two
	profile_two -a
	expect_chain '(chosen|other)'
	expect "samples of the one" "$(count '^chosen;')" -ge 10
	expect "samples of the other" "$(count '^other;')" -ge 10
}

one_cpu() {
	use_all_cpus
	start_two
	profile_two -C $(($(nproc) - 1))
	expect_only_chosen
}

one_cgroup() {
	make_cgroup
	start_two
	echo "$CHOSEN" >"$CGROUP/cgroup.procs"
	profile_two --cgroup "$CGROUP"
	expect_only_chosen
}

has_threads() {
	[ "$(find "/proc/$1/task" -mindepth 1 -maxdepth 1 | wc -l)" -ge 2 ]
}

a_thread_is_no_process() {
	spin "$PROGRAMS/buried"
	wait_for has_threads $JOB
	thread=$(find /proc/$JOB/task -mindepth 1 -maxdepth 1 ! -name $JOB -printf %f)
	expect_error 1 "$thread is a thread.* -p $JOB" stackprof record -p "$thread" -d 0.1
}

# Three threads spin. The chosen one starts a fourth, and exits before its process does.
one_thread() {
	need python3
	spin python3 -c 'import hashlib, os, threading
def spin(until):
    while not os.path.exists(until): hashlib.sha256(bytes(1 << 20))
def chosen():
    print(threading.get_native_id(), flush=True)
    spin("sampling")
    threading.Thread(target=spin, args=["never"]).start()
    spin("enough")
threading.Thread(target=spin, args=["never"]).start()
threading.Thread(target=chosen).start()
spin("never")' >tid
	wait_for test -s tid
	start_recording -t "$(cat tid)"
	: >sampling
	wait_for has_taken 200
	: >enough
	wait "$RECORDER"
	expect "threads" "$(stackprof report -f script | sed -n 's|^python3 .*/\([0-9]*\) .*|\1|p' |
		sort -u)" = "$(cat tid)"
}

# In clock ticks.
idle_time() {
	awk '$1 == "cpu" { print $5 }' /proc/stat
}

has_idled_until() {
	[ "$(idle_time)" -ge "$1" ]
}

# profile_idleness ARGUMENT...: until the CPUs have had a rest. On a slow machine the recorder
# keeps them busy for seconds, while it builds its tables.
profile_idleness() {
	start_recording -a "$@"
	wait_for has_idled_until $(($(idle_time) + 30))
	kill -INT $JOB
	wait $JOB
	analyse
}

# Softirqs and the handlers of hard interrupts are work.
idle_only_when_asked() {
	profile_idleness
	expect "idle samples" "$(grep '^swapper' folded | grep -Evc 'softirq|;\? [^;]*;[^;]*$')" -eq 0
	profile_idleness --idle
	expect "idle samples" "$(count '^swapper.*;do_idle_')" -ge 10
}

run_tests one_process all_processes one_cpu one_cgroup a_thread_is_no_process one_thread \
	one_user command_runs_as_another_user idle_only_when_asked \
	${STACKPROF_SLOW:+one_process_by_name}
