#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The guest's half of probes_bench.sh, after clock.sh. Each tool is up before its figure is taken.
set -eu

LIBC=/usr/lib/x86_64-linux-gnu/libc.so.6
ROUNDS=5000
ALLOCATION_ROUNDS=10000

# instructions COMMAND...: with those of a recorder that takes in what it gave.
instructions() {
	local now before

	eval "$CLOCK"
	before=$now
	"$@" >/dev/null 2>&1
	sleep 2
	eval "$CLOCK"
	echo $((now - before))
}

# each ROUNDS HITS_A_ROUND COMMAND...: for a hit, beyond a run that has hardly any.
each() {
	local few

	instructions "${@:3}" 10 >/dev/null
	few=$(instructions "${@:3}" 10)
	echo $((($(instructions "${@:3}" $(($1 + 10))) - few) / ($1 * $2)))
}

a_hit() {
	each $ROUNDS 4 ./hits
}

an_allocation() {
	each $ALLOCATION_ROUNDS 11 "$@" ./allocs
}

# under MEASURE TOOL...: what it adds. The tool runs "./hold", and ends when that does.
under() {
	local cost

	rm -f held over out
	"${@:2}" >log 2>&1 &
	until [ -e held ]; do
		kill -0 $! || { cat log >&2; exit 1; }
		sleep 0.5
	done
	cost=$($1)
	: >over
	wait $!
	! grep -E ' [1-9][0-9]* lost|[Ll]ost [1-9]|throttled' log >&2 || exit 1
	echo $((cost - BARE))
}

# row LABEL MEASURE OUR_OPTION PERF_EVENT BPFTRACE_PROGRAM
row() {
	BARE=$($2)
	printf '%-12s %10d %8d %10s %8d' "$1" "$(under "$2" stackprof record -a "$3" -o out -- ./hold)" \
		"$(under "$2" perf record -a -m 32M -e "$4" -g -o out -- ./hold)" \
		"$([ "$2" != a_hit ] ||
			under "$2" perf record -a -m 256M -e "$4" --call-graph dwarf -o out -- ./hold)" \
		"$(under "$2" bpftrace -e "$5" -c '/bin/sh ./hold')"
}

cd /tmp
cp /selftests/programs/{hits,allocs} .
printf '#!/bin/sh\n: >held\nuntil [ -e over ]; do sleep 1; done\n' >hold
chmod +x hold
insmod /stackprof.ko
echo 100 >/proc/stackprof/cpu_percent
[ ! -d /usr/lib/debug ] || mount -t tmpfs none /usr/lib/debug
mountpoint -q /sys/kernel/debug || mount -t debugfs none /sys/kernel/debug
echo 'p:bench/kernel find_task_by_vpid' >/sys/kernel/tracing/kprobe_events
perf probe -q -x ./hits bench:user=ask
perf probe -q -x $LIBC bench:malloc=malloc

printf '%-12s %10s %8s %10s %8s %9s\n' '' stackprof 'perf fp' 'perf dwarf' bpftrace heaptrack
row 'system call' a_hit -esyscalls:sys_enter_getpgid syscalls:sys_enter_getpgid \
	'tracepoint:syscalls:sys_enter_getpgid { @[ustack] = count(); }'
echo
row kprobe a_hit -ekprobe:find_task_by_vpid bench:kernel \
	'kprobe:find_task_by_vpid { @[kstack, ustack] = count(); }'
echo
row uprobe a_hit -euprobe:./hits:ask bench:user 'uprobe:/tmp/hits:ask { @[ustack] = count(); }'
echo
row allocation an_allocation --alloc bench:malloc "uprobe:$LIBC:malloc { @[ustack] = sum(arg0); }"
printf ' %9d\n' $(($(an_allocation heaptrack -o heap) - BARE))
echo "an allocation and its release take $BARE by themselves"
