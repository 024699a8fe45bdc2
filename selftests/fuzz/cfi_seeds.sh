#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: cfi_seeds.sh DIR
# Small ELF files of each kind that the table compiler reads.
set -eu

programs=$(dirname "$0")/../oracle/programs
small=(-O2 -D_GNU_SOURCE '-Wl,-z,noseparate-code,-z,norelro')

gcc "${small[@]}" -s "$programs/libc.c" -o "$1/program"
gcc "${small[@]}" -s -m32 "$programs/libc.c" -o "$1/32-bit"
gcc "${small[@]}" -s -fuse-ld=lld "$programs/short.c" -o "$1/lld"
gcc "${small[@]}" -g1 -fno-asynchronous-unwind-tables "$programs/short.c" -o "$1/debug-frame"
gcc "${small[@]}" -s -nostdlib -static "$programs/bare.c" "$(dirname "$0")/cfi_seed.S" -o "$1/static"
objcopy --compress-debug-sections "$1/debug-frame" "$1/compressed"

# e_shoff
cp "$1/static" "$1/no-sections"
dd if=/dev/zero of="$1/no-sections" bs=1 seek=40 count=8 conv=notrunc status=none

cp /usr/s390x-linux-gnu/lib/libBrokenLocale.so.1 "$1/s390x"
cp /usr/aarch64-linux-gnu/lib/libBrokenLocale.so.1 "$1/arm64"
