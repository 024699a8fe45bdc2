#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A process that overwrites its runtime's structures spoils its own stacks, and nothing else.
# tier: full
# subsets: module
# guests: x86_64-debug x86_64-rt
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"
SUBJECTS=$PROGRAMS/runtimes
# shellcheck source=selftests/runtimes.sh
. "$HERE/runtimes.sh"

# scribbles MARK COMMAND...: the command loads the library that is its last argument.
scribbles() {
	mark=$1
	shift
	use_trigger
	profile -- "$@" "$SUBJECTS/libscribble.so"
	expect "samples" "$(count '^(intact|scribbled);')" -eq $((6 * 17))
	expect "intact stacks with the language's frames" "$(count "^intact;.*$mark")" -eq 6
	echo "$(count '^scribbled;\[cut:') of $(count '^scribbled;') are cut"
	expect "cut stacks" "$(count '^scribbled;\[cut:')" -gt 0
}

python() {
	use_python
	scribbles '_\[py\]' "$PYTHON" -S -c 'import _ctypes, os, sys
os.environ["SCRIBBLE_OPENER"] = os.path.basename(_ctypes.__file__)
def descend(depth): return sorted([depth - 1], key=descend) if depth else _ctypes.dlopen(sys.argv[1])
descend(10)'
}

java() {
	use_java
	scribbles 'Load.descend_\[java\]' "$JAVA" -Xbatch -cp "$SUBJECTS/classes" Load
}

node() {
	use_node
	export SCRIBBLE_IN_PLACE=1
	scribbles '_\[js\]' "$NODE" -e 'function descend(depth) {
	return depth ? descend(depth - 1) + 1 : process.dlopen({ exports: {} }, process.argv[1]);
}
descend(10)'
}

run_tests python java node
