# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# Shared by the kselftests. A test defines a function for each case and ends with
#
#	run_tests CASE...
#
# Each case runs in a subshell, in an empty folder, with the module loaded and its
# settings at their defaults. It ends at the first command that fails.

# kselftest's runner preloads stdbuf's library, which is no part of what is profiled.
unset LD_PRELOAD

HERE=$(cd "$(dirname "$0")" && pwd)
PROC=/proc/stackprof
TRACEFS=/sys/kernel/tracing
MODULE=${STACKPROF_MODULE:-/stackprof.ko}
DEBUG_FILES=/usr/lib/debug
KSFT_SKIP=4
export PROGRAMS="$HERE/programs" WORKLOADS="$HERE/workloads"
export INSTANCE=$TRACEFS/instances/stackprof

export CUT='\[cut:[a-z-]+\]'
# One frame that is neither a guess nor a cut, and any number of them.
export ONE='([^;?[]|\[vdso\])[^;]*'
export ANY="(;$ONE)*"
# The frames from the entry point to main: for expect_exactly, and as a pattern.
export MAIN='_start;__libc_start_main;libc.so.6;main'
export TO_MAIN='_start;__libc_start_main;[^;?]+;main'

fail() {
	printf '%s\n' "$*" >&2
	exit 1
}

skip() {
	printf '%s\n' "$*" >"$WORK/skipped"
	exit $KSFT_SKIP
}

on_debug_kernel() {
	[ "${STACKPROF_GUEST:-}" = x86_64-debug ]
}

need() {
	for needed in "$@"; do
		command -v "$needed" >/dev/null || skip "no $needed"
	done
}

# expect WHAT VALUE OPERATOR VALUE, with the operators of test(1).
expect() {
	test "$2" "$3" "$4" || fail "$1: expected '$2' $3 '$4'"
}

# expect_near WHAT VALUE TARGET TOLERANCE
expect_near() {
	expect "$1" "$2" -ge $(($3 - $4))
	expect "$1" "$2" -le $(($3 + $4))
}

# expect_error STATUS PATTERN COMMAND...: it fails with one line that matches.
expect_error() {
	wanted=$1 pattern=$2 got=0
	shift 2
	"$@" >/dev/null 2>error || got=$?
	expect "status of $* ($(cat error))" "$got" -eq "$wanted"
	expect "lines from $* ($(cat error))" "$(wc -l <error)" -eq 1
	grep -Eq -- "$pattern" error || fail "$*: no '$pattern' in: $(cat error)"
}

# wait_for COMMAND...: until it succeeds, for at most two minutes.
wait_for() {
	tries=1200
	until "$@"; do
		tries=$((tries - 1))
		[ $tries -gt 0 ] || fail "gave up waiting for: $*"
		sleep 0.1
	done
}

# background COMMAND...: sets JOB. What is left of it is killed when the case ends.
background() {
	"$@" &
	JOB=$!
	echo $JOB >>"$WORK/jobs"
}

# spin COMMAND...: the same for one that never waits, and must not hold up the test.
spin() {
	background nice -n 19 "$@"
}

set_setting() {
	echo "$2" >"$PROC/$1"
}

is_sampling() {
	grep -q . $PROC/sessions
}

# value KEY [FILE]: from "key value" lines, by default those of the last profile.
value() {
	awk -v key="$1" '$1 == key { print $2 }' "${2:-stats}"
}

# has_taken COUNT: the sessions that are running have, between them.
has_taken() {
	awk -v least="$1" '{ sum += substr($5, length("taken=") + 1) } END { exit sum < least }' \
		$PROC/sessions
}

# start_recording ARGUMENTS...: returns at the first sample, with the pid in RECORDER.
start_recording() {
	background stackprof record "$@"
	# shellcheck disable=SC2034
	RECORDER=$JOB
	wait_for has_taken 1
}

# start_stuck COMMAND...: sets JOB, and returns once it has made "ready" and two threads sleep.
start_stuck() {
	background "$@"
	wait_for test -e ready
	wait_for has_sleepers $JOB 2
}

has_sleepers() {
	[ "$(cat "/proc/$1"/task/*/stat | grep -c ') S ')" -ge "$2" ]
}

# Of the series cpu.data, in this folder.
nr_files() {
	find . -name 'cpu-2*Z.data' | wc -l
}

has_files() {
	[ "$(nr_files)" -ge "$1" ]
}

