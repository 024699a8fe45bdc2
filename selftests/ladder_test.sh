#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The user walk's fallbacks, each method by itself, and pointers that lead nowhere.
# tier: module
# guests: x86_64-*
# shellcheck source=selftests/scenes.sh
. "$(dirname "$0")/scenes.sh"

WILD='misaligned unmapped kernel device'
JIT_FRAME='[^;?]*_\[j\]'

handmade() {
	load_test_module mock_memory
	scenes="asm-fp asm-bare jit-fp jit-bare fp-cyclic both-cyclic"
	for kind in $WILD; do
		scenes="$scenes sp-$kind fp-$kind both-$kind"
	done
	# shellcheck disable=SC2016
	record_scenes -- sh -ec '$0 40 $1; $0 300 steps' "$PROGRAMS/handmade" "$scenes"
}

# stays NAME STACK: the scene's samples in stay() are exactly this.
stays() {
	expect_stacks "^$1;.*stay\$" "^$1;$2;stay\$"
}

# forced METHOD PROGRAM SCENE...
forced() {
	set_setting user_unwinder "$1"
	program=$2
	shift 2
	record_scenes -- "$PROGRAMS/$program" 40 "$@"
}

each_step_of_a_prologue() {
	shared handmade
	scene steps 'steps(;stepwise)?'
	seen steps stepwise
}

# Only the frame that the fallback found is a guess: tables take over above it.
chain_then_tables() {
	shared handmade
	stays asm-fp "$TO_MAIN;assembly;\? caller;chained"
	stays jit-fp "$TO_MAIN;jit;\? caller;$JIT_FRAME"
}

scan_then_tables() {
	shared handmade
	stays asm-bare "$TO_MAIN;assembly;\? caller;unchained"
	stays jit-bare "$TO_MAIN;jit;\? caller;$JIT_FRAME"
	stackprof report --format=stats >stats
	grep -Ev "$CUT|^[^;]*;[^;]*_\[k\]" both >rooted
	expect "guessed samples" "$(value guessed)" -eq "$(count ';\? ' rooted)"
}

# Before it loads the pointer, each function has its true callers.
wild_pointers() {
	shared handmade
	for kind in $WILD; do
		for register in sp fp both; do
			expect_stacks "^$register-$kind;.*bad_$register\$" \
				"^[^;]*;($CUT|$TO_MAIN;(\? )?$register);bad_$register\$"
			seen "$register-$kind" "$CUT;bad_$register"
		done
	done
	expect "stacks from the device's memory" "$(count 'bait;.*bad_')" -eq 0
}

cyclic_frames() {
	shared handmade
	for register in fp both; do
		expect_stacks "^$register-cyclic;.*bad_$register\$" \
			"^[^;]*;($CUT(;(\? )?bad_$register)?|$TO_MAIN;(\? )?$register);bad_$register\$"
		seen "$register-cyclic" "$CUT;(\? )?bad_$register;bad_$register"
	done
}

forced_table() {
	forced table handmade asm-fp asm-bare steps
	stays asm-fp '\[cut:no-rule\];chained'
	stays asm-bare '\[cut:no-rule\];unchained'
	scene steps 'steps(;stepwise)?'
}

# The leaf keeps no frame, so its step skips one descend(), and has to be marked.
forced_chain() {
	forced chain shapes-fp deep-30
	stays deep-30 "$CUT;$ONE;main;deep;descend\*28;\? descend"
}

forced_scan_is_clipped() {
	forced scan shapes deep-50
	stays deep-50 '\[cut:depth\];\? descend\*20'
	set_setting scan_depth 5
	forced scan shapes deep-50
	stays deep-50 '\[cut:depth\];\? descend\*5'
}

no_spill() {
	# There the file of an absent page is never known, and fork() leaves code absent.
	! uname -v | grep -q PREEMPT_RT || export SCENES_LOCKED=1
	record_scenes --no-spill -- "$PROGRAMS/shapes" 60 leaves huge nested-outer
	stackprof report --format=stats >stats
	expect "spills" "$(value spilled)" -eq 0
	expect "marked samples from before the tables" $(($(value cut) + $(value guessed))) -gt 0
	# Only a spill can tell the file of an absent page while the mmap lock is taken.
	sed -i '/^[^;]*;\[cut:no-mapping\]/d' folded
	check_leaves leaves
	scene huge 'huge(;leaf)?'
	check_nested nested-outer
}

openssl_assembly() {
	need openssl
	record_scenes -- openssl speed -seconds 1 -bytes 16384 -mr sha512 rsa1024 >/dev/null 2>&1
	# It calls a test for AVX-512, of seven instructions and no CFI. That step is a guess.
	sed -Ei 's/;\? (BN_mod_exp_mont_consttime_x2;[^;]+)$/;\1/' folded
	expect_stacks '^openssl;.*(EVP_Digest|BN_mod_exp)' "^openssl;$ONE;__libc_start_main$ANY\$" 100
	expect_stacks '^openssl;' "^openssl;$ONE$ANY\$"
}

run_tests each_step_of_a_prologue chain_then_tables scan_then_tables wild_pointers cyclic_frames \
	forced_table forced_chain forced_scan_is_clipped no_spill \
	${STACKPROF_SLOW:+openssl_assembly}
