#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Every row of real files, of each architecture, against libdw; and damaged files and tables.
# shellcheck disable=SC2317
set -u
# shellcheck source=selftests/unit/unwind/lib.sh
. "$(dirname "$0")/unwind/lib.sh"

# agrees FILE: rows that are knowingly replaced must stay rare.
agrees()
{
	"$STACKPROF_BIN/cfi-compare" "$@" >report || return
	if [ "$(count differences)" -eq 0 ] && [ "$(count rows)" -gt 100 ] &&
		[ $(($(count replaced) * 50)) -lt "$(count rows)" ]; then
		echo agrees
	else
		paste -sd ' ' report
	fi
}

library()
{
	gcc -print-file-name="$1" "${@:2}"
}

files=("$(library libc.so.6)" "$(library libc.so.6 -m32)" "$(library libcrypto.so.3)")
files+=(/usr/{aarch64,s390x}-linux-gnu/lib/{libc.so.6,ld*.so.1})
files+=(/usr/sh4-linux-gnu/lib/libc.so.6)
[ -z "${STACKPROF_SLOW:-}" ] ||
	files+=("$(library libstdc++.so.6)" /usr/bin/python3 "$(g++ -print-prog-name=cc1plus)")
for file in "${files[@]}"; do
	is "$file" agrees agrees "$file"
done

rounds=${STACKPROF_SLOW:+5000}
mkdir files tables
"$SOURCES/../../fuzz/cfi_seeds.sh" files && "$SOURCES/../../fuzz/table_seeds.sh" tables || exit
is "damaged files" "" "$STACKPROF_BIN/cfi-damage" "${rounds:-200}" files/*
is "damaged tables" "" "$STACKPROF_BIN/table-damage" "${rounds:-200}" tables/*
finish
