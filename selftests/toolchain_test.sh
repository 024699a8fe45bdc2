#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The same stacks, whatever compiled, linked and stripped the program.
# tier: full
# guests: x86_64-6.1
# shellcheck source=selftests/scenes.sh
. "$(dirname "$0")/scenes.sh"

built() {
	[ -x "$PROGRAMS/$1" ] || skip "$1 is built only with its toolchain and STACKPROF_SLOW=1"
}

# same_chain PREFIX VARIANT...: each is a build of shapes.c.
same_chain() {
	prefix=$1
	shift
	built "$prefix$1"
	# shellcheck disable=SC2016
	record_scenes -- sh -ec 'for each; do $0$each 100 leaves-$each plt-$each; done' \
		"$PROGRAMS/$prefix" "$@"
	for variant; do
		check_leaves "$(printf %.15s "leaves-$variant")"
		scene "$(printf %.15s "plt-$variant")" "plt$ANY"
	done
}

bfd() {
	same_chain linked-bfd. pie no-pie static
}

gold() {
	same_chain linked-gold. pie no-pie static
}

lld() {
	same_chain linked-lld. pie no-pie static
}

mold() {
	same_chain linked-mold. pie no-pie static
}

other_homes_of_cfi() {
	same_chain built- no-hdr frame zframe split
}

no_section_headers() {
	built built-no-hdr
	cp "$PROGRAMS/built-no-hdr" bare
	# e_shoff; e_shnum and e_shstrndx
	dd if=/dev/zero of=bare bs=1 seek=40 count=8 conv=notrunc status=none
	dd if=/dev/zero of=bare bs=1 seek=60 count=4 conv=notrunc status=none
	record_scenes -- ./bare 100 deep-9
	own='bare\+0x[0-9a-f]+'
	expect_stacks '^deep-9;.*\*9;' "^deep-9;$own;__libc_start_main;$ONE;$own;$own;$own\*9;$own\$"
}

# for_a_while PROGRAM: it never ends by itself.
for_a_while() {
	built "$1"
	# shellcheck disable=SC2016
	record_scenes -- sh -c '$0 &
		until [ "$(sed -n "s/^samples //p" $1)" -ge 2500 ]; do sleep 0.5; done
		kill -KILL $!' "$PROGRAMS/$1" $PROC/stats
}

# The runtime switches stacks, and what lies above a switch is not its caller.
golang() {
	for_a_while goroutines
	expect_stacks '^goroutines;.*main\.inner$' \
		'^goroutines;runtime\.goexit[^;]*;main\.outer;main\.middle;main\.inner$'
	expect_stacks '^goroutines;.*runtime\.' \
		"^goroutines;(runtime\.(goexit|mstart|rt0_go|clone)[^;]*|$CUT)$ANY\$"
}

rust() {
	for_a_while panics
	expect_stacks '^panics;.*panics::inner' \
		"^panics;$TO_MAIN$ANY;panics::main$ANY;panics::outer;panics::inner\$"
	expect_stacks '^panics;.*_Unwind_' "^panics;($TO_MAIN$ANY|$CUT(;$ONE){1,2})\$"
}

run_tests bfd gold lld mold other_homes_of_cfi no_section_headers golang rust
