#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The guest's half of runtimes_bench.sh, after cost.sh. A runtime's start varies too much to be
# subtracted, so each program stays up, and does the same work whenever it is asked.
set -eu

SUBJECTS=/selftests/programs/runtimes

# Instructions for one round of work, and for the recorder to take in what that gave it.
round() {
	local now before

	eval "$CLOCK"
	before=$now
	echo >&3
	read -r _ <&4
	sleep "${1:-1}"
	eval "$CLOCK"
	echo $((now - before))
}

taken() {
	awk '{ print substr($5, length("taken=") + 1) }' /proc/stackprof/sessions
}

# start COMMAND...: sets SUBJECT, and WORK for a round once it is warm.
start() {
	"$@" <go >finished &
	SUBJECT=$!
	exec 3>go 4<finished
	round >/dev/null
	WORK=$(round)
}

stop() {
	exec 3>&- 4<&-
	wait $SUBJECT
}

# watch HZ: sets RECORDER, SPENT for a round beyond its work, and TAKEN for its samples.
watch() {
	local before

	stackprof record -F "$1" -p $SUBJECT -o out 2>log &
	RECORDER=$!
	until [ -n "$(taken)" ]; do
		sleep 0.5
	done
	round 2 >/dev/null
	before=$(taken)
	SPENT=$(($(round) - WORK))
	TAKEN=$(($(taken) - before))
	kill -TERM $RECORDER
	wait $RECORDER
}

# row LABEL MARK
row() {
	local ours percent

	watch "$RATE"
	stackprof report -i out --format folded --frames runtime |
		awk -v mark="$2" '{ all += $NF; if (gsub(mark, "") >= 32) deep += $NF }
			END { exit deep < 0.95 * all }' || { echo "$1: the stacks are not 32 deep"; exit 1; }
	ours=$((SPENT / TAKEN))
	percent=$(((ours * 100 + PERF / 2) / PERF))
	printf '%-18s %10d %8d %3d.%02d\n' "$1" $ours "$PERF" $((percent / 100)) $((percent % 100))
}

# slowed LABEL INSTRUCTIONS
slowed() {
	awk -v label="$1" -v spent="$2" -v work="$WORK" \
		'BEGIN { printf "%-18s %9.2f%%\n", label, 100 * spent / work }'
}

# It samples an idle process too, so the round does not wait.
spy() {
	: >log
	"$STACKPROF_PY_SPY/bin/py-spy" record -r 100 -f raw -o out -p $SUBJECT "$@" >log 2>&1 &
	until grep -q Sampling log; do
		kill -0 $! || { cat log; exit 1; }
		sleep 0.1
	done
	slowed "py-spy $*" $(($(round 0) - WORK))
	kill -0 $! || { cat log; exit 1; }
	kill -KILL $!
	wait $! 2>/dev/null || true
}

cd /tmp
cp /selftests/programs/paths_fp .
mkfifo go finished
insmod /stackprof.ko
[ ! -d /usr/lib/debug ] || mount -t tmpfs none /usr/lib/debug
instructions ./paths_fp 8 "$FEW_ROUNDS" perf record -e cpu-clock -g -F "$RATE" -o out -- >/dev/null
PERF=$(cost ./paths_fp 32 "$(work_of ./paths_fp 32)" perf record -e cpu-clock --call-graph fp)

printf '%-18s %10s %8s %6s\n' '32 frames of' stackprof 'perf fp' ratio
start java -XX:CompileCommand=quiet -XX:CompileCommand='dontinline,Steady::*' -Xbatch \
	-cp $SUBJECTS/classes Steady 2000
row 'Java, compiled' '_.java.'
stop
start java -Xint -cp $SUBJECTS/classes Steady 200
row 'Java, interpreted' '_.java.'
stop
start /usr/bin/python3 -S $SUBJECTS/steady.py
row Python '_.py.'

printf '%-18s %10s\n' 'at 100 Hz' slowed
watch 100
slowed stackprof $SPENT
if [ -n "$STACKPROF_PY_SPY" ]; then
	spy
	spy --native
fi
stop
