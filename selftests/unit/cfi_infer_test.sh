#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Code with no CFI or wrong CFI: against the true stack, and against CFI that is hidden from it.
# shellcheck disable=SC2317
# shellcheck source=selftests/unit/unwind/lib.sh
. "$(dirname "$0")/unwind/lib.sh"
need_oracle

NO_CFI=(-D_GNU_SOURCE -s -fno-asynchronous-unwind-tables)

# matches FILE: inference has a rule for 95% of its instructions, and 99.9% of those are the CFI's.
matches()
{
	"$STACKPROF_BIN/cfi-hidden" "$1" >report || return
	if [ $(($(count differed) * 999)) -le "$(count agreed)" ] &&
		[ $(($(count unclaimed) * 19)) -le "$(count agreed)" ]; then
		echo matches
	else
		paste -sd ' ' report
	fi
}

# snapshots COUNT COMMAND...: prints how many of a thousand are whole, up to 990.
snapshots()
{
	timeout 300 "$STACKPROF_BIN/snapshot" "$@" >stacks || return
	awk '/^root/ && !/\?/ { n++ } END { n = int(n * 1000 / NR); print n < 990 ? n : 990 }' stacks
}

# stack_in COMMAND...: how its last snapshot ended, and the names of the root and the leaf.
stack_in()
{
	local frames frame

	timeout 60 "$STACKPROF_BIN/snapshot" 300 "$@" >stacks || return
	read -r -a frames < <(tail -n 1 stacks)
	echo -n "${frames[0]}"
	for frame in "${frames[1]}" "${frames[-1]}"; do
		echo -n " $(probe "${frame%+*}" "${frame##*+}")"
	done
}

gcc -O2 -s "$PROGRAMS"/{assembly.[cS],unprovable.S} -o assembly || exit
is "stripped assembly, with no CFI or wrong CFI" right oracle 1000 -s ./assembly
oracle 0 -s ./assembly unprovable >said
is "what cannot be proven is a marked guess" "right 1" echo "$(<said) $(($(count guessed) > 0))"

musl-gcc -O2 "${NO_CFI[@]}" "$PROGRAMS/libc.c" -o musl &&
	musl-gcc -Os "${NO_CFI[@]}" -static "$PROGRAMS/libc.c" -o musl-static || exit
is "musl, with threads, signals and children" right oracle 999 -s ./musl stop
is "the same, static and from its first instruction" right oracle 999 ./musl-static

g++ -O2 "$PROGRAMS/fiber.cc" -o fiber -lboost_context || exit
is "the root of a Boost fiber" "root make_fcontext in_fiber" stack_in ./fiber

is "libc with its CFI hidden" matches matches "$(gcc -print-file-name=libc.so.6)"
for file in /usr/{aarch64,s390x}-linux-gnu/lib/ld*.so.1; do
	is "$file likewise" matches matches "$file"
done

rounds=${STACKPROF_SLOW:+3000}
mkdir code
"$SOURCES/../../fuzz/infer_seeds.sh" code || exit
is "damaged code" "" "$STACKPROF_BIN/infer-damage" "${rounds:-30}" code/*
[ -n "${STACKPROF_SLOW:-}" ] || finish

for file in "$(gcc -print-file-name=libcrypto.so.3)" "$(g++ -print-prog-name=cc1plus)" \
	/usr/bin/python3 /usr/{aarch64,s390x}-linux-gnu/lib/libc.so.6; do
	is "$file with its CFI hidden" matches matches "$file"
done

# Only the switches of longjmp() and swapcontext() are cut.
for compiler in "gcc -O0" "gcc -Os -m32" "clang -O2" "gcc -O2 -fstack-clash-protection"; do
	$compiler "${NO_CFI[@]}" "$PROGRAMS/libc.c" -o bare || exit
	is "$compiler, with no CFI" right oracle 997 -s ./bare stop
done

gcc -O2 -m32 -fno-builtin "$PROGRAMS/strings.c" -o strings || exit
oracle 900 -s ./strings >said
is "glibc's string functions for i386, where no stack is cut by wrong CFI" "right 0" \
	echo "$(<said) $(count cut)"

steps=${STACKPROF_LONG:+700000}
gcc -O2 "$PROGRAMS/numbers.c" -o numbers -lopenblas -lgmp -lzstd &&
	gcc -O2 "$PROGRAMS/crypto.c" -o crypto -lcrypto || exit
for library in blas gmp zstd; do
	OPENBLAS_NUM_THREADS=1 is "the assembly of $library" right \
		oracle 1000 -s -n "${steps:-60000}" ./numbers $library
done
OPENSSL_ia32cap='~0x200000200000000' is "OpenSSL's AES-XTS without AES-NI" right \
	oracle 1000 -s -n 200000 ./crypto
is "LuaJIT's interpreter and its helpers" 990 snapshots 500 luajit -joff -e \
	'for i = 1, math.huge do x = math.floor(i / 3) % 7 + #tostring(i) end'
is "FFmpeg and x264" 990 snapshots 1500 ffmpeg -v error -nostdin -f lavfi -i testsrc2 \
	-vf scale=480:270 -c:v libx264 -threads 1 -f null -

# BOLT leaves main() where it was, and its FDE after a terminator.
gcc -O2 -no-pie -fno-reorder-blocks-and-partition -Wl,--emit-relocs "$PROGRAMS/short.c" -o plain &&
	/usr/lib/llvm-16/bin/llvm-bolt plain -o bolted --lite=0 --skip-funcs=main >/dev/null || exit
is "a program that BOLT has rewritten" right oracle 1000 -s ./bolted
finish
