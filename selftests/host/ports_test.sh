#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What takes two machines or a build of its own: tables and recordings that travel, and no port.
# shellcheck disable=SC2016,SC2317
set -u -o pipefail

share=$(mktemp -d)
trap 'rm -rf "$share"' EXIT
stackprof=$STACKPROF_BIN/stackprof
number=0
failed=0

check()
{
	number=$((number + 1))
	if "${@:2}" >"$share/log" 2>&1; then
		echo "ok $number $1"
	else
		tail -n 20 "$share/log" | sed 's/^/# /'
		echo "not ok $number $1"
		failed=1
	fi
}

# vm ARCH COMMAND
vm()
{
	ARCH=$1 KERNEL='' CPUS=1 SHARE=$share selftests/vm/run "$2"
}

# trace ARCH SETUP COMMAND: leaves the samples of COMMAND's run as text.
trace()
{
	vm "$1" "$2 && echo 1 >/proc/stackprof/enable && $3 && echo 0 >/proc/stackprof/enable &&
		grep -F stackprof_sample /sys/kernel/tracing/instances/stackprof/trace >trace"
}

# often PATTERN
often()
{
	[ "$(grep -cE "$1" "$share/trace")" -ge 20 ] || ! tail -n 5 "$share/trace"
}

never()
{
	[ -s "$share/trace" ] && ! grep -m 5 -E "$1" "$share/trace"
}

samples_without_port()
{
	local kernel

	kernel=$(selftests/vm/fetch kernel x86_64 6.1) &&
		STACKPROF_NO_PORT=1 tools/scripts/build-module build/no-port "$kernel/kbuild" -s &&
		cp build/no-port/stackprof.ko "$share" &&
		trace x86_64 "insmod stackprof.ko" "dd if=/dev/zero of=/dev/null bs=1M count=500" &&
		often 'kernel=\{.*\? vfs_read\+[^,]*, \? ksys_read\+.* user=\{#[0-9]+\+0x[0-9a-f]+\} cut'
}

old_kernel_is_refused()
{
	local kernel

	kernel=$(selftests/vm/fetch kernel x86_64 6.1) &&
		! tools/scripts/build-module "$share/old" "$kernel/kbuild" -s VERSION=5 PATCHLEVEL=19 \
			2>"$share/errors" &&
		grep -v '^make.*: \*\*\* \[' "$share/errors" | tee "$share/said" &&
		[ "$(wc -l <"$share/said")" = 1 ] &&
		grep -q 'needs Linux 6.1 or later, and this is Linux 5.19' "$share/said"
}

# refuses MESSAGE: the loader said so.
refuses()
{
	grep -F "stackprof-load: $1" "$share/refusals"
}

walks_by_loaded_table()
{
	local chain

	selftests/vm/build sh 6.12 &&
		"$stackprof" table -o "$share/tables" build/sh/selftests/programs/links || return
	head -c 100 "$share/tables/links.table" >"$share/tables/busybox.table"
	trace sh 'links=/selftests/programs/links; ! stackprof-load tables $links 2>refusals &&
		insmod /stackprof.ko && stackprof-load tables $links &&
		! stackprof-load tables $links /bin/busybox /tmp 2>>refusals' \
		'$links leaf 500 >returns' || return
	chain=$(sed 's/0x/#1\\+0x/g; s/ /, /g' "$share/returns")
	often "user=\{#[^,]*, $chain, [^?]*\} root$"
}

saved_stream_gets_names()
{
	vm sh "insmod /stackprof.ko && stackprof-save saved /selftests/programs/links leaf 500" &&
		"$stackprof" report -i "$share/saved" --sysroot build/sh --format folded >"$share/trace" &&
		grep -E ';\? main;(.*;)?\? outer;(.*;)?\? middle;frameless [0-9]{2,}$' "$share/trace" &&
		grep -F 'syscall_call_[k]' "$share/trace"
}

# reports_alike ARCH: on the host, to which the guest's files mean nothing.
reports_alike()
{
	vm "$1" "stackprof record -o $1.data -- /selftests/programs/links leaf 300 &&
		stackprof report -i $1.data --format folded >$1.folded &&
		for data in *.data; do stackprof report -i \$data --format script >\$data.on-$1; done" &&
		grep -q ';main;outer;middle;frameless ' "$share/$1.folded" &&
		"$stackprof" report -i "$share/$1.data" --format folded | diff - "$share/$1.folded"
}

# The big-endian guest came last, so it has read them all.
all_report_on_s390()
{
	local arch

	for arch in x86_64 arm64; do
		grep -q frameless "$share/$arch.data.on-s390" &&
			diff "$share/$arch.data.on-$arch" "$share/$arch.data.on-s390" || return
	done
}

check "without a port, there are kernel stacks and the user pc" samples_without_port
check "and no kernel caller is unmarked" never 'kernel=\{[^}]*, [^?]'
check "a kernel before 6.1 gets one error" old_kernel_is_refused
check "SuperH walks to the root by a table from the host" walks_by_loaded_table
check "the loader names a missing module" refuses "/proc/stackprof/control: the module is not"
check "a second table" refuses "tables/links.table: its file has a table already"
check "a table that is cut short" refuses "tables/busybox.table: not a table"
check "and a folder" refuses "/tmp: not a regular file"
check "a stream saved on SuperH gets its names on the host" saved_stream_gets_names
for arch in x86_64 arm64 s390; do
	check "a recording from $arch reports the same on the host" reports_alike $arch
done
check "the others report the same on s390" all_report_on_s390

echo "1..$number"
exit $failed
