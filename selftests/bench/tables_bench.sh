#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The size of unwind tables, and the time to compile them beside readelf's to decode the same.
# Then how inference compares with CFI that is hidden from it.
set -eu -o pipefail

top=$(realpath "$(dirname "$0")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
DECODE=(readelf --debug-dump=no-follow-links --debug-dump=frames-interp)

# The least of three runs, in milliseconds.
best_time()
{
	local start

	for _ in 1 2 3; do
		start=${EPOCHREALTIME/[.,]/}
		"$@" >/dev/null
		echo $(((${EPOCHREALTIME/[.,]/} - start) / 1000))
	done | sort -n | sed -n 1p
}

# readelf prints no row for a function whose one row is that of its CIE.
count_rows()
{
	"${DECODE[@]}" "$1" | awk '
		/ CIE / { in_fde = 0 }
		/ FDE / { in_fde = 1; rows++; next }
		in_fde && $1 == "LOC" { rows--; next }
		in_fde && /^[0-9a-f]+ / && $2 != "ZERO" { rows++ }
		END { print rows }'
}

printf '%-18s %8s %8s %6s %11s %10s %11s\n' \
	file rows bytes a-row compile-ms cached-ms readelf-ms
for file in "$(gcc -print-file-name=libc.so.6)" "$(gcc -print-file-name=libcrypto.so.3)" \
	/usr/bin/python3 "$(g++ -print-prog-name=cc1plus)" "$(gcc -print-file-name=libLLVM-14.so.1)"; do
	STACKPROF_CACHE=$work/cache "$STACKPROF_BIN/stackprof" table -o "$work" "$file"
	rows=$(count_rows "$file")
	bytes=$(stat -c %s "$work/${file##*/}.table")
	printf '%-18s %8d %8d %3d.%02d %11d %10d %11d\n' "${file##*/}" "$rows" "$bytes" \
		$((bytes / rows)) $((bytes * 100 / rows % 100)) \
		"$(STACKPROF_CACHE='' best_time "$STACKPROF_BIN/stackprof" table "$file")" \
		"$(STACKPROF_CACHE=$work/cache best_time "$STACKPROF_BIN/stackprof" table "$file")" \
		"$(best_time "${DECODE[@]}" "$file")"
done
printf '\n%-18s %8s %8s %9s %10s %9s %7s\n' hidden agreed differed unclaimed other-base overruled ms
hidden=$(realpath --relative-to="$top" "$STACKPROF_BIN")/cfi-hidden
make -s -C "$top" -f tools/Makefile -f selftests/unit/unwind.mk QUIET=1 "$hidden" >&2
for file in "$(gcc -print-file-name=libc.so.6)" "$(gcc -print-file-name=libcrypto.so.3)" \
	"$(g++ -print-prog-name=cc1plus)" /usr/{aarch64,s390x}-linux-gnu/lib/libc.so.6; do
	"$top/$hidden" "$file" | awk -v name="${file##*/}" '{ n[$1] = $2 } END {
		printf "%-18s %8d %8d %9d %10d %9d %7d\n", name, n["agreed"], n["differed"],
			n["unclaimed"], n["other_base"], n["overruled"], n["milliseconds"] }'
done
echo "target: at most 5 bytes a row, and no longer to compile than readelf takes;"
echo "  inference claims 95% of the instructions, and agrees at 99.9% of those"
