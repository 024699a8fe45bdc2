#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Memory runs out at each place in turn. The harness watches for splats and leaks.
# tier: full
# subsets: module
# guests: x86_64-debug
# shellcheck disable=SC2317
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

FAULTS=/sys/kernel/debug
NO_MEMORY=/sys/module/no_memory/parameters
ALLOCATOR='_*(k|kv|v|pcpu_)[a-z_]*alloc[a-z_]*_noprof|kstrn?dup|alloc_workqueue'
ALLOCATOR+='|proc_mkdir|proc_create(_data)?|trace_array_get_by_name'

expect_recovery() {
	[ -d $PROC ] || insmod "$MODULE"
	profile -- "$PROGRAMS/chain"
	expect_chain chain
}

loading() {
	[ ! -d $PROC ] || rmmod stackprof
	insmod "$MODULE"
}

tallying() {
	loading && set_setting histogram on && cat $PROC/histogram
}

sampling() {
	loading && set_setting enable 1 && wait_for has_taken 20 && set_setting enable 0
}

loading_a_table() {
	loading && "$PROGRAMS/stackprof-load" . "$PROGRAMS/chain"
}

waiting() {
	loading && set_setting event off-cpu && set_setting enable 1 && set_setting enable 0
}

recording() {
	loading && stackprof record -- "$PROGRAMS/chain" 1
}

counting() {
	loading && stackprof count --functions user_statfs -- "$PROGRAMS/events" 1
}

probing() {
	loading && stackprof record -e sched:sched_switch,kprobe:user_statfs,uprobe:libc:statfs -- true
}

allocating() {
	loading && stackprof record --alloc -- true
}

# starve EXERCISE SITE SPARE: it may be refused, but must not crash.
starve() {
	local status=0

	echo 0 >$NO_MEMORY/failed
	echo "$3" >$NO_MEMORY/spare
	echo "$2" >$NO_MEMORY/site
	($1) >/dev/null 2>error || status=$?
	echo none >$NO_MEMORY/site
	echo "$1, $2, $3 spared: $(cat $NO_MEMORY/failed) failed, status $status"
	expect "status ($(cat error))" $status -le 1
}

# As CALLER:CALLEE. Not by address: the compiler also emits copies that cannot be reached.
list_calls() {
	objdump -dr "$MODULE" | awk -F '[-<>[:space:]]+' '
		/>:$/ { caller = $2 }
		$3 ~ /PLT32/ { print caller ":" $4 }'
}

each_site_fails() {
	local exercise site tried=' '

	need objdump
	list_calls | grep -E ":($ALLOCATOR)\$" | sort -u >calls
	load_test_module no_memory allocators="$(cut -d : -f 2 calls | sort -u | paste -s -d ,)"
	stackprof table -o . "$PROGRAMS/chain"
	spin "$PROGRAMS/chain" 100000000

	for exercise in loading tallying sampling loading_a_table waiting recording counting \
		probing allocating; do
		$exercise >/dev/null
		for site in $(<$NO_MEMORY/seen); do
			[[ $tried != *" $site "* ]] || continue
			tried+="$site "
			starve $exercise "$site" 0
			expect "failures at $site" "$(cat $NO_MEMORY/failed)" -gt 0
			# These have loops, which must undo their earlier rounds.
			[[ $exercise != @(tallying|sampling) ]] || starve $exercise "$site" 1
		done
	done
	xargs -n 1 <<<"$tried" | sed 's/+.*:/:/' | sort -u | diff calls -
	expect_recovery
}

# fail_each SCRIPT UNDO: fails the first allocation in SCRIPT, then the second, and so on.
fail_each() {
	local n=1 left=0

	while [ "$left" -eq 0 ]; do
		left=$(echo $n >/proc/self/fail-nth; eval "$1" 2>/dev/null
		       read -r left </proc/self/fail-nth; echo 0 >/proc/self/fail-nth; echo "$left")
		eval "$2"
		n=$((n + 1))
	done
	echo "failed $((n - 2)) allocations in: $1"
	expect allocations $n -gt 3
}

kernel_fails_on_our_behalf() {
	mountpoint -q $FAULTS || mount -t debugfs none $FAULTS
	[ -d $FAULTS/failslab ] || skip "no fault injection"
	at_exit "echo Y >$FAULTS/failslab/ignore-gfp-wait"
	echo N >$FAULTS/failslab/ignore-gfp-wait
	# fail-nth hits every kind of fault, and each would log a call trace.
	for verbose in "$FAULTS"/fail*/verbose; do
		at_exit "echo $(<"$verbose") >$verbose"
		echo 0 >"$verbose"
	done

	# tracefs ignores a failure to hook the scheduler for task names, and then warns
	# when it cannot unhook it. That is so for any trace event, and not ours to mend.
	echo norecord-cmd >"$INSTANCE/trace_options"
	set_setting enable 1
	set_setting enable 0
	fail_each "echo 1 >$PROC/enable" "echo 0 >$PROC/enable"
	expect_recovery
}

run_tests kernel_fails_on_our_behalf ${STACKPROF_LONG:+each_site_fails}
