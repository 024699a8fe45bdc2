# SPDX-License-Identifier: GPL-2.0
# usage: awk -v thread=NAME -f exactly.awk EXPECTED FOLDED
# Prints how a thread's folded stacks differ from those expected, and fails if they do.
#
# EXPECTED has a line for each stack, in any order: its frames without the thread's name, and
# its count if that is not 1. Code that has no name is written as its file alone. A whole run of
# three or more equal frames can be written as NAME*COUNT.

function abbreviate(stack,    frames, last, i, run, short)
{
	gsub(/\+0x[0-9a-f]+/, "", stack)
	last = split(stack, frames, ";")
	for (i = 1; i <= last; i += run) {
		for (run = 1; i + run <= last && frames[i + run] == frames[i]; run++)
			;
		run = run < 3 ? 1 : run
		short = short (i > 1 ? ";" : "") frames[i] (run > 1 ? "*" run : "")
	}
	return short
}

{
	samples = / [0-9]+$/ ? $NF : 1
	sub(/ [0-9]+$/, "")
}

NR == FNR {
	stack = abbreviate($0)
	all[stack]
	expected[stack] += samples
	next
}

index($0, thread ";") == 1 {
	stack = abbreviate(substr($0, length(thread) + 2))
	all[stack]
	found[stack] += samples
}

END {
	for (stack in all) {
		if (expected[stack] != found[stack]) {
			printf "expected %d, found %d: %.1000s\n", expected[stack], found[stack], stack
			differ = 1
		}
	}
	exit differ || !NR
}
