#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The harness passes what is sound, and fails on each kind of fault for the right reason.
# shellcheck disable=SC2016
set -u

share=$(mktemp -d)
trap 'rm -rf "$share"' EXIT
number=0
failed=0

result()
{
	local status=$?

	number=$((number + 1))
	if [ $status = 0 ]; then
		echo "ok $number $1"
	else
		sed 's/^/# /' "$share/out" "$share/err"
		echo "not ok $number $1"
		failed=1
	fi
}

vm()
{
	make -s vm ARCH=x86_64 KERNEL=6.1 SHARE="$share" "$@" >"$share/out" 2>"$share/err"
}

# fails_with MESSAGE SETTING...
fails_with()
{
	! vm "${@:2}" && grep -qF -- "$1" "$share/err"
}

build_plant()
{
	local kernel

	selftests/vm/build x86_64 "$1" && kernel=$(selftests/vm/fetch kernel x86_64 "$1") &&
		cp -r selftests/vm/plant "$share/$1" && "$kernel/kbuild" -s M="$share/$1" modules
}

# tallies EXPECTED STATUS LINE...: the lines of its answer are joined by "|".
tallies()
{
	printf '%s\n' "${@:3}" |
		awk -v status="$2" -f selftests/vm/tally.awk >"$share/out" 2>"$share/err"
	[ "$(paste -sd "|" "$share/out")" = "$1" ]
}

build_plant 6.1 && build_plant debug || exit 1
echo 1..19

tallies "2 0 1" 0 1..2 "# 1..2" "# ok 1 a" "# ok 2 b # SKIP" "ok 1 x" "ok 2 y"
result "subtests are counted in place of their test"
tallies "0 1 0|case: a, in x" 0 1..1 "# 1..1" "# not ok 1 a" "ok 1 x"
result "a failed subtest counts though its test exits with 0"
tallies "1 1 0|plan: 1 of 2 cases ran, in x" 0 1..1 "# 1..2" "# ok 1 a" "ok 1 x"
result "a test that stops short of its plan fails"
tallies "1 1 0|plan: 1 of 2 tests ran" 0 1..2 "ok 1 x"
result "a run that stops short of its plan fails"
tallies "1 1 0|status: 1, though no test failed" 1 1..1 "ok 1 x"
result "a failed run counts though its tests passed"
tallies "1 1 0|leak: 2 objects" 1 1..1 "ok 1 x" "vm: failed on leak: 2 objects"
result "a guest's verdict is named though its tests passed"
tallies "0 1 0|test: x, whose guest failed on taint: 512" 1 1..1 "# vm: failed on taint: 512" \
	"not ok 1 x"
result "so is the verdict on a test's own guest"

# Any command can stand for a case, and this one fails.
STACKPROF_CASES=false make -s check PART=x86_64-6.1 T=control SHARDS= >"$share/out" 2>"$share/err"
kept=$(sed -n 's|^ *LOGS *\(build/logs/quick-[^,]*\),.*|\1|p' "$share/out")
grep -q '^ *FAILED *x86_64-6.1: case: false, in control_test.sh$' "$share/out" &&
	grep -q 'Linux version' "$kept"/x86_64-6.1/guest-*/dmesg && rm -r "$kept"
result "a failed check names the case, and keeps its logs"

text='$(shell false) $( $$ # \n "a  b" & `c`'
vm RUN="printf '%s\n' '$text'
	echo written >/share/file; echo aside >/dev/stderr; sleep 1000 &" &&
	[ "$(cat "$share/out")" = "$text" ] && grep -qx aside "$share/err" &&
	grep -qx written "$share/file"
result "the command arrives as typed, and only its output comes back"
vm RUN='! grep stackprof /proc/modules && modprobe stackprof && stackprof --version'
result "the module is installed but not loaded, and the tools are on PATH"
fails_with "Error 3" RUN='exit 3'
result "the command's failure is the run's"
fails_with "on kernel-log: " RUN='insmod 6.1/plant.ko fault=warning'
result "a warning fails the run"
fails_with "on taint: " RUN='dmesg -n 1; insmod 6.1/plant.ko fault=warning; dmesg -C'
result "a warning that is wiped from the log fails the run"
fails_with "on time-out: " TIMEOUT=3 RUN='sleep 1000'
result "a time-out fails the run"
fails_with "on no-verdict: " RUN='/run/vm/busybox poweroff -f'
result "a missing verdict fails the run"
fails_with "is not a folder" SHARE="$share/none" RUN=true
result "a bad setting is refused"

vm KERNEL=debug CPUS=1 MEMORY=1G RUN='insmod debug/plant.ko'
result "the debug kernel passes a sound module"
fails_with "on leak: " KERNEL=debug CPUS=1 MEMORY=1G RUN='insmod debug/plant.ko fault=leak'
result "a leak fails the run"
fails_with "BUG: KASAN" KERNEL=debug CPUS=1 MEMORY=1G \
	RUN='insmod debug/plant.ko fault=overrun; /run/vm/busybox poweroff -f'
result "an overrun fails the run"

exit $failed
