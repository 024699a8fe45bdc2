#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Files that earlier releases wrote still give every sample, name and count.
#
# Commit cbb1c75 wrote the files in formats/1, in an x86-64 guest that ran "program" as
# /opt/fixture, and with /proc/kallsyms cut down to the functions that were sampled. It also
# wrote each .expected file, by the commands in describe().
#
# formats/2 has the first recording with several events, of programs/events.c in a guest.
# Its languages.data is reports/languages.txt, as the first release with those frames wrote it.
#
# formats/3 has reports/wall.txt and reports/fleet.txt merged, as the first release with wall time,
# cgroups and labels wrote them.

# shellcheck source=selftests/unit/reports/lib.sh
. "$(dirname "$0")/reports/lib.sh"

formats=$(realpath "$(dirname "$0")/formats")

describe()
{
	stackprof report -i "$1" --sysroot root --format stats
	stackprof report -i "$1" --sysroot root --format folded
	stackprof report -i "$1" --sysroot root --format script | grep '^[^[:space:]]'
}

reads_as_before()
{
	install -D "$formats/1/program" root/opt/fixture
	touch -d @1700000000 root/opt/fixture
	prints describe "$formats/1/$1" <"$formats/1/$1.expected"
}

test_recording_1()
{
	reads_as_before recording.data
}

describe_events()
{
	local event

	for event in cpu-clock page-faults off-cpu; do
		stackprof report -i "$1" --event $event --format stats
		stackprof report -i "$1" --event $event --format folded
	done
}

test_recording_2()
{
	prints describe_events "$formats/2/recording.data" <"$formats/2/recording.data.expected"
	says 'never woke' stackprof report "$formats/2/recording.data" --event off-cpu
}

describe_groups()
{
	local event

	for event in wall cpu-clock; do
		stackprof report -i "$1" --event $event --format stats
		stackprof report -i "$1" --event $event --format folded --by host,env,cgroup,comm
	done
}

test_recording_3()
{
	prints describe_groups "$formats/3/recording.data" <"$formats/3/recording.data.expected"
}

describe_frames()
{
	local frames

	for frames in mixed runtime native; do
		stackprof report -i "$1" --frames $frames --format folded --lines --inline
	done
}

test_recording_with_languages()
{
	prints describe_frames "$formats/2/languages.data" <"$formats/2/languages.data.expected"
}

test_saved_stream_1()
{
	reads_as_before saved.stream
}

test_trace_dat_of_uapi_1()
{
	reads_as_before trace.dat
}

run_tests
