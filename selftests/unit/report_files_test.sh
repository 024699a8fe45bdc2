#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Command lines, and the files that reports and recordings are read from and written to.
# shellcheck source=selftests/unit/reports/lib.sh
. "$(dirname "$0")/reports/lib.sh"

test_usage()
{
	says '^Examples:' stackprof report --help
	says '^Usage: stackprof diff' stackprof help diff
	says '^stackprof [0-9]' stackprof --version
	refuses 2 'no command' stackprof
	refuses 2 "unknown command 'a.x1bb'" stackprof $'a\033b'
	refuses 2 "unknown option '--bogus'" stackprof report --bogus
	refuses 2 "unknown option '-Z'" stackprof report -Z
	refuses 2 "'--pid' needs an argument" stackprof report --pid
	refuses 2 "'--inline=1' takes no argument" stackprof report --inline=1
	refuses 2 "--format: 'png' is not one of text, " stackprof report --format png
	refuses 2 "-p: '1x' is not a whole number" stackprof report -p 1x
	refuses 2 'does not end after it starts' stackprof report --time 5,4
	refuses 2 'exclude each other' stackprof report --kernel --user
	refuses 2 "unexpected argument 'a'" stackprof top a
	refuses 2 'two recordings' stackprof diff a
	refuses 2 "-o: it takes one FILE, and got both 'a' and 'b'" stackprof report -o a -o b
	refuses 2 "--comm: it takes one" stackprof report --comm a --comm b
	says '^samples 100' stackprof report -i mixed.data --input mixed.data -f stats
}

test_did_you_mean()
{
	refuses 2 "unknown option '--fromat=svg'; did you mean '--format'\?" \
		stackprof report --fromat=svg
	refuses 2 "did you mean '--all'\?" stackprof record --all-cpus
	refuses 2 "unknown command 'recrod'; did you mean 'record'\?" stackprof recrod
}

test_habits_from_perf()
{
	stackprof report mixed.data --stdio --no-children -g | cmp - <(stackprof report mixed.data)
	stackprof script -i mixed.data -F +pid | cmp - <(stackprof report mixed.data -f script)
	refuses 2 "'comm,ip' cannot be had" stackprof script -F comm,ip
	printf '%s\n' '1 1 1/1 a f' 'cpu 2' '2 1 1/1 a f' 'cpu 3' '4 1 1/1 a f' | make-recording cpus.data
	prints total cpus.data --cpu 0,3 <<<5
}

test_options_of_record()
{
	says '^Usage' stackprof record -g --call-graph dwarf,8192 -q -F max -d 1m30s -u root \
		-p '1 2,init' --min-wait 1ms --help
	refuses 2 "-u: there is no user 'no one'" stackprof record -u 'no one'
	refuses 2 '-p and -t cannot' stackprof record -p 1 -t 1
	refuses 2 '--run-as needs a COMMAND' stackprof record --run-as 0
	refuses 1 "no process named 'no such name'" stackprof record -p 'no such name'
	refuses 1 'no thread 2147483647' stackprof record -t 2147483647
}

test_output_under_sudo_is_the_users()
{
	# Only root can give a file away.
	[ "$(id -u)" = 0 ] || return 0
	SUDO_UID=4321 SUDO_GID=8765 make-recording a.data <"$fixtures/mixed.txt"
	SUDO_UID=4321 SUDO_GID=8765 stackprof report a.data -o a.html
	prints stat -c '%u %g %a' a.data a.html <<<$'4321 8765 600\n4321 8765 600'
}

test_bad_input()
{
	refuses 1 'cannot open stackprof.data: No such file' stackprof report
	mkdir empty
	refuses 1 'the folder empty has no recordings' stackprof report empty
	refuses 1 'not a stackprof recording' stackprof report "$fixtures/mixed.txt"
	mkfifo fifo
	refuses 1 'fifo is empty' timeout 60 stackprof report fifo
	head -c 20 mixed.data >cut.data
	refuses 1 'truncated' stackprof report cut.data
}

test_intact_part()
{
	head -c -1 mixed.data >cut.data
	prints total cut.data <<<60 2>warning
	[ "$(wc -l <warning)" = 1 ]
	says 'truncated .* 60 samples' cat warning
	cat mixed.data mixed.data >twice.data
	says 'stray bytes' stackprof report twice.data
}

