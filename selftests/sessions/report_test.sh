#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# stackprof top in a terminal, and reports on real recordings.
# guests: *-6.1
# shellcheck disable=SC2317
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

terminal() {
	LC_ALL=C.UTF-8 SHELL=/bin/sh tmux -f /dev/null -S "$WORK/tmux" "$@"
}

# start_top OPTIONS: in a terminal of 90 by 12, where a shell then says how it ended.
start_top() {
	need tmux
	terminal new-session -d -x 90 -y 12 "trap : INT; before=\$(stty -g); stackprof top $1
		echo status \$?; [ \$(stty -g) = \$before ] && echo restored; read line"
	at_exit "tmux -S $WORK/tmux kill-server"
}

# shows LINE PATTERN
shows() {
	terminal capture-pane -p >screen
	sed -n "$1p" screen | grep -Eq -- "$2"
}

expect_screen() {
	local deadline=$((SECONDS + 180))

	until shows "$@"; do
		[ $SECONDS -lt $deadline ] || fail "no '$2' on line $1 of: $(cat screen)"
		sleep 1
	done
}

top_follows_keys_and_size() {
	background "$PROGRAMS/stages" 600000 1
	start_top "-p $JOB -F 49 --delay 2"
	expect_screen 5 '% stages +stage_parse$'
	expect_screen 2 '^[0-9]+ samples, [0-9.]+% whole'
	terminal send-keys p c
	expect_screen 9 '^Callers of stage_parse'
	expect_screen 10 '% main <- .* <- _start <- stages$'
	terminal send-keys c t
	expect_screen 12 '^Paused'
	expect_screen 4 '\[total\]'
	expect_screen 5,8 ' main$'
	sed -n 6p screen >second
	terminal resize-window -x 60 -y 6
	expect_screen 6 '^Paused'
	# The terminal keeps its last lines by itself. The headings come back once top knows.
	expect_screen 4 '\[total\]'
	terminal send-keys Down
	expect_screen 5 " $(awk '{ print $NF }' second | sed 's/+/./' | cut -c 1-15)"
	terminal send-keys q
	expect_screen 1,12 '^restored$'
	expect_screen 1,12 '^status 0$'
	expect "sampling after top" "$(cat $PROC/sessions)" = ""
}

top_keeps_names_inert() {
	local name=$'\e]2;set\a\e[2J\n日'

	cp "$PROGRAMS/stages" "$name"
	background "./$name" 600000 1
	start_top "-p $JOB -F 49 --delay 2"
	expect_screen 5 '% \\x1b\]2;set\\x07\\x1b\[2 +stage_parse$'
	expect "title" "$(terminal display-message -p '#{pane_title}')" != set
	terminal send-keys C-c
	expect_screen 1,12 '^restored$'
}

top_needs_a_terminal() {
	expect_error 1 'needs a terminal' stackprof top
}

diff_points_at_what_got_slower() {
	stackprof record -F 199 -- "$PROGRAMS/stages" 2000 1
	stackprof record -F 199 -- "$PROGRAMS/stages" 2000 8
	stackprof diff stackprof.data.old stackprof.data >table
	expect "what grew most" "$(awk '/^ +[-+][0-9]/ { print $NF; exit }' table)" = stage_print
}

formats_agree_on_an_odd_thread() {
	profile -F 199 -- "$PROGRAMS/stages" 1000 1 $'a;b\n</p>\e 12'
	expect "folded" "$(count .)" -eq "$(value samples)"
	expect "the odd thread" "$(count '^a:b\\x0a</p>\\x1b_12;_start;')" -ge 10
	expect "script" "$(stackprof report -f script | grep -c '^$')" -eq "$(value samples)"
	stackprof report -f svg | grep -q "<title>all ($(value samples) samples"
	stackprof report -f html | grep -q "\"count\":$(value samples),"
}

annotate_reads_the_running_kernel() {
	profile -F 199 -- dd if=/dev/zero of=/dev/null bs=64k count=20000
	stackprof annotate vfs_read >listing
	grep -q '^Instructions of vfs_read, from /proc/kcore' listing || fail "$(cat listing)"
	grep -Eq '% [0-9a-f]{16}  (call|blr|basr|brasl) ' listing || fail "$(cat listing)"
}

gprof_reads_a_pie() {
	need gprof
	stackprof record -F 199 -- "$PROGRAMS/stages" 2000 1
	stackprof report --format gmon --object "$PROGRAMS/stages" -o gmon.out
	gprof -b -p "$PROGRAMS/stages" >flat
	expect "the hottest" "$(awk '/stage_/ { print $NF; exit }' flat)" = stage_parse
	gprof -b -qstage_parse "$PROGRAMS/stages" | grep -Eq '[0-9]+/[0-9]+ +main'
}

run_tests top_needs_a_terminal diff_points_at_what_got_slower formats_agree_on_an_odd_thread \
	annotate_reads_the_running_kernel gprof_reads_a_pie \
	${STACKPROF_SLOW:+top_follows_keys_and_size top_keeps_names_inert}