# Makes a cgroup, CGROUP, that lasts until the case ends.
make_cgroup() {
	CGROUP=$PWD/groups/stackprof-test
	mkdir groups
	mount -t cgroup2 none groups
	at_exit "umount '$PWD/groups'"
	mkdir "$CGROUP"
	at_exit "until rmdir '$CGROUP'; do sleep 0.1; done"
}

# Makes the files "folded" and "stats" from stackprof.data; takes options for the first.
# shellcheck disable=SC2120
analyse() {
	stackprof report --format=folded "$@" >folded
	stackprof report --format=stats >stats
}

# profile ARGUMENTS...: stackprof record, then analyse.
profile() {
	stackprof record "$@"
	# shellcheck disable=SC2119
	analyse
}

# Analyses the recording, which has to hold just what the module says that it wrote and lost
# since it was loaded.
expect_books_balance() {
	# shellcheck disable=SC2119
	analyse
	expect "samples delivered" "$(value samples)" -eq "$(value all_samples $PROC/stats)"
	expect "samples lost" "$(value lost)" -eq "$(value all_lost $PROC/stats)"
}

# Lets programs take samples where they choose; see programs/trigger.h.
use_trigger() {
	[ -d /sys/module/trigger ] || load_test_module trigger
	set_setting event trigger
	set_setting cpu_percent 100
}

# expect_exactly THREAD: standard input lists all the samples in "folded" of the threads with
# that name, as exactly.awk describes.
expect_exactly() {
	awk -v thread="$1" -f "$HERE/exactly.awk" - folded >&2 || fail "the samples of $1 differ"
}

# The patterns below are extended regular expressions on folded stacks, without the count.

# count PATTERN [FILE]
count() {
	sed 's/\(.*\) \([0-9]*\)$/\2 \1/' "${2:-folded}" | grep -E -- "^[0-9]+ ($(anchored "$1"))" |
		awk '{ sum += $1 } END { printf "%.0f\n", sum }'
}

anchored() {
	case $1 in
	^*) printf '%s\n' "${1#^}" ;;
	*) printf '.*(%s)\n' "$1" ;;
	esac
}

# expect_stacks SUBJECT PATTERN [LEAST]: at least LEAST (10) samples match SUBJECT,
# and every one of them matches PATTERN.
expect_stacks() {
	[ "$(count "$1")" -ge "${3:-10}" ] ||
		fail "only $(count "$1") samples match $1; the commonest stacks are:
$(awk '{ print $NF, $0 }' folded | sort -rn | head -n 5 | cut -c 1-600)"
	wrong=$(sed 's/ [0-9]*$//' folded | grep -E -- "$1" | grep -Ev -- "$2" | head -n 5 |
		cut -c 1-1000)
	[ -z "$wrong" ] || fail "expected $2, but found:
$wrong"
}

# expect_chain THREAD [LEAST]: every sample in the leaf of programs/chain.c has all its callers.
expect_chain() {
	expect_stacks ';callback$' "^$1;$TO_MAIN;a;b;c;bsearch;callback\$" "${2:-}"
}

# expect_whole PERCENT ROOT: that share of the samples with a user part starts at the
# frame ROOT and has no cut and no guess. This does not go by the module's own verdict.
expect_whole() {
	all=$(($(value samples) - $(value nouser)))
	grep -Ev '\[cut:|;\? ' folded >sound || true
	whole=$(count "^[^;]*;($2)(;|\$)" sound)
	echo "$whole of $all samples are whole; $(value spilled) spilled"
	expect "samples" $all -ge 100
	[ $((whole * 100)) -ge $((all * $1)) ] || fail "under $1%; some others:
$(grep -E '\[cut:|;\? ' folded | awk '{ print $NF, $0 }' | sort -rn | head -n 8 | cut -c 1-400)"
}

# load_test_module NAME [PARAMETER...]: it is removed when the case ends.
load_test_module() {
	[ -f "$HERE/$1.ko" ] || skip "$1.ko is not built"
	echo "$1" >>"$WORK/modules"
	name=$1
	shift
	insmod "$HERE/$name.ko" "$@"
}

# The checks' guests start with one CPU online. This adds the others until the case ends.
use_all_cpus() {
	for online in /sys/devices/system/cpu/cpu*/online; do
		if [ -n "${STACKPROF_GUEST:-}" ] && [ "$(cat "$online")" = 0 ]; then
			echo "$online" >>"$WORK/cpus"
			echo 1 >"$online"
		fi
	done
	[ "$(nproc)" -ge 2 ] || skip "one CPU"
}

