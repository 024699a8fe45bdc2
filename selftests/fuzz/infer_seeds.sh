#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: infer_seeds.sh DIR
# Stretches of real code for each architecture, after the byte that chooses it.
set -eu

gcc -O2 "$(dirname "$0")"/../oracle/programs/{assembly.[cS],unprovable.S} -o "$1/program"
files=("$1/program" "$(gcc -m32 -print-file-name=libc.so.6)")
files+=(/usr/{aarch64,s390x}-linux-gnu/lib/libc.so.6)
for arch in "${!files[@]}"; do
	offset=$(readelf -SW "${files[arch]}" | sed -n 's/.* \.text  *PROGBITS  *[^ ]* \([^ ]*\).*/\1/p')
	for cfi in 0 128; do
		printf '%b' "\\x$(printf %x $((arch + cfi)))" >"$1/$arch-$cfi"
		dd if="${files[arch]}" iflag=skip_bytes skip=$((0x$offset)) bs=2048 count=1 \
			status=none >>"$1/$arch-$cfi"
	done
done
rm "$1/program"
