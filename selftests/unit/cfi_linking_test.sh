#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# However a program is linked and stripped, its stack is whole at every instruction.
# shellcheck source=selftests/unit/unwind/lib.sh
. "$(dirname "$0")/unwind/lib.sh"
need_oracle

NO_EH=(-g -fno-asynchronous-unwind-tables)

build()
{
	gcc -O2 "$PROGRAMS/short.c" -o short "$@" || exit
}

whole()
{
	is "$1" right oracle 1000 -s ./short
}

for linker in bfd gold lld mold; do
	for kind in -pie -no-pie -static; do
		build -fuse-ld=$linker $kind
		whole "$linker $kind"
	done
done
build -static-pie
whole "static and position-independent"
build -fcf-protection -Wl,-z,ibtplt
whole "bfd with a second PLT"
build -fcf-protection -fuse-ld=lld -Wl,-z,force-ibt 2>/dev/null
whole "lld with a second PLT"
build -Wl,--no-ld-generated-unwind-info
whole "bfd without CFI for the PLT"

build -Wl,--no-eh-frame-hdr,--build-id=none
whole "no .eh_frame_hdr or build id"
drop_sections short
whole "and no section headers either"
build
drop_sections short
whole "no section headers"

# The start files and libc bring .eh_frame, so each of these has both kinds.
build "${NO_EH[@]}"
whole ".debug_frame"
build "${NO_EH[@]}" -gdwarf64 -fno-dwarf2-cfi-asm
whole ".debug_frame as the compiler writes it, with -gdwarf64"
build "${NO_EH[@]}" -gz=zlib
whole "compressed .debug_frame"
objcopy --compress-debug-sections=zlib-gnu short
whole ".zdebug_frame"

gcc -O2 "$PROGRAMS"/{assembly.[cS],unprovable.S} -o short || exit
objcopy --only-keep-debug --compress-debug-sections short later.debug
cp later.debug short.debug
objcopy --strip-all --add-gnu-debuglink=short.debug short
rm short.debug
sleep 0.1
oracle 0 -s ./short unprovable >said
is "without its debug file, guesses are marked" "right 1" \
	echo "$(<said) $(($(count guessed) > 0))"
mv later.debug short.debug
is "a debug file that appears later" right oracle 1000 -s ./short unprovable

for flags in -fasynchronous-unwind-tables -fno-asynchronous-unwind-tables; do
	gcc -O2 -nostdlib -static $flags "$PROGRAMS/bare.c" -o bare || exit
	is "an entry point in C, $flags" right oracle 1000 -n 1000 ./bare
done
finish
