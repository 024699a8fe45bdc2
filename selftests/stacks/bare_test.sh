#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The scan and its clip, seen through procfs and tracefs alone.
# subsets: bare

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

SAMPLES=16

# scan PART COMMAND...: leaves that part of its samples in "stacks", as "FRAME, ...|END" lines.
scan() {
	part=$1
	shift
	use_trigger
	set_setting "${part}_unwinder" scan
	set_setting enable 1
	"$@" >printed
	set_setting enable 0
	sed -n "/ comm=${1##*/} /s/.* $part={\([^}][^}]*\)} \([^ ]*\).*/\1|\2/p" \
		"$INSTANCE/trace" >stacks
	expect samples "$(wc -l <stacks)" -eq $SAMPLES
}

scan_kernel() {
	use_trigger
	load_test_module known_chain
	# shellcheck disable=SC2016 # for the inner shell
	scan kernel sh -c 'for i in $(seq $1); do echo task >"$0"; done' \
		/sys/module/known_chain/parameters/run $SAMPLES
}

# expect_guesses PATTERN...: every stack shows these in order, with stale frames in between.
expect_guesses() {
	! grep ', [^?]' stacks || fail "those callers are not marked"
	awk -F '[,|] ?' -v chain="$*" '
		BEGIN { wanted = split(chain, want, " ") }
		{
			found = 0
			for (i = 2; i < NF && found < wanted; i++)
				found += $i ~ "^[?] " want[found + 1]
		}
		found < wanted { print "no " chain " in " $0; wrong = 1 }
		END { exit wrong }' stacks
}

# expect_clip DEPTH: every stack has that many guesses, and is cut for depth.
expect_clip() {
	awk -F '[,|] ?' -v depth="$1" '
		NF - 2 != depth || $NF != "cut:depth" { print; wrong = 1 }
		END { exit wrong }' stacks
}

kernel_chain_is_among_guesses() {
	# Room for stale words. The trace prints few more frames than this.
	set_setting scan_depth 32
	scan_kernel
	expect_guesses 'known_c[+]' 'known_b[+]' 'known_a[+]' 'known_run[+]' 'vfs_write[+]'
}

user_chain() {
	scan user "$PROGRAMS/links" "$1"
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
	scan user "$PROGRAMS/links" leaf
	expect_clip 2
}

run_tests kernel_chain_is_among_guesses leaf_chain_is_among_guesses \
	stale_link_chain_is_among_guesses kernel_clip_holds user_clip_holds
