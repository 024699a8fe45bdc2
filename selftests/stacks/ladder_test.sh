#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The user walk's fallbacks, each method by itself, and pointers that lead nowhere.
# subsets: module
# guests: x86_64-*
# shellcheck source=selftests/scenes.sh
. "$(dirname "$0")/scenes.sh"

WILD='misaligned unmapped kernel device'

handmade() {
	load_test_module mock_memory
	scenes="steps asm-fp asm-bare jit-fp jit-bare fp-cyclic both-cyclic"
	for kind in $WILD; do
		scenes="$scenes sp-$kind fp-$kind both-$kind"
	done
	# shellcheck disable=SC2086 # a list of words
	record_scenes -- "$PROGRAMS/handmade" $scenes
}

# is SCENE STACK: that is its one sample.
is() {
	echo "$2" | expect_exactly "$1"
}

# forced METHOD PROGRAM SCENE...
forced() {
	set_setting user_unwinder "$1"
	program=$2
	shift 2
	record_scenes -- "$PROGRAMS/$program" "$@"
}

each_step_of_a_prologue() {
	shared handmade
	is steps "$MAIN;steps;stepwise 9"
}

# Only the frame that the fallback found is a guess: tables take over above it.
chain_then_tables() {
	shared handmade
	is asm-fp "$MAIN;assembly;? caller;chained;leaf"
	is jit-fp "$MAIN;jit;? caller;[jit]_[j];leaf"
}

# What a scan finds may have returned, and then so have the callers above it.
scan_then_tables() {
	shared handmade
	guessed=$(echo "$MAIN" | sed 's/[^;]*/? &/g')
	is asm-bare "$guessed;? assembly;? caller;unchained;leaf"
	is jit-bare "$guessed;? jit;? caller;[jit]_[j];leaf"
	stackprof report --format=stats >stats
	grep -Ev "$CUT" folded >rooted
	expect "guessed samples" "$(value guessed)" -eq "$(count ';\? ' rooted)"
}

# A walk that read the device's memory would show bait().
wild_pointers() {
	shared handmade
	for register in sp fp; do
		is $register-misaligned "[cut:bad-frame];bad_$register"
		for kind in unmapped kernel device; do
			is $register-$kind "[cut:unreadable];bad_$register"
		done
	done
	for kind in $WILD; do
		is "both-$kind" '[cut:no-rule];bad_both'
	done
}

cyclic_frames() {
	shared handmade
	is fp-cyclic '[cut:bad-frame];bad_fp;bad_fp'
	is both-cyclic '[cut:no-rule];? bad_both;bad_both'
}

forced_table() {
	forced table handmade asm-fp asm-bare asm-realigned steps
	is asm-realigned "$MAIN;assembly;caller;realigned;leaf"
	is asm-fp '[cut:no-rule];chained;leaf'
	is asm-bare '[cut:no-rule];unchained;leaf'
	is steps "$MAIN;steps;stepwise 9"
}

# The leaf keeps no frame, so its step skips one descend(), and has to be marked.
forced_chain() {
	forced chain shapes-fp deep-30
	is deep-30 '[cut:bad-frame];libc.so.6;main;deep;descend*28;? descend;leaf'
}

forced_scan_is_clipped() {
	forced scan shapes deep-50
	is deep-50 '[cut:depth];? descend*20;leaf'
	set_setting scan_depth 5
	forced scan shapes deep-50
	is deep-50 '[cut:depth];? descend*5;leaf'
}

# The pages are locked, since without a spill PREEMPT_RT never learns the file of an absent one.
no_spill() {
	# shellcheck disable=SC2016
	record_scenes --no-spill -- sh -c 'exec $PROGRAMS/shapes -l leaves huge nested-outer'
	stackprof report --format=stats >stats
	expect "spills" "$(value spilled)" -eq 0
	expect "marked samples from before the tables" $(($(value cut) + $(value guessed))) -gt 0
	check_leaves leaves
	is huge "$MAIN;huge;leaf"
	check_nested nested-outer "$RT_RETURN"
}

run_tests each_step_of_a_prologue chain_then_tables scan_then_tables wild_pointers cyclic_frames \
	forced_table forced_chain forced_scan_is_clipped no_spill
