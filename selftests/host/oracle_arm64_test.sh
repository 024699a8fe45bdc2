#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The oracle in an arm64 guest, on a CPU that signs return addresses. QEMU cannot
# single-step s390x: it loses the branches.
top=$(realpath "$(dirname "$0")/../..")
# shellcheck source=selftests/unit/unwind/lib.sh
. "$top/selftests/unit/unwind/lib.sh"
unset STACKPROF_CACHE

"$top/selftests/vm/build" arm64 6.1 || exit
cross=$("$top/selftests/vm/fetch" cross arm64)
make -C "$top" -f tools/Makefile -f selftests/unit/oracle.mk \
	ARCH=arm64 CROSS_COMPILE="$cross" O=build/oracle-arm64 QUIET=1 \
	build/oracle-arm64/bin/oracle >&2 || exit
cp "$top/build/oracle-arm64/bin/oracle" .

flags=(-O2 -D_GNU_SOURCE -mbranch-protection=standard)
"${cross}gcc" "${flags[@]}" "$PROGRAMS/libc.c" -o libc &&
	"${cross}g++" "${flags[@]}" "$PROGRAMS/throw.cc" -o throw || exit
root=$("$top/selftests/vm/fetch" root arm64)
sed "s| /usr/[a-z]*/aarch64-linux-musl|@&|g; s|@ | $root|g; s|-L/usr|-L$root/usr|" \
	"$root/usr/lib/aarch64-linux-musl/musl-gcc.specs" >musl.specs
flags=(-O2 -D_GNU_SOURCE -fno-asynchronous-unwind-tables -fno-unwind-tables -s -specs musl.specs)
"${cross}gcc" "${flags[@]}" "$PROGRAMS/libc.c" -o musl &&
	"${cross}gcc" "${flags[@]}" -static "$PROGRAMS/libc.c" -o musl-static || exit
# shellcheck disable=SC2016
make -s -C "$top" vm ARCH=arm64 KERNEL=6.1 CPUS=1 SHARE="$work" RUN='cp * /tmp && cd /tmp &&
	for name in libc throw musl musl-static; do
		./oracle -s ./$name 1 >/share/$name.report || exit
	done' || exit

cp libc.report report
is "signals, fibers, threads, children, lazy binding and the vDSO" right verdict 985
cp throw.report report
is "C++ exceptions" right verdict 950
cp musl.report report
is "musl, with no CFI" right verdict 999
cp musl-static.report report
is "the same, linked statically" right verdict 999
finish
