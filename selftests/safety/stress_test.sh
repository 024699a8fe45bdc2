#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The module in storms of forks, mappings, signals and switches. The harness watches the
# kernel's log.
# tier: long
# guests: x86_64-debug arm64-6.1 s390-*
# shellcheck source=selftests/stock.sh
. "$(dirname "$0")/stock.sh"

SECONDS_PER_STORM=${STACKPROF_LONG:-10}

list_commonest_cuts() {
	awk 'match($0, /\[cut:[a-z-]+\]/) {
		sum[substr($0, RSTART, RLENGTH) " in " substr($0, 1, index($0, ";") - 1)] += $NF
	} END { for (cut in sum) print sum[cut], cut }' folded | sort -rn | sed -n 1,5p
}

# Most of stress-ng's stacks are whole, and each of those starts where a process or a thread does.
expect_true_roots() {
	grep -E '^stress-ng[^;]*;[^;]*[^] ](;| [0-9]+$)|^stress-ng[^;]*;\[cut:' folded >with-user-part
	grep -Ev "$CUT|;\\? " with-user-part >unmarked || true
	all=$(count . with-user-part) whole=$(count . unmarked)
	echo "of stress-ng's $all, $whole are whole"
	expect "whole stacks" "$whole" -ge $((all / 2 + 1))

	sed -E 's/^[^;]*;([^; ]*).*/\1/' unmarked | sort -u |
		grep -Evx "$(entry_points stress-ng)" >roots || true
	# Threads start in one function of libc's, which has no name on x86-64.
	expect "other roots ($(xargs <roots))" "$(wc -l <roots)" -le 1
	! grep -Ev '^(clone$|libc\.so\.6\+0x)' roots || fail "that is no root"
}

trace_beside_us() {
	if [ -e $TRACEFS/kprobe_events ]; then
		at_exit "echo 0 >$TRACEFS/events/storm/enable; echo >$TRACEFS/kprobe_events"
		echo 'r:storm/mmap do_mmap' >>$TRACEFS/kprobe_events
		echo 1 >$TRACEFS/events/storm/enable
	fi
	at_exit "echo nop >$TRACEFS/current_tracer; echo >$TRACEFS/set_ftrace_filter"
	echo 'vfs_*' >$TRACEFS/set_ftrace_filter
	# In 6.12 the graph tracer's trampoline has wrong ORC data, and perf alone makes it warn.
	if [ "$(uname -m)" = x86_64 ]; then
		echo function >$TRACEFS/current_tracer
	else
		echo function_graph >$TRACEFS/current_tracer
	fi
	background perf record -q -a -g -F 97 -o /dev/null
}

# Tasks under a uretprobe exit and are killed; a module takes and frees vmalloc space.
churn() {
	until [ -e calm ]; do
		"$PROGRAMS/chain" 50
		"$PROGRAMS/flow" -n 20 uretprobe
		timeout --foreground -s KILL 0.5 "$PROGRAMS/flow" -n 100000 uretprobe || [ $? = 137 ]
		insmod "$HERE/mock_memory.ko"
		rmmod mock_memory
		"$PROGRAMS/hatch" "$PROGRAMS/blink" 20
		echo >>rounds
	done
}

# stress-ng's threads exit with a robust list that leads to a pointer of glibc's. On s390x
# its top half is 1023, so the kernel takes it for a lock of thread 1023, and overwrites it.
occupy_id_1023() {
	echo 1022 >/proc/sys/kernel/ns_last_pid
	background sleep infinity
	[ -e /proc/1023 ]
}

# stress-ng checks its own results.
storms() {
	need stress-ng perf
	use_all_cpus
	[ "$(uname -m)" != s390x ] || occupy_id_1023
	trace_beside_us
	background stackprof record -a -F 499
	recorder=$JOB
	wait_for is_sampling
	# It waits for its tables, which a recorder that the storm starves may take minutes to load.
	"$PROGRAMS/flow" -n 1 realign
	background churn
	stress-ng --verify --timeout "$SECONDS_PER_STORM" --quiet \
		--fork 1 --vfork 1 --pthread 1 --pthread-max 16 --zombie 1 --zombie-max 16 \
		--mmap 1 --mmap-bytes 4m --mremap 1 --mremap-bytes 4m --signal 1 --io-uring 1
	touch calm
	wait $JOB
	kill -INT $recorder
	wait $recorder
	echo "$(wc -l <rounds) rounds of churn"
	expect_books_balance
	list_commonest_cuts
	expect_true_roots
	expect_chain chain 1
}

storm_of_waits() {
	need stress-ng
	use_all_cpus
	stackprof record -a --off-cpu --min-wait 0 -- \
		stress-ng --verify --timeout "$SECONDS_PER_STORM" --quiet --switch 1 --fork 1 --futex 1
	expect_books_balance
	expect_true_roots
}

run_tests storms storm_of_waits
