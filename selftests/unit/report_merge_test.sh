#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Many files as one, and --time across them.
# shellcheck source=selftests/unit/reports/lib.sh
. "$(dirname "$0")/reports/lib.sh"

# 2023-11-14 22:00:00 UTC.
EVENING=1699999200

# record FILE SECONDS_AFTER_EVENING CLOCK LINE...
record()
{
	printf '%s\n' "start $((EVENING + $2)) $3" "${@:4}" | make-recording "$1"
}

# Three hours around midnight. The machine restarts before the last, whose name sorts first.
record_night()
{
	mkdir night
	record night/b.data 0 5000 'note host one' '1 1000000 1/1 a main early' 'losses 1 0'
	record night/c.data 3600 8600 'note host one' '2 1000000 1/1 a main late' 'losses 2 0'
	record night/a.data 7200 30 'note host two' '4 1000000 1/1 a main reborn'
}

test_copies_add_up_in_every_format()
{
	make-recording languages.data <"$fixtures/languages.txt"
	for file in mixed.data languages.data; do
		stackprof report $file -f folded --lines --inline | awk '{ $NF *= 3; print }' |
			prints stackprof report $file -i $file $file -f folded --lines --inline
	done
	stackprof report mixed.data -f stats | awk '{ print $1, 2 * $2 }' >twice
	prints stackprof report mixed.data mixed.data -f stats <twice
	stackprof report mixed.data mixed.data -o sum.data
	prints stackprof report sum.data -f stats <twice
}

# The files number their frames and stacks alike, and mean other things by them.
test_files_keep_their_own_names()
{
	record_night
	touch night/notes.txt
	cp night/a.data night/a.data.old
	for files in night 'night/*.data'; do
		prints stackprof report "$files" -f folded <<<$'a;main;early 1\na;main;late 2\na;main;reborn 4'
	done
	says 'over 7200.00 s, 3 files, 2 hosts, 2023-11-14 22:00:00 UTC' stackprof report night
	says '^lost 3$' stackprof report night -f stats
}

test_time_across_files_and_boots()
{
	local expected range

	record_night
	stackprof report night -o night.data
	while read -r expected range; do
		TZ=CET-1 prints total night --time "$range" <<<"$expected" 2>/dev/null
		TZ=CET-1 prints total night.data --time "$range" <<<"$expected" 2>/dev/null
	done <<-'END'
	6 +30m,
	2 8600,8601
	4 12200,12201
	2 23:30,0:30
	6 22:30Z,00:30Z
	4 00:30,
	3 23:00,+1h1s
	1 ,23:59:59
	2 2023-11-14T23:00Z,23:01Z
	6 2023-11-15,
	4 20231115T000000Z,
	END
	says 'from 2023-11-14 22:30:00 UTC to 2023-11-14 23:30:00 UTC' \
		env TZ=CET-1 stackprof report night --time 23:30,0:30
	refuses 2 "'25:00' is not a time" stackprof report --time 25:00,
	refuses 2 'mixes seconds' stackprof report --time 09:00,17
	refuses 1 'no time of day' stackprof report mixed.data --time 09:00,
}

test_events_are_matched_by_name()
{
	record two.data 0 1 'event page-faults events' 'event cpu-clock nanoseconds' \
		'2 7 1/1 a touch' 'losses 5 0' 'use 1' '10 1000000 1/1 a work'
	says 'shows cpu-clock; --event chooses from cpu-clock, page-faults' \
		stackprof report two.data mixed.data
	prints total two.data mixed.data -e cpu-clock <<<110
	says '^lost 5$' stackprof report two.data mixed.data -f stats -e page-faults
	refuses 1 "the set of 2 files has no event 'x'" stackprof report two.data mixed.data -e x
}

test_a_bad_file_is_named()
{
	refuses 1 'cannot open absent' stackprof report mixed.data absent
	refuses 1 'mixed.txt is not a stackprof' stackprof report mixed.data "$fixtures/mixed.txt"
	refuses 1 'only files can be merged' stackprof report mixed.data -
	head -c -1 mixed.data >cut.data
	prints total cut.data mixed.data <<<160 2>warning
	[ "$(grep -c 'cut.data is truncated' warning)" = 1 ]
}

test_diff_of_sets_and_of_times()
{
	record_night
	says '^ *\+100.00% .* reborn$' stackprof diff night/[bc].data --vs night/a.data
	says '^ *-66.67% .* late$' stackprof diff night --before-time ,+90m --after-time +90m,
	refuses 2 'put one --vs' stackprof diff night/*.data
}

slow_test_a_day_of_minutes()
{
	mkdir day
	for ((minute = 0; minute < 1440; minute++)); do
		record day/$minute.data $((60 * minute)) $((100 + 60 * minute)) \
			"$((minute + 1)) 1000000 1/1 a main f$((minute % 7))" 'losses 2 0'
	done
	prints total day <<<$((1440 * 1441 / 2))
	says '^lost 2880$' stackprof report day -f stats
	prints total day --time 23:59Z,00:01Z <<<$((120 + 121))
}

run_tests
