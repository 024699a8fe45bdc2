#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Go programs: goroutines are whole, stack switches are cut, and nothing is guessed.
# shellcheck disable=SC2317
set -u
# shellcheck source=selftests/unit/unwind/lib.sh
. "$(dirname "$0")/unwind/lib.sh"
need_oracle

export GOCACHE=$work/go-cache GOPATH=$work/go GOMAXPROCS=2 GOFLAGS=-buildvcs=false

# stacks PROGRAM UNSTRIPPED: each distinct stack, root first, by name.
stacks()
{
	"$STACKPROF_BIN/snapshot" 150 "./$1" >addresses || return
	nm -n "$2" | /usr/bin/python3 -c '
import bisect, sys
symbols = [line.split(None, 2) for line in sys.stdin if line[0] != " "]
starts = [int(symbol[0], 16) for symbol in symbols]
def name(word):
	path, _, address = word.partition("+")
	if not path.endswith(sys.argv[1]):
		return path
	return symbols[bisect.bisect(starts, int(address, 16)) - 1][2].strip().replace(".abi0", "")
for line in open("addresses"):
	print(*map(name, line.split()))' "/$1" | sort -u
}

# Prints whatever is amiss.
faults()
{
	local roots='goexit|mstart|rt0_go'
	local switches='mcall|morestack|systemstack|asmcgocall|gogo|asyncPreempt|nanotime1|clone'
	# These align the stack for C, which the linker marks as it does a switch.
	switches+='|callCgo(Mmap|Munmap|Sigaction)'

	stacks "$@" >named || return
	grep -qx 'root runtime.goexit main.outer main.middle main.inner' named || echo "no known chain"
	grep -q '^root runtime.mstart .*runtime.sysmon' named || echo "no thread with its root"
	grep -E 'main\.(middle|inner)' named | grep -v '^root runtime.goexit main.outer main.middle'
	grep -F '?' named
	grep 'runtime\.' named | grep -Ev "^(root runtime\.($roots)|cut (runtime\.)?($switches))( |$)"
	return 0
}

go build -o spin "$PROGRAMS/spin.go" || exit
is "Go" "" faults spin spin
strip spin -o stripped
is "Go, stripped" "" faults stripped spin
drop_sections stripped
is "Go, without section headers" "" faults stripped spin
[ -n "${STACKPROF_SLOW:-}" ] || finish

go build -buildmode=pie -o pie "$PROGRAMS/spin.go" || exit
is "Go, position-independent" "" faults pie pie
go build -buildmode=pie -ldflags='-linkmode=external' -o cgo "$PROGRAMS/spin.go" || exit
is "Go, position-independent, with the C library" "" faults cgo cgo
GOARCH=386 go build -o spin-32 "$PROGRAMS/spin.go" || exit
is "Go, 32-bit" "" faults spin-32 spin-32
finish