# FILE gives the first chunk's samples and a warning, or none and one line on the cause.
gives_only_what_is_intact()
{
	local status=0

	ASAN_OPTIONS=max_allocation_size_mb=16:hard_rss_limit_mb=256 \
		timeout 20 stackprof report "$1" -f folded >stacks 2>complaint || status=$?
	[[ $(<complaint) == stackprof:*"$1"* && $(wc -l <complaint) = 1 && $status -le 1 ]] &&
		{ [ ! -s stacks ] || { [ $status = 0 ] && cmp stacks intact; }; } && return
	echo "$1: status $status"
	cat complaint
	return 1
}

test_damage_under_caps()
{
	local offset size byte step=41

	[ -z "${STACKPROF_SLOW:-}" ] || step=1
	size=$(wc -c <mixed.data)
	head -c -1 mixed.data | stackprof report - -f folded >intact 2>warning
	says '60 samples' cat warning
	for ((offset = 0; offset < size; offset += step)); do
		head -c $offset mixed.data >cut-$offset
		gives_only_what_is_intact cut-$offset

		byte=$(od -An -tu1 -j $offset -N 1 mixed.data)
		{
			cat cut-$offset
			printf %b "\\x$(printf %x $((byte ^ 255)))"
			tail -c +$((offset + 2)) mixed.data
		} >flipped-$offset
		gives_only_what_is_intact flipped-$offset
	done
}

test_pipes()
{
	make-recording - <"$fixtures/mixed.txt" | total -i - | grep -qx 100
	make-recording /dev/null <"$fixtures/mixed.txt"
	[ -c /dev/null ]
	says '^samples 100' stackprof report mixed.data -f stats -o /dev/stdout
	echo '100000 1 1/1 a f' | make-recording long.data
	(trap '' PIPE; stackprof report long.data -f script 2>complaint) | head -n 1 >/dev/null
	[ ! -s complaint ]
	refuses 1 'No space left' stackprof report mixed.data -o /dev/full
}

test_progress_only_on_a_terminal()
{
	# The reader of the output holds the report up for longer than progress is delayed.
	local slow='stackprof report long.data -f script -o /dev/fd/1 | { read -r; sleep 1; tail -n 1; }'

	echo '60000 1 1/1 a f' | make-recording long.data
	says 'reading samples: +[0-9]+%' env SHELL="$BASH" script -qec "$slow" /dev/null </dev/null
	[ -z "$(bash -c "$slow" 2>&1)" ]
}

test_name_picks_format()
{
	umask 022
	stackprof report mixed.data -o a.HTML
	stackprof report mixed.data -o a.txt
	stackprof report mixed.data -o a.pb.gz
	make-recording a.svg <"$fixtures/mixed.txt"
	says '^<!DOCTYPE html>' head -n 1 a.HTML
	says '^Hottest' cat a.txt
	says '^<svg' cat a.svg
	gzip -t a.pb.gz
	stackprof report mixed.data -o a.folded
	stackprof report mixed.data -f folded | cmp - a.folded
	refuses 2 'writes no .json files' stackprof report mixed.data -o a.json
	refuses 2 'writes no .json files' stackprof record -o a.JSON -- true
	stackprof report mixed.data -f stats -o a.json
}

test_all_output_is_private()
{
	local format

	umask 022
	for format in text script folded stats svg html pprof gmon recording; do
		stackprof report mixed.data -f $format -o out
		prints stat -c %a out <<<600
	done
	stackprof diff mixed.data mixed.data -o out
	prints stat -c %a out <<<600
}

test_names_defined_again_are_the_same()
{
	local format

	{ cat "$fixtures/mixed.txt"; echo flush; grep '^[0-9]' "$fixtures/mixed.txt"; } >twice.txt
	make-recording once.data <twice.txt
	sed 's/^flush$/reset/' twice.txt | make-recording again.data
	for format in text script folded stats svg html; do
		cmp <(stackprof report once.data -f $format) <(stackprof report again.data -f $format)
	done
}

test_old_recording_is_kept()
{
	echo '1 1 1/1 a f' | make-recording mixed.data
	cmp mixed.data.old ../mixed.data
	stackprof report mixed.data -o mixed.data
	prints total mixed.data.old <<<1
}

