#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Bytes that are asked of an allocator, by stack.
# subsets: module
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

WAYS="malloc calloc realloc reallocarray memalign aligned_alloc posix_memalign valloc"
LIBRARIES=/usr/lib/x86_64-linux-gnu

# expect_once WAY...: one call for 1,024 bytes, however the allocator passes that on.
expect_once() {
	analyse --event alloc-calls
	mv folded calls
	analyse
	for way in "$@"; do
		expect "bytes by $way" "$(count "[;:]by_$way;")" -eq 1024
		expect "calls by $way" "$(count "[;:]by_$way;" calls)" -eq 1
	done
}

# expect_family COMMAND...
expect_family() {
	stackprof record --alloc -c 1 -- "$@" 3 2>errors
	# shellcheck disable=SC2086
	expect_once $WAYS
	expect "bytes that cannot be had" "$(count ';impossible;')" -eq 0
	expect_stacks ';large;' '^[^?]*;main;large;[^;]*$' 9000
	expect "lines of the recorder ($(cat errors))" "$(grep -vc ' samples, ' errors)" -eq 0
}

nested_calls_count_once() {
	expect_family "$PROGRAMS/allocs"
}

a_static_program_counts() {
	expect_family "$PROGRAMS/allocs-static"
}

# Each has some 1,500 samples or more, so a tenth is over three standard deviations.
shares_follow_bytes() {
	profile --alloc -c 1000 -- "$PROGRAMS/allocs" 2000
	expect "bytes in large" "$(count ';large;')" -eq 6000000
	expect_near "bytes in small" "$(count ';small;')" 2000000 200000
	expect "samples" "$(value samples)" -le 5000
	analyse --event alloc-calls
	expect "calls in large" "$(count ';large;')" -eq 2000
	expect_near "calls in small" "$(count ';small;')" 20000 2000
}

a_running_process_counts() {
	mkfifo go
	background "$PROGRAMS/allocs-static" 5 go
	wait_for has_sleepers $JOB 1
	stackprof record --alloc -p $JOB -o folded.folded -- \
		sh -c ": >go; while [ -e /proc/$JOB/exe ]; do sleep 0.1; done"
	expect "bytes" "$(count ';(large|small);' folded.folded)" -eq 20000
}

a_later_allocator_is_found() {
	mkfifo go
	# shellcheck disable=SC2016 # for the inner shell
	stackprof record --alloc -c 1 -- sh -c '"$0" 5 go &
		until grep -q "its own allocator" errors; do sleep 0.1; done; : >go; wait' \
		"$PROGRAMS/allocs-static" 2>errors
	analyse
	expect "bytes" "$(count ';(large|small);')" -eq 20000
}

# The recorder is stopped meanwhile, so that no search can find the process.
# shellcheck disable=SC2016 # for the inner shell
a_brief_process_is_not_missed() {
	cp "$PROGRAMS/allocs-static" deleted
	stackprof record --alloc -c 1 -- sh -c 'kill -STOP $PPID
		"$0" 1; ./deleted 1; rm deleted; kill -CONT $PPID
		for try in $(seq 100); do
			[ "$(grep -c "its own allocator" errors)" -lt 2 ] || break
			sleep 0.1
		done
		"$0" 5' "$PROGRAMS/allocs-static" 2>errors
	expect "words of the program" "$(grep -c 'allocs-static has its own allocator' errors)" -eq 1
	expect "words of its copy" "$(grep -c 'deleted.* has its own allocator' errors)" -eq 1
	analyse
	expect "bytes of its next run" "$(count ';(large|small);')" -eq 20000
}

new_counts_once() {
	stackprof record --alloc -c 1 -- "$@" "$PROGRAMS/news"
	expect_once new array nothrow aligned
}

other_allocators_count() {
	expect_family "$PROGRAMS/allocs-musl"
	expect_family "$PROGRAMS/allocs-32"
	for library in libjemalloc.so.2 libtcmalloc_minimal.so.4; do
		expect_family env "LD_PRELOAD=$LIBRARIES/$library" "$PROGRAMS/allocs"
		new_counts_once env "LD_PRELOAD=$LIBRARIES/$library"
	done
	stackprof record --alloc -c 1 -- "$PROGRAMS/boxes"
	expect_once capacity zeros
}

# heaptrack's histogram has a line for each size, with the number of calls.
total_agrees_with_heaptrack() {
	need heaptrack
	profile --alloc -- "$PROGRAMS/allocs" 2000
	heaptrack -o heap "$PROGRAMS/allocs" 2000 >/dev/null
	heaptrack_print -H sizes heap.* >/dev/null
	theirs=$(awk '{ sum += $1 * $2 } END { print sum }' sizes)
	echo "$(count .) bytes, for heaptrack's $theirs; $(count ';large;') to $(count ';small;')"
	expect_near "bytes" "$(count .)" "$theirs" $((theirs / 30))
	expect_near "three times small" $((3 * $(count ';small;'))) "$(count ';large;')" 600000
}

if [ "${STACKPROF_GUEST:-x86_64-6.1}" != x86_64-6.1 ]; then
	run_tests nested_calls_count_once
else
	run_tests nested_calls_count_once a_static_program_counts shares_follow_bytes \
		a_running_process_counts a_later_allocator_is_found \
		a_brief_process_is_not_missed new_counts_once \
		${STACKPROF_SLOW:+other_allocators_count total_agrees_with_heaptrack}
fi
