#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The text formats of stackprof report, its filters, and stackprof diff.
# shellcheck source=selftests/unit/reports/lib.sh
. "$(dirname "$0")/reports/lib.sh"

test_folded()
{
	prints stackprof report -i mixed.data --format folded <<-'END'
	kthreadd;ret_from_fork_[k];kthreadd_[k] 2
	other;[cut:depth];walk;walk;walk 6
	other;[cut:no-table];blend;? mix 2
	other;_start;main;[cut:bad-frame];copy_[k] 4
	other;do_exit_[k];? unmap_[k] 3
	program;_start;main;parse;bsearch;compare 40
	program;_start;main;read;entry_[k];vfs_read_[k] 20
	worker;start_thread;work 15
	worker;start_thread;work;? Loop.run_[j];Math.sin_[j] 8
	END
}

test_folded_callee_order_with_inlining()
{
	prints stackprof report mixed.data -f folded --order callee --inline --tid 11,20 <<-'END'
	other;? mix;blend;[cut:no-table] 2
	other;? unmap_[k];do_exit_[k] 3
	other;copy_[k];[cut:bad-frame];main;_start 4
	other;walk;walk;walk;[cut:depth] 6
	worker;Math.sin_[j];? Loop.run_[j];work;start_thread 8
	worker;add_[i];step_[i];work;start_thread 15
	END
}

test_folded_has_one_line_a_stack()
{
	printf '%s\n' '1 1 1/1 a main f=10' '2 1 2/2 a main f=20' '4 1 1/1 a main f@libc' |
		make-recording merged.data
	prints stackprof report merged.data -f folded <<<'a;main;f 7'
}

test_stats()
{
	prints stackprof report mixed.data -f stats <<-'END'
	taken 103
	lost 3
	samples 100
	whole 77
	guessed 8
	cut 12
	cut.depth 6
	cut.no-table 2
	cut.no-rule 0
	cut.no-mapping 0
	cut.unreadable 0
	cut.bad-frame 4
	cut.spill-limit 0
	nouser 3
	spilled 20
	throttled 0
	weight 100000000
	END
}

test_script()
{
	echo '1 5 1/2 a !depth f|g=20 k:!bad-frame ?k:h=ff00 !asleep' | make-recording one.data
	stackprof report one.data -f script --inline | sed 's/^\t */> /' >leaf-first
	diff -u - leaf-first <<-'END'
	a  1/2 [000] 100.000000:          5 cpu-clock:
	> 0 [asleep] ([unknown])
	> ff04 ? h+0x4 ([kernel.kallsyms])
	> 0 [cut:bad-frame] ([unknown])
	> 24 g+0x4 (inlined)
	> 24 f+0x4 (/usr/bin/program)
	> 0 [cut:depth] ([unknown])

	END
	stackprof report one.data -f script --inline --order caller | sed -n 's/^\t */> /p' |
		tac | diff -u - <(grep '^>' leaf-first)
}

