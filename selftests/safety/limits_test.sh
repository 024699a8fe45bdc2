#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The module's memory stays bounded, and it lets go of what it held.
# tier: full
# subsets: module
# guests: x86_64-6.12 x86_64-debug
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

MAX_TABLE_BYTES=$((256 << 20))

load() {
	"$PROGRAMS/stackprof-load" "$@"
}

libc_of() {
	ldd "$1" | awk '$1 == "libc.so.6" { print $3 }'
}

# disguise TABLE FILE: prints TABLE as if it had been made from FILE.
disguise() {
	stackprof table -o disguises "$2"
	head -c -16 "$1"
	tail -c 16 "disguises/${2##*/}.table"
}

# pass_by FILES LIMIT
pass_by() {
	mkdir disk
	mount -t tmpfs none disk
	at_exit "umount $PWD/disk 2>/dev/null || true"
	set_setting cpu_percent 100
	STACKPROF_CACHE=$PWD/cache profile -e page-faults -c 1 -- \
		env -C disk "$PROGRAMS/hatch" "$PROGRAMS/blink" "$1"
	umount disk

	grep -E '^(objects|table_bytes)' $PROC/stats
	known=$(value objects $PROC/stats)
	expect "known files" "$known" -le "$2"
	expect "files evicted" "$(value objects_evicted $PROC/stats)" -ge $(($1 - $2))
	expect "files met" $((known + $(value objects_evicted $PROC/stats))) -ge "$1"
	expect "bytes of tables" "$(value table_bytes $PROC/stats)" -eq 0
	expect "programs" "$(grep -Eo '^blink[0-9]+;[^[]' folded | sort -u | wc -l)" -eq "$1"
}

files_are_evicted() {
	rmmod stackprof
	expect_error 1 'Invalid parameters' insmod "$MODULE" max_files=63
	insmod "$MODULE" max_files=64
	pass_by 100 64
}

files_are_evicted_at_the_default_limit() {
	pass_by 9000 8192
}

bad_tables_are_refused() {
	libc=$(libc_of "$PROGRAMS/chain")
	stackprof table -o good "$PROGRAMS/chain" "$libc"
	mkdir short huge
	head -c -4 good/chain.table | disguise - "$PROGRAMS/chain" >short/chain.table
	stackprof table -o other "$PROGRAMS/events"
	mv other/events.table other/chain.table
	cp good/chain.table huge
	truncate -s 65M huge/chain.table
	spin "$PROGRAMS/chain" 100000000
	set_setting enable 1

	expect_error 1 'not a table.*damaged' load short "$PROGRAMS/chain"
	expect_error 1 'made from another build' load other "$PROGRAMS/chain"
	expect_error 1 'too large' load huge "$PROGRAMS/chain"
	load good "$PROGRAMS/chain" "$libc"
	expect_error 1 'has a table already' load good "$PROGRAMS/chain"
	# Nothing has read the ring, so it may be full.
	: >"$INSTANCE/trace"
	wait_for grep -q 'comm=chain .*user={.*} root$' "$INSTANCE/trace"
}

# It is valid, but nothing in it is true.
wrong_table_is_harmless() {
	stackprof table -o . /bin/bash
	disguise bash.table "$(libc_of /bin/bash)" >libc.so.6.table
	load . "$(libc_of /bin/bash)"
	background sh -c 'while :; do ls /; done >/dev/null'
	set_setting enable 1
	wait_for has_taken 1000
	set_setting enable 0
	expect "bytes of tables" "$(value table_bytes $PROC/stats)" -eq "$(stat -c %s bash.table)"
	expect "cut stacks" "$(grep -c 'user={.*} cut:' "$INSTANCE/trace")" -gt 0
}

tables_have_a_budget() {
	need g++
	stackprof table -o real "$(g++ -print-prog-name=cc1plus)"
	disguise real/cc1plus.table "$PROGRAMS/blink" >cc1plus.table
	size=$(stat -c %s cc1plus.table)
	fit=$((MAX_TABLE_BYTES / size))
	mapfile -t files < <(seq -f '%g/cc1plus' 0 $fit)
	mkdir "${files[@]%/*}"
	tee "${files[@]}" <"$PROGRAMS/blink" >/dev/null

	expect_error 1 'no room for more tables' load . "${files[@]}"
	expect "bytes of tables" "$(value table_bytes $PROC/stats)" -eq $((fit * size))
}

# Under its checkers, the debug kernel takes too long to reach the default limit.
! on_debug_kernel || STACKPROF_LONG=
run_tests files_are_evicted bad_tables_are_refused wrong_table_is_harmless tables_have_a_budget \
	${STACKPROF_LONG:+files_are_evicted_at_the_default_limit}