# shared FUNCTION: runs it for the first case that asks, and moves into the folder that it
# filled. The other cases only read those files, so the module stays loaded after them.
shared() {
	echo "$WORK/$1" >"$WORK/folder"
	[ -d "$WORK/$1" ] || mkdir "$WORK/$1"
	cd "$WORK/$1" || exit
	if [ -e complete ]; then
		echo yes >"$WORK/untouched"
	else
		"$1"
		: >complete
	fi
}

# at_exit COMMAND: shell text that runs when the case ends, the latest first.
at_exit() {
	printf '%s\n%s\n' "$1" "$(cat "$WORK/undo")" >"$WORK/undo"
}

clean_up_case() {
	while read -r job; do
		# The id may have been used again, but not by something in this folder.
		[ "$(readlink "/proc/$job/cwd")" != "$WORK/case" ] || kill -KILL "$job"
	done <"$WORK/jobs"
	[ ! -s "$WORK/undo" ] || sh "$WORK/undo"
	[ ! -s "$WORK/untouched" ] || return 0
	# A test module may use ours, and ours may be sampling on a test module's counter.
	[ ! -d $PROC ] || wait_for set_setting enable 0
	while read -r name; do
		[ ! -d "/sys/module/$name" ] || wait_for rmmod "$name"
	done <"$WORK/modules"
	[ ! -d $PROC ] || wait_for rmmod stackprof
	while read -r online; do
		echo 0 >"$online"
	done <"$WORK/cpus"
}

# What a failed case made goes to STACKPROF_KEEP, but for large files and other mounts.
keep_files() {
	kept=$STACKPROF_KEEP/${0##*/}-$1
	mkdir -p "$kept"
	find "$(cat "$WORK/folder")" -maxdepth 1 -type f -size -8192k -exec cp {} "$kept" \;
}

# Some guests take a third of a second to start a program, so this starts few.
run_case() {
	read -r began _ </proc/uptime
	mkdir "$WORK/case"
	echo "$WORK/case" >"$WORK/folder"
	for list in jobs modules cpus undo untouched; do
		: >"$WORK/$list"
	done
	(
		set -e
		cd "$WORK/case"
		[ -d $PROC ] || insmod "$MODULE"
		"$1"
	) >"$WORK/log" 2>&1
	status=$?
	(clean_up_case) >"$WORK/clean-up" 2>&1 || {
		status=1
		cat "$WORK/clean-up" >>"$WORK/log"
	}
	case $status:${STACKPROF_KEEP:-} in
	0:* | "$KSFT_SKIP":* | *:) ;;
	*) keep_files "$1" 2>/dev/null ;;
	esac
	rm -rf "$WORK/case"
	while IFS= read -r line || [ -n "$line" ]; do
		printf '# %s\n' "$line"
	done <"$WORK/log"
	read -r ended _ </proc/uptime
	echo "# $1 took $((${ended%.*} - ${began%.*})) s"
	return $status
}

# Names must not depend on which debug packages the machine has. Outside a guest, the test
# starts again in a mount namespace of its own.
hide_debug_files() {
	[ -n "$(ls -A $DEBUG_FILES 2>/dev/null)" ] || return 0
	# shellcheck disable=SC2016 # for the inner shell
	[ -n "${STACKPROF_GUEST:-}" ] ||
		exec unshare -m sh -c 'mount -t tmpfs none "$1" && exec "$0"' "$0" $DEBUG_FILES
	mount -t tmpfs none $DEBUG_FILES
}

# STACKPROF_CASES, a list of names, runs only those.
run_tests() {
	echo "TAP version 13"
	if [ "$(id -u)" != 0 ] || [ ! -f "$MODULE" ] || [ -d $PROC ]; then
		echo "1..0 # SKIP needs root, and $MODULE built but not loaded"
		exit $KSFT_SKIP
	fi
	# shellcheck disable=SC2086 # a list of words
	[ -z "${STACKPROF_CASES:-}" ] || set -- $STACKPROF_CASES
	[ -d $TRACEFS/events ] || mount -t tracefs nodev $TRACEFS
	hide_debug_files

	WORK=$(mktemp -d)
	trap 'rm -rf "$WORK"' EXIT
	number=0 result=0
	echo "1..$#"
	for case_name in "$@"; do
		number=$((number + 1))
		run_case "$case_name"
		case $? in
		0) echo "ok $number $case_name" ;;
		"$KSFT_SKIP") echo "ok $number $case_name # SKIP $(cat "$WORK/skipped")" ;;
		*) echo "not ok $number $case_name" && result=1 ;;
		esac
	done
	[ ! -d $PROC ] || rmmod stackprof || result=1
	return $result
}
