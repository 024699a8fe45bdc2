#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The scan and its clip, seen through procfs and tracefs alone.
# tier: smoke bare
set -u
unset LD_PRELOAD
cd "$(dirname "$0")" || exit

PROC=/proc/stackprof
TRACE=/sys/kernel/tracing/instances/stackprof/trace
ENOUGH=20
number=0
failed=0

if [ "$(id -u)" != 0 ] || [ -e $PROC ]; then
	echo "1..0 # SKIP needs root, and the module unloaded"
	exit 4
fi
insmod "${STACKPROF_MODULE:-/stackprof.ko}" || exit
work=$(mktemp -d)
trap 'rmmod stackprof; rm -rf "$work"' EXIT

check()
{
	name=$1
	shift
	number=$((number + 1))
	if "$@" >"$work/why"; then
		echo "ok $number $name"
	else
		head -n 5 "$work/why" | sed 's/^/# /'
		echo "not ok $number $name"
		failed=1
	fi
}

# sample COMM COMMAND...: leaves the parts of COMM's samples as "FRAME, ...|END" lines.
sample()
{
	comm=$1
	shift
	echo >$TRACE
	echo 1 >$PROC/enable
	"$@" >"$work/printed" 2>&1
	echo 0 >$PROC/enable
	grep -F " comm=$comm " $TRACE >"$work/samples"
	for part in kernel user; do
		sed -n "s/.* $part={\([^}][^}]*\)} \([^ ]*\).*/\1|\2/p" "$work/samples" >"$work/$part"
	done
}

# has_chain PART PATTERN...: most stacks that show the first guess show the rest after it.
has_chain()
{
	part=$1
	shift
	awk -F '[,|] ?' -v chain="$*" -v enough=$ENOUGH '
		BEGIN { wanted = split(chain, want, " ") }
		{
			found = 0
			for (i = 2; i < NF && found < wanted; i++)
				found += $i ~ "^[?] " want[found + 1]
			begun += found > 0
			whole += found == wanted
		}
		END {
			print whole " of " begun " stacks show " chain
			exit whole < enough || whole < begun * 0.9
		}' "$work/$part"
}

all_marked()
{
	[ -s "$work/$1" ] && ! grep ', [^?]' "$work/$1"
}

# is_clipped PART DEPTH: no stack has more guesses, and those that are cut for depth have as many.
is_clipped()
{
	awk -F '[,|] ?' -v depth="$2" -v enough=$ENOUGH '
		NF - 2 > depth || ($NF == "cut:depth" && NF - 2 != depth) { print; wrong = 1 }
		{ cut += $NF == "cut:depth" }
		END { print cut " are cut"; exit wrong || cut < enough }' "$work/$1"
}

read_zeroes()
{
	timeout 2 dd if=/dev/zero of=/dev/null bs=1048576
}

echo scan >$PROC/kernel_unwinder
echo scan >$PROC/user_unwinder
echo 250 >$PROC/frequency

sample dd read_zeroes
check "the kernel's chain is among the guesses, in order" \
	has_chain kernel 'vfs_read[+]' 'ksys_read[+]'
check "every scanned kernel frame is marked" all_marked kernel

for mode in leaf stale; do
	sample links programs/links $mode 1000
	# shellcheck disable=SC2046
	check "a program's chain is among the guesses, in order: $mode" \
		has_chain user $(sed 's/0x[0-9a-f]*/#[0-9]+[+]&$/g' "$work/printed")
done
check "every scanned user frame is marked" all_marked user

echo 2 >$PROC/scan_depth
sample dd read_zeroes
check "the clip holds in the kernel" is_clipped kernel 2
sample links programs/links leaf 1000
check "the clip holds in a program" is_clipped user 2

echo "1..$number"
exit $failed
