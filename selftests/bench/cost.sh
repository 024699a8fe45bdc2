# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What a recorder costs on programs/paths.c, in a guest and after clock.sh.
set -eu

RATE=${STACKPROF_BENCH_RATE:-9999}
ROUNDS=${STACKPROF_BENCH_ROUNDS:-2000}
# Enough for the recorder to do all that it does only once, such as reading symbols.
FEW_ROUNDS=10
# What follows the rounds on the command line of programs/paths.c.
SHAPE=

# instructions PROGRAM FRAMES ROUNDS [RECORDER...]: from the program's start to the last exit.
instructions() {
	local now
	"${@:4}" sh -c "$CLOCK; echo \$now >start; exec $1 $2 $3 $SHAPE" >log 2>&1 ||
		{ cat log >&2; exit 1; }
	eval "$CLOCK"
	echo $((now - $(cat start)))
}

samples() {
	case $1 in
	stackprof) stackprof report -i out --format stats | awk '$1 == "samples" { print $2 }' ;;
	perf) sed -n 's/.*(\([0-9]*\) samples).*/\1/p' log ;;
	bcc) awk '{ sum += $NF } END { print sum }' out ;;
	esac
}

# bcc -F RATE -o FILE -- COMMAND...: its "profile", which names and prints stacks as it exits.
bcc() {
	env --default-signal=INT profile-bpfcc -f -F "$2" >"$4" &
	until readlink /proc/$!/fd/* | grep -q perf_event; do
		kill -0 $! || return
		sleep 0.5
	done
	"${@:6}"
	kill -INT $!
	wait $!
}

# It compiles its program against the kernel's headers, which lie in the host's cache.
has_bcc() {
	local release headers=$STACKPROF_BENCH_KERNEL/root/usr/src/linux-headers

	command -v profile-bpfcc >/dev/null || return
	release=$(uname -r)
	ln -s "$headers-$release" "/lib/modules/$release/build"
	ln -s "$headers"-*-common "/lib/modules/$release/source"
}

# cost PROGRAM FRAMES WORK RECORDER...: what a long run takes beyond a short one and WORK.
cost() {
	local recorder=("${@:4}" -F "$RATE" -o out --) short few long

	rm -f out
	short=$(instructions "$1" "$2" $FEW_ROUNDS "${recorder[@]}")
	few=$(samples "$4")
	rm out
	long=$(instructions "$1" "$2" $((FEW_ROUNDS + ROUNDS)) "${recorder[@]}")
	echo $(((long - short - $3) / ($(samples "$4") - few)))
}

work_of() {
	echo $(($(instructions "$1" "$2" $((FEW_ROUNDS + ROUNDS))) -
		$(instructions "$1" "$2" $FEW_ROUNDS)))
}