test_failure_loses_nothing()
{
	mkdir out
	echo precious | tee out/report.html out/new.data >out/new.data.old
	(
		trap '' XFSZ
		ulimit -f 4
		refuses 1 'File too large' stackprof report mixed.data -o out/report.html
		seq -f '1 1 1/1 a f%g' 5000 | refuses 1 'File too large' make-recording out/new.data
		{ printf '7 1 1/1 a f\nflush\n'; seq -f '1 1 1/1 a f%g' 5000; } |
			refuses 1 'File too large' make-recording part.data
	)
	says 'File size limit' bash -c 'ulimit -c 0 -f 4; stackprof report mixed.data -o out/a.html; :'
	prints cat out/* <<<$'precious\nprecious\nprecious'
	[ "$(find out -type f | wc -l)" = 3 ]
	says '^samples 7$' stackprof report part.data -f stats
}

test_links_are_not_written_through()
{
	echo precious >victim
	ln -s victim soft
	ln -s absent dangling
	ln victim hard
	ln -s victim mixed.data.old
	refuses 1 'symbolic link' make-recording soft </dev/null
	refuses 1 'symbolic link' stackprof report mixed.data -o dangling
	stackprof report mixed.data -o hard
	make-recording mixed.data </dev/null
	prints cat victim <<<precious
	[ ! -e absent ]
	mkfifo fifo
	refuses 1 'nothing is reading it' timeout 60 stackprof report mixed.data -o fifo
	refuses 1 'is a directory' stackprof report mixed.data -o .
}

test_only_trusted_links_to_folders()
{
	mkdir real
	ln -s real inner
	ln -s "$PWD/inner" outer
	ln -s loop loop
	stackprof report mixed.data -o outer/a
	[ -s real/a ]
	refuses 1 'Too many levels' stackprof report mixed.data -o loop/a
	# Only root can give a link away.
	[ "$(id -u)" = 0 ] || return 0
	chown -h 4321 inner
	refuses 1 "'inner' is another user's" stackprof report mixed.data -o outer/b
	[ ! -e real/b ]
	SUDO_UID=4321 stackprof report mixed.data -o outer/b
}

record_two_events()
{
	make-recording "$1" <<-END
	event cpu-clock nanoseconds
	event page-faults events
	3 1000000 1/1 a main work
	use 1
	2 7 1/1 a main touch
	losses 5 0
	use 0
	1 1000000 1/1 a main work
	END
}

test_the_first_event_unless_another_is_named()
{
	record_two_events two.data
	prints stackprof report two.data -f folded 2>noted <<<'a;main;work 4'
	says 'shows cpu-clock; --event chooses from cpu-clock, page-faults' cat noted
	says '^Note: This shows cpu-clock;' stackprof report two.data
	prints stackprof report two.data -f folded --event ' Page-Faults' 2>noted <<<'a;main;touch 2'
	[ ! -s noted ]
	says '^lost 0$' stackprof report two.data -f stats
	says '^lost 5$' stackprof report two.data -f stats -e page-faults
	says '^weight 14$' stackprof report two.data -f stats -e page-faults
	refuses 1 "no event 'cycles'; it has cpu-clock, page-faults" stackprof report two.data -e cycles
}

test_scripts_and_recordings_hold_all_events()
{
	record_two_events two.data
	stackprof report two.data -o copy.data
	stackprof report copy.data -f script | sed -n 's/^a .* \([^ ]*\):$/\1/p' | xargs >events
	prints cat events <<<'cpu-clock cpu-clock cpu-clock page-faults page-faults cpu-clock'
	says '^lost 5$' stackprof report copy.data -f stats -e page-faults
	stackprof-cat two.data | cmp - <(stackprof report two.data -f script)

	stackprof report two.data -e page-faults -o one.data
	prints stackprof report one.data -f folded <<<'a;main;touch 2'
	says '^lost 5$' stackprof report one.data -f stats
	stackprof diff -e page-faults one.data two.data
	refuses 1 'measured page-faults, but two.data measured cpu-clock' stackprof diff one.data two.data
	prints od -An -tu1 -j8 -N1 one.data <<<'   1'
	prints od -An -tu1 -j8 -N1 two.data <<<'   2'
}

run_tests
