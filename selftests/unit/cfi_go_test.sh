#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Go programs of each version and kind: names and rows are right, goroutines are whole,
# stack switches are cut, and nothing is guessed.
# shellcheck disable=SC2317
set -u
# shellcheck source=selftests/unit/unwind/lib.sh
. "$(dirname "$0")/unwind/lib.sh"
need_oracle

export GOMAXPROCS=2

# stacks FILE ORIGINAL [PROGRAM]: each distinct stack, root first, by name.
stacks()
{
	"$STACKPROF_BIN/snapshot" 150 "./${3:-$1}" >addresses || return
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
	switches+='|cgocallback|walltime|vgetrandom1'
	# These align the stack for C, which the linker marks as it does a switch.
	switches+='|callCgo(Mmap|Munmap|Sigaction)|_rt0_amd64_lib'

	stacks "$@" >named || return
	# Go's own linker drops the CFI of C code, whose callers are therefore guessed.
	[[ $kind != cgo-internal* ]] || sed -Ei '/ (x_cgo_|_cgo_|crosscall|threadentry)/d' named
	grep -qx 'root runtime.goexit main.outer main.middle main.inner' named || echo "no known chain"
	grep -q '^root runtime.mstart .*runtime.sysmon' named || echo "no thread with its root"
	grep -E 'main\.(middle|inner)' named | grep -v '^root runtime.goexit main.outer main.middle'
	grep -F '?' named
	grep 'runtime\.' named | grep -Ev "^(root runtime\.($roots)|cut (runtime\.)?($switches))( |$)"
	return 0
}

# names FILE ORIGINAL
names()
{
	/usr/bin/python3 "$SOURCES/go_names.py" "$STACKPROF_BIN/names-probe" "$@"
}

# rows FILE ORIGINAL: "right" if all agree and few are roots or dead ends; "none" if it has none.
rows()
{
	"$STACKPROF_BIN/cfi-compare" "$1" go "$2" >report || return
	if [ "$(count rows)" -lt 1000 ]; then
		paste -sd ' ' report
	elif [ "$(count differences)" -eq 0 ] && [ $(($(count replaced) * 20)) -lt "$(count rows)" ]; then
		echo right
	elif [ "$(count differences)" -eq $(($(count rows) * 2)) ]; then
		echo none
	else
		paste -sd ' ' report
	fi
}

# build KIND [ARGUMENT...]: makes "full" with $go, and from it "bare", with no symbols or sections.
build()
{
	local cgo=0 arch=amd64 strip=strip files=("$PROGRAMS/spin.go") options=()

	kind=$1
	case $kind in
	plain) ;;
	pie) options=(-buildmode=pie) ;;
	cgo-internal) cgo=1 options=(-ldflags=-linkmode=internal) ;;
	cgo-internal-pie) cgo=1 options=(-buildmode=pie -ldflags=-linkmode=internal) ;;
	cgo) cgo=1 options=(-ldflags=-linkmode=external) ;;
	cgo-pie) cgo=1 options=(-buildmode=pie -ldflags=-linkmode=external) ;;
	# lld leaves 0 where a relocation will put a pointer.
	cgo-pie-lld) cgo=1 options=(-buildmode=pie -ldflags=-extldflags=-fuse-ld=lld) ;;
	c-shared | plugin) cgo=1 options=("-buildmode=$1") ;;
	386) arch=386 ;;
	arm64) arch=arm64 strip=aarch64-linux-gnu-strip ;;
	arm64-pie) arch=arm64 strip=aarch64-linux-gnu-strip options=(-buildmode=pie) ;;
	s390x) arch=s390x strip=s390x-linux-gnu-strip ;;
	esac
	[ $cgo = 0 ] || files+=("$PROGRAMS/spin_cgo.go")

	rm -f full bare
	CGO_ENABLED=$cgo GOARCH=$arch "$go" build -o full "${options[@]}" "${@:2}" "${files[@]}" &&
		"$strip" full -o bare && drop_sections bare || exit
}

# check_file DESCRIPTION FILE [VERDICT]
check_file()
{
	is "$1: names" "${3:-right}" names "$2" full
	is "$1: rows" "${3:-right}" rows "$2" full
}

