#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Real programs, with the walker checked against the true stack at every instruction.
# shellcheck source=selftests/unit/unwind/lib.sh
. "$(dirname "$0")/unwind/lib.sh"
need_oracle

gcc -O2 -D_GNU_SOURCE "$PROGRAMS/libc.c" -o libc &&
	gcc -O2 -D_GNU_SOURCE -static "$PROGRAMS/libc.c" -o libc-static &&
	gcc -O2 -D_GNU_SOURCE -m32 "$PROGRAMS/libc.c" -o libc-32 &&
	gcc -O2 "$PROGRAMS/short.c" -o short &&
	gcc -O2 "$PROGRAMS/crypto.c" -o crypto -lcrypto &&
	g++ -O2 "$PROGRAMS/throw.cc" -o throw &&
	g++ -O2 -static -fuse-ld=lld "$PROGRAMS/throw.cc" -o throw-static || exit

PYTHON='import json, os, re, signal, zlib
os.kill(os.getpid(), signal.SIGSTOP)
while True:
	text = json.dumps(sorted({str(n): n / 7 for n in range(30)}.items(), key=lambda p: -p[1]))
	re.sub(r"\d+", lambda match: match[0][::-1], zlib.compress(text.encode()).hex())'

# libgcc takes some 540 instructions to overwrite its own frame with the handler's.
# shellcheck disable=SC2317
throws()
{
	oracle 0 -s "$@" >/dev/null && throws_verdict 550
}

# Only the switches of longjmp() and swapcontext(), and the end of a throw, are cut.
is "from ld.so's first instruction to exit" right oracle 1000 ./short go
is "signals, fibers, threads, children, longjmp and the vDSO" right oracle 995 -s ./libc stop
is "the same, linked statically" right oracle 993 -s ./libc-static stop
is "the same, 32-bit" right oracle 950 -s ./libc-32 stop
is "C++ exceptions" right oracle 970 -s ./throw 1
is "OpenSSL's assembly" right oracle 1000 -s -n 40000 ./crypto
is "python3" right oracle 1000 -s -n 20000 /usr/bin/python3 -S -c "$PYTHON"
[ -n "${STACKPROF_SLOW:-}" ] || finish

rustc -O "$PROGRAMS/panic.rs" -o panic || exit
is "Rust" right oracle 970 -s ./panic
is "a shell that runs programs" right oracle 1000 /bin/sh -c '/bin/true; /bin/true'
is "C++ exceptions, linked statically" right throws ./throw-static 1 1
[ -n "${STACKPROF_LONG:-}" ] || finish

is "python3 starting" right oracle 1000 -n 1000000 /usr/bin/python3 -c pass
is "python3 at work" right oracle 1000 -s -n 1300000 /usr/bin/python3 -S -c "$PYTHON"
is "many C++ exceptions" right throws ./throw 8
is "OpenSSL with keys" right oracle 1000 -s -n 1500000 ./crypto keys
OPENSSL_ia32cap=0:0 is "OpenSSL without CPU extensions" right \
	oracle 1000 -s -n 600000 ./crypto keys

awk '$1 == "steps" { sum += $2 } END { print "# instructions compared:", sum }' reports
# shellcheck disable=SC2016
is "five million instructions" 1 awk '$1 == "steps" { n += $2 } END { print (n >= 5e6) }' reports
finish
