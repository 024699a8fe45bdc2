#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The same stacks, whatever compiled, linked and stripped the program.
# tier: full
# guests: x86_64-6.1
# shellcheck source=selftests/scenes.sh
. "$(dirname "$0")/scenes.sh"

STATIC_MAIN='_start;__libc_start_main;__libc_start_call_main;main'

built() {
	[ -x "$PROGRAMS/$1" ] || skip "$1 is built only with its toolchain and STACKPROF_SLOW=1"
}

# same_chain PREFIX VARIANT...: each is a build of shapes.c.
same_chain() {
	prefix=$1
	shift
	built "$prefix$1"
	# shellcheck disable=SC2016
	record_scenes -- sh -ec 'for each; do
		$0$each leaves-$each
		[ $each = static ] || $0$each plt-$each
	done' "$PROGRAMS/$prefix" "$@"
	for variant; do
		if [ "$variant" = static ]; then
			(MAIN=$STATIC_MAIN && check_leaves leaves-static)
		else
			check_leaves "leaves-$variant"
			check_plt "plt-$variant"
		fi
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
	record_scenes -- ./bare deep-9
	echo 'bare;__libc_start_main;libc.so.6;bare*12' | expect_exactly deep-9
}

# for_a_while PROGRAM: it never ends by itself.
for_a_while() {
	built "$1"
	# shellcheck disable=SC2016
	stackprof record -- sh -c '$0 &
		until [ "$(sed -n "s/^all_samples //p" $1)" -ge 2500 ]; do sleep 0.5; done
		kill -KILL $!' "$PROGRAMS/$1" $PROC/stats
	stackprof report --format folded --user -o folded
}

# The runtime switches stacks. The scheduler's own start where it left a goroutine for good.
check_go() {
	roots='(runtime\.(goexit|mstart|rt0_go|clone)|_rt0_)[^;]*'
	scheduler='runtime\.(mcall|morestack)[^;]*'

	for_a_while "goroutines-$1"
	expect_stacks '^goroutines.*main\.inner$' \
		'^[^;]*;runtime\.goexit[^;]*;main\.outer;main\.middle;main\.inner$'
	expect_stacks '^goroutines.*runtime\.' "^[^;]*;($roots|$scheduler|$CUT)$ANY\$"
	expect "scheduler's stacks with our frames" "$(count "^[^;]*;$scheduler.*;main\.")" -eq 0
}

go_1_19() {
	check_go 1.19
}

go_1_26() {
	check_go 1.26
}

rust() {
	for_a_while panics
	expect_stacks '^panics;.*panics::inner' \
		"^panics;$TO_MAIN$ANY;panics::main$ANY;panics::outer;panics::inner\$"
	expect_stacks '^panics;.*_Unwind_' "^panics;($TO_MAIN$ANY|$CUT(;$ONE){1,2})\$"
}

run_tests bfd gold lld mold other_homes_of_cfi no_section_headers go_1_19 go_1_26 rust
