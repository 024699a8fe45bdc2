#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# gprof reads sampled and counted profiles of a kernel that KASLR has moved, against its vmlinux.
set -eu -o pipefail

cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
vmlinux=$(selftests/vm/fetch kernel x86_64 debug)/vmlinux
number=0
failed=0

# expect DATA DESCRIPTION PATTERN GPROF-OPTION
expect()
{
	build/x86_64/bin/stackprof report "$work/$1" -f gmon --object "$vmlinux" -o "$work/gmon.out"
	gprof -b "$4" "$vmlinux" "$work/gmon.out" | sed -n 1,40p >"$work/listing"
	if ! grep -qE "$3" "$work/listing"; then
		sed 's/^/# /' "$work/listing"
		printf 'not '
		failed=1
	fi
	echo "ok $((++number)) $2"
}

cat >"$work/run" <<'END'
modprobe stackprof
stackprof record -F 199 -o sampled -- dd if=/dev/urandom of=/dev/null bs=1M count=100
stackprof count --functions read_zero -o counted -- dd if=/dev/zero of=/dev/null count=777
END
make -s tools >&2
make -s vm ARCH=x86_64 KERNEL=debug CPUS=1 MEMORY=1G SHARE="$work" RUN='sh -e run' >&2

echo "TAP version 13"
echo 1..3
# gprof's share must be our own. The whole percents leave room for rounding.
shares=$(build/x86_64/bin/stackprof report "$work/sampled" -f folded | awk '
	/_\[k\] [0-9]+$/ { kernel += $NF }
	/;chacha_permute_\[k\] [0-9]+$/ { hot += $NF }
	END { printf "%d|%d", 100 * hot / kernel - 0.4, 100 * hot / kernel + 0.4; exit !hot }')
expect sampled "the hot function" "^ *($shares)\\.[0-9]+ .* chacha_permute$" -p
# urandom_read_iter(), in between, ends in a jump and so leaves no frame.
expect sampled "a caller" '[0-9]+/[0-9]+ +vfs_read ' -qget_random_bytes_user
expect counted "exact calls" '777/777 +vfs_read' -qread_zero
exit $failed
