#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Reports of wall time, probes and allocations: their units, and the code that they name.
# shellcheck source=selftests/unit/reports/lib.sh
. "$(dirname "$0")/reports/lib.sh"

wall()
{
	make-recording stackprof.data <"$fixtures/wall.txt"
}

# section HEADING ARGUMENT...: the rows of that table of the text report, with single blanks.
section()
{
	stackprof report "${@:2}" | sed -n "/^$1/,\$p" | sed -n '4,/^$/s/  */ /gp' | cut -c 2-
}

test_wall_counts()
{
	wall
	prints stackprof report -f folded --tid 1 <<-'END'
	shop;main;nap;nanosleep;do_nanosleep_[k];schedule_[k];finish_task_switch.isra.0_[k];[asleep] 2800000
	shop;main;work 1000000
	shop;main;work;irqentry_exit_[k];schedule_[k];[runnable] 200000
	END
	stackprof report -f stats | grep '^weight' >weights
	prints cat weights <<-'END'
	weight 12000000000
	weight.running 1000000000
	weight.runnable 200000000
	weight.asleep 10800000000
	END
	prints total --state running <<<1000000
	prints total --state Waiting <<<11000000
	prints total --state running,runnable <<<1200000
	refuses 2 "'blocked' is not one of" stackprof report --state blocked
	says '>nap \(2.80 s, 23.33%\)' stackprof report -f svg
	says '^23.33% .* total \(2.80 s\)' stackprof annotate nap
}

test_wall_splits()
{
	wall
	says '0 lost; 12.0 s: 8.3% running, 1.7% runnable, 90.0% asleep$' stackprof report
	says '^wall at 1000 Hz over 4.00 s' stackprof report
	prints section 'By thread' <<-'END'
	33.33% 4.00 s 25.0% 5.0% 70.0% shop 1/1
	33.33% 4.00 s 0.0% 0.0% 100.0% kworker 2/2
	33.33% 4.00 s 0.0% 0.0% 100.0% stuck 1/2
	END
	prints section 'By unit' --by unit <<-'END'
	66.67% 8.00 s 12.5% 2.5% 85.0% shop.service
	33.33% 4.00 s 0.0% 0.0% 100.0% [no unit]
	END
}

test_who_waited()
{
	wall
	prints section 'Hottest functions' <<-'END'
	33.33% 33.33% 4.00 s take (app.py)_[py]
	33.33% 33.33% 4.00 s worker_thread_[k] ([kernel.kallsyms])
	23.33% 23.33% 2.80 s nap (program)
	10.00% 10.00% 1.20 s work (program)
	END
	says '4.00 s  acquire ' stackprof report --frames native
	says '2.80 s  do_nanosleep_' stackprof report --kernel
	says '2.80 s  nap \(shop.c:21\)' stackprof report
	says ' 0 ns  self +nap$' stackprof report --function nap
}

test_a_range_gets_its_part_of_a_wait()
{
	local expected range

	wall
	while read -r expected range; do
		prints total --state waiting --time "$range" <<<"$expected"
	done <<-'END'
	1000000 +0,+0.5
	600000 +1.1,+1.3
	3000000 +3,
	3000000 102,103
	3000000 2023-11-14T22:13:22Z,+1s
	0 +4,+5
	END
	stackprof report --time +2,+3 -o part.data
	prints total part.data --time +2.5, <<<1500000
	says ' over 1.00 s' stackprof report part.data
}

test_hits_and_calls()
{
	printf '%s\n' 'event syscalls:sys_enter_fsync hits 1' 'event kprobe:vfs_fsync calls 10' \
		'1234 1 1/1 a main save fsync@libc k:entry' \
		'1 1 1/1 a main quit fsync@libc k:entry' \
		'use 1' '3 10 1/1 a main save fsync@libc k:entry k:vfs_fsync' 'losses 2 5' |
		make-recording stackprof.data
	prints total <<<1235
	prints total -e kprobe:vfs_fsync <<<30
	stackprof report >hits
	says '^syscalls:sys_enter_fsync over ' cat hits
	says '0 lost; 1,235 hits$' cat hits
	says ' 1,234  save  \(program' cat hits
	says '>quit \(1 hit, ' stackprof report -f svg
	stackprof report -e kprobe:vfs_fsync >calls
	says '^kprobe:vfs_fsync, sampled every 10 calls, over ' cat calls
	says 'by 5 calls, so the counts are estimates' cat calls
	says 'lost.* with -c' cat calls
	printf '%s\n' 'event calls calls' '1 7 0/0 all k:f k:g' | make-recording count.data
	says ' 7  g_\[k\]' stackprof report count.data
	printf '%s\n' 'event kprobe:g calls 1' '1 7 0/0 all k:f k:g' | make-recording probe.data
	refuses 1 'measured calls, but .* kprobe:g' stackprof diff count.data probe.data
}

# allocations FILE BYTES: of one of the two sites.
allocations()
{
	printf '%s\n' 'event alloc bytes 0' 'event alloc-calls calls 0' \
		"2 $2 1/1 a main big operator\\040new(unsigned\\040long) malloc@libc" \
		'1 999 1/1 a main small strdup@libc malloc@libc' 'use 1' \
		'1 20000 1/1 a main small strdup@libc malloc@libc' | make-recording "$1"
}

test_bytes()
{
	allocations stackprof.data 1782579
	prints total <<<3566157
	prints section 'Hottest functions' <<-'END'
	99.97% 99.97% 3.40 MiB big (program)
	0.03% 0.03% 999 B small (program)
	END
	says '0 lost; 20,000 calls$' stackprof report -e alloc-calls
	allocations less.data 1024
	says ' 3.40 MiB +2.00 KiB .* big$' stackprof diff stackprof.data less.data
	says '>big \(3.40 MiB to 2.00 KiB;' stackprof diff stackprof.data less.data -f svg
}

test_wall_is_not_cpu_time()
{
	wall
	refuses 1 'measured wall, but .* cpu-clock' stackprof diff stackprof.data mixed.data
	printf '%s\n' 'event wall nanoseconds' '1 1 1/1 a f' | make-recording other.data
	refuses 1 'wall in another unit' stackprof report stackprof.data other.data
	cp stackprof.data copy.data
	prints total stackprof.data copy.data <<<24000000
}

test_versions()
{
	local file

	wall
	allocations alloc.data 1
	make-recording fleet.data <"$fixtures/fleet.txt"
	for file in fleet.data stackprof.data alloc.data; do
		od -An -j8 -N1 -tu1 $file
	done | xargs >versions
	prints cat versions <<<'1 3 3'
}

run_tests