# check KIND...
check()
{
	while [ $# -gt 0 ]; do
		build "$1"
		shift
		check_file "Go $version, $kind" bare
		case $kind in
		arm64* | s390x | plugin) ;;
		c-shared)
			echo 'void spin(void); int main(void) { spin(); }' | gcc -x c - -x none ./full -o host
			mv full original && cp bare full || exit
			is "Go $version, $kind: stacks" "" faults full original host ;;
		*) is "Go $version, $kind: stacks" "" faults bare full ;;
		esac
	done
}

# The ways of stripping that leave more than "bare" has.
check_stripping()
{
	build plain -ldflags='-s -w'
	mv full linked
	build plain
	strip full -o stripped
	is "Go $version, unstripped: stacks" "" faults full full
	check_file "Go $version, strip" stripped
	is "Go $version, strip: stacks" "" faults stripped full
	check_file "Go $version, -s -w" linked
	is "Go $version, -s -w: stacks" "" faults linked full
}

# use VERSION: sets $go. Fails, after reporting a skip, if this machine cannot fetch it.
use()
{
	version=$1
	go=$("$SOURCES/../../vm/fetch-go" "$1") && return
	[ $? = 4 ] || exit 1
	echo "ok $((++number)) Go $1 # SKIP fetching it takes micromamba"
	return 1
}

# poke FILE SYMBOL INDEX EXPRESSION: changes a 64-bit word at a symbol of "full", and prints
# its former value, which the expression knows as "old".
poke()
{
	/usr/bin/python3 - "$1" "$(at full "$2" $(($3 * 8)))" "$4" <<-'END' || exit
		import struct, sys
		address = int(sys.argv[2], 16)
		with open(sys.argv[1], "r+b") as file:
		    data = file.read()
		    first, count = struct.unpack_from("<Q16xH", data, 32)
		    for index in range(count):
		        kind, offset, start, size = struct.unpack_from("<I4xQQ8xQ", data, first + 56 * index)
		        if kind == 1 and start <= address < start + size:
		            file.seek(place := address - start + offset)
		    old, = struct.unpack_from("<Q", data, place)
		    file.write(struct.pack("<Q", eval(sys.argv[3])))
		print(old)
	END
}

# refused DESCRIPTION SYMBOL INDEX EXPRESSION
refused()
{
	cp zeroed damaged
	poke damaged "${@:2}" >/dev/null
	check_file "$1" damaged none
}

use 1.19
check_stripping
check plain cgo

# As Go 1.26 leaves the header. With C code first, the start of .text is not the answer.
# The runtime of 1.19 checks the word, so these files can be read but not run.
strip full -o zeroed
poke zeroed runtime.pclntab 3 0 >/dev/null
check_file "no text start in the header" zeroed
drop_sections zeroed
check_file "no text start in the header, and no sections" zeroed

refused "a header with another text start" runtime.pclntab 3 0x400000
refused "a header with another count" runtime.pclntab 1 'old - 1'
refused "a header of an unknown version" runtime.pclntab 0 'old + 2'
refused "module data with another text start" runtime.firstmoduledata 22 'old + 32'
refused "module data with another last pc" runtime.firstmoduledata 21 'old + 32'
refused "module data for another table" runtime.firstmoduledata 0 'old - 8'
list=$(poke zeroed runtime.pclntab 8 old) || exit
refused "a function with two starts" runtime.pclntab $((list / 8 + 100)) 'old + 1'
refused "a record outside the table" runtime.pclntab $((list / 8 + 100)) 'old | 0x7fff << 48'

# The table of the embedded program comes first in the file.
build plain
mv bare payload
cat >carrier.go <<'END'
package main

import _ "embed"

//go:embed payload
var payload string

func main() { println(payload) }
END
CGO_ENABLED=0 "$go" build -o full carrier.go && strip full -o bare && drop_sections bare || exit
check_file "a program that embeds another" bare
[ -n "${STACKPROF_SLOW:-}" ] || finish

check pie cgo-pie 386 arm64 s390x
use 1.18 && check plain pie cgo cgo-pie-lld
use 1.20 && check plain pie cgo cgo-pie-lld
use 1.24 && check plain pie cgo-internal cgo-pie-lld c-shared plugin
use 1.26 && check_stripping && check plain pie cgo-internal cgo-internal-pie cgo cgo-pie \
	cgo-pie-lld c-shared plugin 386 arm64 arm64-pie s390x
use 1.27 && check plain pie cgo-internal cgo cgo-pie-lld
finish
