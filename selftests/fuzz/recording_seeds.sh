#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: recording_seeds.sh DIR
set -eu

"$STACKPROF_BIN/make-recording" "$1/mixed" <"$(dirname "$0")/../unit/reports/mixed.txt"

# The same as bare records, which can be mutated past the checksums. The stream has no end.
offset=16
while length=$(od -An -tu4 --endian=little -j "$offset" -N 4 "$1/mixed") && [ -n "$length" ]; do
	dd if="$1/mixed" bs=1 skip=$((offset + 12)) count=$((length)) status=none
	offset=$((offset + 12 + length))
done | zstd -dcq >"$1/records" 2>/dev/null || [ -s "$1/records" ]
