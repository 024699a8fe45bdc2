#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The scan and its clip, seen through procfs and tracefs alone.
# tier: bare

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

ENOUGH=20

# scan PART COMMAND...: leaves that part of its samples in "stacks", as "FRAME, ...|END" lines.
scan() {
	part=$1
	shift
	set_setting "${part}_unwinder" scan
	set_setting frequency 250
	set_setting enable 1
	"$@" >printed 2>&1
	set_setting enable 0
	# In a system call the program is off its known chain, of which stale words remain.
	[ "$part" = user ] && mode='.* kernel={} ' || mode=
	sed -n "/ comm=${1##*/} $mode/s/.* $part={\([^}][^}]*\)} \([^ ]*\).*/\1|\2/p" \
		"$INSTANCE/trace" >stacks
}

scan_kernel() {
	load_test_module known_chain
	# shellcheck disable=SC2016 # for the inner shell
	scan kernel sh -c 'for i in $(seq 40); do echo task >"$0"; done' \
		/sys/module/known_chain/parameters/run
}

# expect_guesses PATTERN...: nine in ten stacks that show the first show the rest after it.
expect_guesses() {
	! grep ', [^?]' stacks || fail "those callers are not marked"
	awk -F '[,|] ?' -v chain="$*" -v enough="$ENOUGH" '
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
		}' stacks
}

# expect_clip DEPTH: no stack has more guesses, and those that are cut for depth have as many.
expect_clip() {
	awk -F '[,|] ?' -v depth="$1" -v enough="$ENOUGH" '
		NF - 2 > depth || ($NF == "cut:depth" && NF - 2 != depth) { print; wrong = 1 }
		{ cut += $NF == "cut:depth" }
		END { print cut " stacks are cut"; exit wrong || cut < enough }' stacks
}

kernel_chain_is_among_guesses() {
	# Its softirqs often lie on top of the chain. The trace prints few more frames than this.
	! on_debug_kernel || set_setting scan_depth 32
	scan_kernel
	expect_guesses 'known_c[+]' 'known_b[+]' 'known_a[+]' 'known_run[+]' 'vfs_write[+]'
}

user_chain() {
	scan user "$PROGRAMS/links" "$1" 600
	# shellcheck disable=SC2046 # a list of words
	expect_guesses $(sed 's/0x[0-9a-f]*/#[0-9]+[+]&$/g' printed)
}

leaf_chain_is_among_guesses() {
	user_chain leaf
}

stale_link_chain_is_among_guesses() {
	user_chain stale
}

kernel_clip_holds() {
	set_setting scan_depth 2
	scan_kernel
	expect_clip 2
}

user_clip_holds() {
	set_setting scan_depth 2
	scan user "$PROGRAMS/links" leaf 600
	expect_clip 2
}

run_tests kernel_chain_is_among_guesses leaf_chain_is_among_guesses \
	stale_link_chain_is_among_guesses kernel_clip_holds user_clip_holds
