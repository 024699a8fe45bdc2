#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The guest's half of service_bench.sh.
set -eu

PROGRAMS=300

# kilobytes PID: resident, and in files of memory that it has open.
kilobytes() {
	{
		awk '$1 == "VmRSS:" { print $2 * 1024 }' "/proc/$1/status"
		find -L "/proc/$1/fd" -type f -links 0 -printf '%s\n' 2>/dev/null || true
	} | awk '{ sum += $1 } END { printf "%d\n", sum / 1024 }'
}

table_kilobytes() {
	awk '$1 == "table_bytes" { printf "%d\n", $2 / 1024 }' /proc/stackprof/stats
}

# Every tenth is Python; the others are small programs, padded to 1.5 MB or 12 MB.
deploy() {
	rm -f disk/app
	if (($1 % 10)); then
		cp /selftests/programs/chain disk/app
		truncate -s $((($1 % 2 ? 1500 : 12000) * 1000 + $1)) disk/app
		disk/app 60
	else
		cp /usr/bin/python3 disk/app
		PYTHONHOME=/usr disk/app -S -c pass
	fi
}

cd /tmp
mkdir disk out
mount -t tmpfs none disk
insmod /stackprof.ko
stackprof record -a -F 99 --rotate 60 --keep 3 -o out/cpu.data &
ours=$!
perf record -q -a -F 99 -g --switch-output=60s --switch-max-files 3 -B -N -o out/perf.data &
theirs=$!
until grep -q . /proc/stackprof/sessions; do sleep 1; done

most=0 most_theirs=0
for ((n = 1; n <= PROGRAMS; n++)); do
	deploy $n
	((n % 10 == 0)) || continue
	now=$(($(kilobytes $ours) + $(table_kilobytes)))
	most=$((now > most ? now : most))
	now=$(kilobytes $theirs)
	most_theirs=$((now > most_theirs ? now : most_theirs))
done
rm disk/app
SECONDS=0
until umount disk 2>/dev/null || ((SECONDS > 60)); do sleep 1; done

echo "stackprof, with its tables in the kernel: at most $((most / 1024)) MiB"
echo "perf -g, which names nothing: at most $((most_theirs / 1024)) MiB"
echo "the disk was free after $SECONDS s"
echo "targets: 64 MiB in all, and 15 s"
kill -INT $ours
kill $theirs
wait $ours
