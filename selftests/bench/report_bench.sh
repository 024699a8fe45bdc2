#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The size of recordings and the speed of reports, beside perf's DWARF mode; and how reports scale.
# The workloads are recorded in a guest, and both tools then report on the host.
set -eu -o pipefail

cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
PATH=$STACKPROF_BIN:$PATH
WORKLOADS=${WORKLOADS:-python gxx sqlite openssl procs}
# perf's file takes 8 KB a sample, so it gets one run; times are compared by the sample.
SAMPLES=20000

# Prints the least time of three runs in microseconds, and that run's peak memory in KiB.
measure()
{
	local start

	for _ in 1 2 3; do
		start=${EPOCHREALTIME/[.,]/}
		/usr/bin/time -f %M -o "$work/memory" "$@" >/dev/null 2>&1
		echo "$((${EPOCHREALTIME/[.,]/} - start)) $(<"$work/memory")"
	done | sort -n | sed -n 1p
}

cat >"$work/repeat" <<END
while [ \$(sed 's/.* taken=\([0-9]*\) .*/\1/' /proc/stackprof/sessions) -lt $SAMPLES ]; do sh \$1; done
END
cat >"$work/record" <<END
modprobe stackprof
for name in $WORKLOADS; do
	script=/selftests/workloads/\$name.sh
	stackprof record -o /tmp/\$name.data -- sh repeat \$script >/dev/null
	perf record -q -e cpu-clock -F 999 -m 16M --call-graph dwarf -o /tmp/\$name.perf -- \\
		sh \$script >/dev/null
	mv /tmp/\$name.data /tmp/\$name.perf .
done
END
make -s vm SHARE="$work" TIMEOUT=2400 RUN='sh -e record' >&2

printf '%-8s %8s %8s %9s %12s %7s %9s %7s\n' workload samples B-each folded-ms \
	perf-samples B-each script-ms faster
for name in $WORKLOADS; do
	ours=$work/$name.data theirs=$work/$name.perf
	echo "$name" "$(stackprof report -i "$ours" --format stats | sed -n 's/^samples //p')" \
		"$(stat -c %s "$ours")" "$(measure stackprof report -i "$ours" --format folded)" \
		"$(perf script -f -i "$theirs" -G -F tid 2>/dev/null | wc -l)" \
		"$(stat -c %s "$theirs")" "$(measure perf script -f -i "$theirs" --no-inline)"
done | awk '{ printf "%-8s %8d %8.1f %9.0f %12d %7.0f %9.0f %6.0fx\n",
	      $1, $2, $3 / $2, $4 / 1000, $6, $7 / $6, $8 / 1000, ($8 / $6) / ($4 / $2) }'
echo "target: at most 64 bytes a sample (128 for gxx), and 10 times as fast for each sample"

make -s -f tools/Makefile -f selftests/unit/reports.mk QUIET=1 O="build/$ARCH" \
	"build/$ARCH/bin/make-recording"
printf '\n%8s %8s %9s %8s\n' stacks samples folded-ms peak-KiB
for stacks in 1000 100000; do
	for samples in 100000 1000000; do
		awk -v samples=$samples -v stacks=$stacks -f selftests/unit/reports/many.awk |
			make-recording "$work/many.data"
		read -r time memory < <(measure stackprof report -i "$work/many.data" -f folded)
		printf '%8d %8d %9d %8d\n' $stacks $samples $((time / 1000)) "$memory"
	done
done
echo "target: ten times the samples take at most 11 times as long, and no more memory"
