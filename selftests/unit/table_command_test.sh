#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# stackprof table, as it is typed.
# shellcheck disable=SC2317
set -u
# shellcheck source=selftests/unit/unwind/lib.sh
. "$(dirname "$0")/unwind/lib.sh"

# Prints its messages, and then its exit status.
table()
{
	timeout 20 "$STACKPROF_BIN/stackprof" table "$@" 2>&1 | sed 's/^[a-z ]*: //; s/[;(] *\(see\|try\).*//'
	echo "${PIPESTATUS[0]}"
}

entries()
{
	find cache -name '*.table' | wc -l
}

is "warms the cache" 0 table /bin/true /bin/false
is "with an entry for each file" 2 entries
is "writes tables" 0 table -o out/new /usr/s390x-linux-gnu/lib/ld64.so.1 \
	/usr/sh4-linux-gnu/lib/libc.so.6
is "in the byte order of a big-endian file" SPUT head -c 4 out/new/ld64.so.1.table
is "and of a little-endian one" TUPS head -c 4 out/new/libc.so.6.table
is "the same again from the cache" 0 table -o again /usr/s390x-linux-gnu/lib/ld64.so.1
is "byte for byte" "" cmp again/ld64.so.1.table out/new/ld64.so.1.table

cp /bin/true other
printf '\363' | dd of=other bs=1 seek=18 conv=notrunc status=none
is "names an unknown machine" $'other: no unwind tables for its machine (ELF machine 243, 64-bit)\n1' \
	table other
is "goes on after a missing file" $'cannot open nothing: No such file or directory\n1' \
	table -o out nothing /bin/true
is "and writes the rest" "" test -s out/true.table
mkfifo fifo
is "does not wait on a FIFO" 1 eval 'table fifo | tail -n 1'
is "refuses two files of one name" 2 eval 'table -o out /bin/true ./true | tail -n 1'
finish