test_text()
{
	stackprof report mixed.data >text
	says '^100 samples, 77.0% whole, 3 lost, .*12 cut \(most often depth\)' cat text
	says '^Note: 3 samples were lost' cat text
	says '^ +15.00% +23.00% +15  work ' cat text
	says '^ +6.00% +6.00% +6  walk ' cat text
	says 'depth: .*--max-depth' cat text
	says '^ +2  no-table +/lib/libc.so.6$' cat text
	prints grep -A8 '%  *program$' text <<-'END'
	  60.00%           program
	  60.00%           _start
	  60.00%           main
	  40.00%           |- parse
	  40.00%           |  bsearch
	  40.00%   40.00%  |  compare
	  20.00%           `- read
	  20.00%              entry_[k]
	  20.00%   20.00%     vfs_read_[k]
	END
	says '40.00% +\|- compare' stackprof report mixed.data --order callee
}

test_nearly_whole_is_not_all()
{
	printf '%s\n' '9999 1 1/1 a main' '1 1 1/1 a !no-rule f' | make-recording near.data
	says '99.9% whole.* 1 cut \(no-rule\)' stackprof report near.data
}

test_callers_and_callees()
{
	printf '%s\n' '5 1 1/1 a main f g' '3 1 1/1 a other f f f' '2 1 1/1 a main' |
		make-recording calls.data
	stackprof report calls.data --function f >text
	says 'kept 8 of 10 samples' cat text
	prints sed -En 's/^ *[0-9.]+% +([0-9]+)  (calle.|total|self) +/\1 \2 /p' text <<-'END'
	5 caller main
	3 caller f
	3 caller other
	8 total f
	3 self f
	5 callee g
	3 callee f
	END
}

test_shares_follow_weights()
{
	printf '%s\n' '50 1000 1/1 a cheap' '50 4000 1/1 a dear' 'losses 0 150' |
		make-recording throttled.data
	prints stackprof report throttled.data -f folded <<<$'a;cheap 20\na;dear 80'
	says 'throttled itself by 150 ticks' stackprof report throttled.data
	seq 1000 | awk '{ print 1, $1 % 7 + 1, "1/1 a f" $1 }' | make-recording uneven.data
	[ "$(total uneven.data)" = 1000 ]
}

test_waits_and_calls()
{
	printf '%s\n' 'event off-cpu nanoseconds off-cpu' '2 1500000 1/1 a f k:schedule !asleep' \
		'1 7000 1/1 a f k:schedule !runnable' | make-recording waits.data
	prints stackprof report waits.data -f folded <<-'END'
	a;f;schedule_[k];[asleep] 3000
	a;f;schedule_[k];[runnable] 7
	END
	[ "$(stackprof report waits.data | grep -c 'never woke' || :)" = 0 ]
	says '100.00% +3.01 ms  f ' stackprof report waits.data
	printf '%s\n' 'event calls calls' '2 5000000000 0/0 all k:f k:g' | make-recording calls.data
	prints stackprof report calls.data -f folded <<<'all;f_[k];g_[k] 10000000000'
}

test_filters()
{
	local expected filter

	set -f
	while read -r expected filter; do
		# shellcheck disable=SC2086
		prints total mixed.data $filter <<<"$expected"
	done <<-'END'
	83 --pid 10
	23 --tid 11
	38 --pid 10,20 --comm *er
	23 --comm worker
	40 --function bs*
	15 --function step --inline
	25 --time 100.010,100.035
	25 --time 0.010,35ms
	10 --time +0.090,
	10 --time ,100.010
	29 --kernel
	95 --user
	29 --object kernel
	85 --object libc.so.6
	END
	prints stackprof report mixed.data -f folded --kernel --pid 10 \
		<<<'program;entry_[k];vfs_read_[k] 20'
	prints stackprof report mixed.data -f folded --user --function read \
		<<<'program;_start;main;read 20'
	says 'none of the 100 samples' stackprof report mixed.data --function step
}

test_selection_as_a_recording()
{
	stackprof report mixed.data --tid 11 -f recording -o part.data
	stackprof report mixed.data --tid 11 -f script | prints stackprof report part.data -f script
}

test_no_samples()
{
	local format

	make-recording none.data </dev/null
	says '^0 samples' stackprof report none.data
	for format in script folded stats svg html pprof; do
		stackprof report none.data -f "$format" -o "none.$format"
	done
	refuses 1 'no samples' stackprof report none.data -f gmon -o gmon.out
	refuses 1 'none.data has no samples' stackprof diff mixed.data none.data
}

test_deepest_stack()
{
	local format

	echo "1 1 1/1 a $(seq -s ' ' -f 'f%g' 8192) $(seq -s ' ' -f 'k:g%g' 8192)" |
		make-recording deep.data
	for format in text script folded svg html; do
		(ulimit -s 512; stackprof report deep.data -f "$format" | grep -c g8192 >/dev/null)
	done
	echo "1 1 1/1 a $(seq -s ' ' 8193)" | refuses 1 'more than 8192' make-recording over.data
}

test_hostile_names()
{
	local format

	make-recording odd.data <"$fixtures/hostile.txt"
	prints stackprof report odd.data -f folded --pid 1-3,8-10 <<-'END'
	#comment;\x5bcut:depth];\x3f sure;fake_[k\x5d 8
	[unnamed];main;[unnamed];\x5basleep] 9
	a:b;main;semi:colon;leaf 1
	new\x0aline;main;new\x0aline\x0d;leaf 2
	worker_12;main;leaf;trailing_34 3
	x;main;__proto__;\x20blanks\x20 10
	END
	prints total odd.data <<<55
	[ "$(stackprof report odd.data -f script | wc -l)" = $((55 * 5)) ]
	for format in text script folded svg html; do
		stackprof report odd.data -f "$format" --function '*' >>all
	done
	stackprof diff odd.data mixed.data >>all
	iconv -f utf-8 -t utf-8 all >/dev/null
	[ "$(grep -caP '[\x00-\x08\x0b-\x1f\x7f]|\xc2[\x80-\x9f]|\xe2\x80\xa8' all || :)" = 0 ]
	[ "$(stackprof report odd.data -f html | grep -ciE '</script|<!--<')" = 2 ]
}

test_version_1_stays_readable()
{
	local format

	for format in text script stats; do
		stackprof report mixed.data -f "$format" --inline |
			prints stackprof report "$fixtures/version1.data" -f "$format" --inline
	done
}

test_diff()
{
	printf '%s\n' '60 1000000 1/1 a main big' '10 1000000 1/1 a main small' \
		'30 1000000 1/1 a main gone' | make-recording before.data
	printf '%s\n' '45 2000000 2/2 b main big@libc' '30 2000000 2/2 b main small' |
		make-recording after.data
	stackprof diff before.data after.data >table
	# shellcheck disable=SC2016
	prints awk '/%  [a-z]+$/ { print $1, $4, $6, $NF }' table <<-'END'
	+30.00% 10 60 small
	-30.00% 30 0 gone
	END
	says '^ +\+30.00% .* big$' stackprof diff --absolute before.data after.data
	says 'No function changed' stackprof diff before.data before.data
	stackprof diff -o change.svg before.data after.data
	says '>small \(10 to 60 ms; \+30.00%\).*#ee5050' cat change.svg
	says '>big .*#eeeeee' cat change.svg
	says '>gone \(30 to 0 ms; -30.00%\).* width="176.5".*#509fee' cat change.svg
	says '>-30.00% \(30 to 0 ms\) gone<' cat change.svg
	says '^<title>Differential' sed -n 3p change.svg
	# Twice the time, in a run that took six times as long, has not shrunk.
	printf '%s\n' '20 1000000 1/1 a main small' '580 1000000 1/1 a main big' |
		make-recording slower.data
	says '>small \(10 to 20 ms.*#e8c030' stackprof diff before.data slower.data -f svg
	says '>small \(10 to 20 ms.*#ee5050' stackprof diff before.data slower.data -f svg --absolute
	printf '%s\n' 'event cycles events' '1 1 1/1 a f' | make-recording cycles.data
	refuses 1 'measured cpu-clock, but .* cycles' stackprof diff before.data cycles.data
}

run_tests
