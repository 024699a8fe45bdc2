# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# For the tests whose programs play scenes; see programs/scene.h.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# One frame that is neither a guess nor a cut, and any number of them.
ONE='([^;?[]|\[vdso\])[^;]*'
ANY="(;$ONE)*"
export CUT='\[cut:[a-z-]+\]'
# A function of ld.so, which has a name only with its debug file.
LOADER='(_dl_|ld-linux|ld64)[^;]*'
# The kernel's side of a signal.
DELIVERY='(do_signal|do_notify_resume)[^;]*'
# Where the kernel replaces a page.
REPLACING='do_wp_page|wp_page_copy|split_huge_pmd'
# Between two fibers. A 32-bit program makes the switch's system call through the vDSO.
export IN_SWITCH="$CUT(;[^;?]*(swap|set)context){1,2}(;__kernel_vsyscall)?"
# The frames from a new thread's root to its function.
export TO_THREAD="$ONE;$ONE"

# Writes a run of equal frames as NAME*COUNT, from three on.
collapse() {
	awk '{
		count = $NF
		sub(/ [0-9]+$/, "")
		last = split($0, frames, ";")
		for (i = 1; i <= last; i += run) {
			for (run = 1; frames[i + run] == frames[i] && i > 1; run++)
				;
			run = run < 3 ? 1 : run
			printf "%s%s%s", (i > 1 ? ";" : ""), frames[i], (run > 1 ? "*" run : "")
		}
		print "", count
	}'
}

# record_scenes ARGUMENT...: makes "both" with the folded stacks, and "folded" with
# their user parts. That leaves out the samples that have none, and two kinds of cut:
# while the kernel replaces a page of the stack, or is halfway through the registers.
record_scenes() {
	stackprof record "$@"
	stackprof report --format folded -o folded
	collapse <folded >both
	sed -E -e "/^[^;]*;\[cut:unreadable\];.*($REPLACING)_/d" \
		-e "/^storm[^;]*;$CUT;.*(sigreturn|$DELIVERY)_\[k\]/d" \
		-e 's/;(\[cut:[a-z-]+\];)?[^;]*_\[k\].* / /' -e '/;/!d' both >folded
}

# shared FUNCTION: what it records serves every case that asks for it.
shared() {
	if [ ! -d "$WORK/$1" ]; then
		mkdir "$WORK/$1"
		cd "$WORK/$1" && "$1"
	fi
	cd "$WORK/$1" || exit
}

# scene NAME FRAMES [OTHER]: each sample of the scene has FRAMES under main, or is
# OTHER from its root. Before the scene, it is in the call that named it.
scene() {
	expect_stacks "^$1;" "^$1;($TO_MAIN(;[_a-zA-Z]*prctl$ANY|;($2))?${3:+|$3})\$"
}

# seen NAME FRAMES [FILE]: some sample of the scene ends in these.
seen() {
	[ "$(count "^$1;(.*;)?($2)\$" "${3:-folded}")" -gt 0 ] || fail "no sample of $1 ends in $2"
}

# What holds for programs/shapes.c, however it is built. Each takes the scene's name.

check_leaves() {
	scene "$1" 'leaves(;framed(;frameless)?)?'
	seen "$1" 'framed'
	seen "$1" 'frameless'
}

check_nested() {
	handlers="interrupted(;$ONE(;outer_handler$ANY)?)?"
	scene "$1" "nested(;$handlers|;(handle|start_timer)$ANY)?"
	expect_stacks "^$1;.*;stay\$" \
		";main;nested;interrupted;$ONE;outer_handler(;$ONE){1,4};$ONE;inner_handler;stay\$"
}

check_storm() {
	sending="send_signals(;$ONE(;$ONE(;$ONE(;brief_handler)?)?)?|;$LOADER$ANY)?"
	scene "$1" "storm(;$sending|;(handle|[^;]*getpid[^;]*|$LOADER)$ANY)?"
	seen "$1" 'send_signals;.*sigreturn_\[k\].*' both
	seen "$1" "send_signals;.*${DELIVERY}_\[k\].*" both
	expect "cuts in a hundred" $(($(count "^$1;$CUT" both) * 100)) -le $(($(count "^$1;" both) * 3))
}

# The same for programs/flow.c.

check_noreturn() {
	scene "$1" 'last_call(;never_returns(;leaf)?)?'
}

check_realign() {
	scene "$1" 'realign(;realigned(;leaf)?)?'
}

check_children() {
	scene "$1" "$1$ANY"
	seen "$1" '[^;]*[fF]ork;.*kernel_clone_\[k\].*' both
	seen "$1" "$1;[^;]*_exit$ANY"
}

# A new thread has no caller, from the moment that the kernel makes it.
check_threads() {
	scene "$1" "threads$ANY" "[^;?]*(clone|thread_start|libc)[^;]*$ANY"
	expect_stacks "^$1;.*(brief_thread|start_thread)" "^$1;$TO_THREAD$ANY\$" 0
	expect "stacks read after they were released" \
		"$(count "^$1;[^;]*[^]];.*;mm_release_\[k\]" both)" -eq 0
	seen "$1" 'main;threads;.*kernel_clone_\[k\].*' both
}

check_fiber() {
	scene "$1" "fiber$ANY" "$ONE(;fiber_entry(;leaf)?)?|$IN_SWITCH"
	seen "$1" 'fiber_entry;leaf'
}
