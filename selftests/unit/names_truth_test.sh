#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# No code gets the name of a function that it is not part of, and none loses its own.
# shellcheck disable=SC2317
# shellcheck source=selftests/unit/names/lib.sh
. "$(dirname "$0")/names/lib.sh"
export STACKPROF_CACHE=$work/cache

# names FILE SYMBOL...: the names at those symbols.
names()
{
	local symbol addresses=()

	for symbol in "${@:2}"; do
		addresses+=("$(at "$1" "$symbol")")
	done
	probe "$1" "${addresses[@]}"
}

gcc -shared -nostdlib "$SOURCES/sizeless.S" -o full.so && strip full.so -o bare.so || exit
is "a symbol with no size names its own function" exported \
	probe bare.so "$(at full.so exported_end)"
for function in jumped_to pointed_to called; do
	is "and not the one that is ${function/_/ }" "bare.so+0x$(at full.so $function)" \
		probe bare.so "$(at full.so $function 2)"
done

# The member starts a page into the archive, after a padded header.
python3 - <<'END' || exit
import struct
import zipfile

info = zipfile.ZipInfo("lib/bare.so")
room = 4096 - 30 - len(info.filename) - 4
info.extra = struct.pack("<HH", 0xCAFE, room) + bytes(room)
with zipfile.ZipFile("bundle.zip", "w") as bundle, open("bare.so", "rb") as member:
    bundle.writestr(info, member.read())
END
is "a library in a zip archive" "exported bare.so+0x$(at full.so called)" \
	probe bundle.zip "$(at full.so exported 4096)" "$(at full.so called 4098)"

as "$SOURCES/terminated.S" -o terminated.o && ld terminated.o -o full &&
	objcopy -S --rename-section .frames=.eh_frame full bare || exit
is "an FDE after a terminator" "bare+0x$(at full second)" probe bare "$(at full end -1)"

for compiler in g++ "g++ -gdwarf-4 -gsplit-dwarf"; do
	$compiler -O2 -g "$SOURCES/scopes.cc" -o scopes || exit
	scope='main;(anonymous namespace)'
	is "$compiler: inlined methods keep their class" "$scope::Meter::tick $scope::Clock::tick" \
		names scopes in_meter in_clock
	is "$compiler: lambdas are told apart" \
		"main;main::{lambda#1}::operator() main;main::{lambda#2}::operator()" \
		names scopes in_first in_second
done

# build_twins COMPILER...: its options serve for linking too.
build_twins()
{
	rm -f ./*.dwo ./*.dwp
	"$@" -O2 -g -c "$SOURCES/twins.c" -o one.o 2>/dev/null &&
		"$@" -O2 -g -c -DOTHER "$SOURCES/twins.c" -o other.o 2>/dev/null &&
		"$@" one.o other.o -o twins || exit
}

for linker in gold lld mold; do
	build_twins gcc -fno-ipa-icf -ffunction-sections -fuse-ld=$linker -Wl,--icf=all
	is "$linker: folded functions are all named, and an alias is not" \
		"sum_ages | sum_invoices | sum_orders [folded] alone" names twins sum_orders alone_too
done

for compiler in gcc "gcc -gdwarf-4" "gcc -ffunction-sections" clang; do
	# shellcheck disable=SC2086 # a list of words
	build_twins $compiler -gsplit-dwarf
	is "$compiler: split DWARF" "holder;tucked holder;tucked" names twins in_tucked in_rare
done

build_twins gcc -gsplit-dwarf -gdwarf-4
dwp one.dwo other.dwo -o twins.dwp && rm ./*.dwo || exit
is "a package of split DWARF" "holder;tucked holder;tucked" names twins in_tucked in_rare
build_twins gcc -gsplit-dwarf
gcc -O2 -g -gsplit-dwarf -DOTHER -Dtucked=stale -c "$SOURCES/twins.c" -o other.o || exit
is "the split DWARF of another build is not used" holder names twins in_tucked
rm other.dwo && mkfifo other.dwo
is "and a FIFO is not waited for" holder names twins in_tucked
finish
