# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh disable=SC2034
# For the tests whose programs play scenes; see programs/scene.h.

# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# The frames of Debian 12's libraries and compiler that differ between the ABIs.
use_abi() {
	SYSCALL='' COLD='' CLONING='libc.so.6*3' CLONE=libc.so.6 VDSO_CLOCK=__kernel_clock_gettime
	RETURN=__kernel_sigreturn RT_RETURN=__kernel_rt_sigreturn FIBER=libc.so.6
	case $1 in
	x86_64)
		LOADER=ld-linux-x86-64.so.2 COLD=.cold VDSO_CLOCK=__vdso_clock_gettime
		RETURN=libc.so.6 RT_RETURN=libc.so.6 ;;
	i386)
		SYSCALL=';__kernel_vsyscall' FIBER=makecontext ;;
	aarch64)
		LOADER=ld-linux-aarch64.so.1 CLONING='libc.so.6;clone' CLONE=clone
		RETURN=$RT_RETURN ;;
	s390x)
		LOADER=ld64.so.1 CLONING='libc.so.6;libc.so.6;clone' CLONE=clone ;;
	esac
}
use_abi "$(uname -m)"

# record_scenes ARGUMENT...: makes "folded", in which a kernel part is just its leaf.
# kernel_test.sh is about the rest of that.
record_scenes() {
	use_trigger
	stackprof record "$@"
	stackprof report --format folded -o both
	sed -E 's/(;[^;]*_\[k\])+/\1/' both >folded
}

# What holds for programs/shapes.c, however it is built. Each takes the scene's name.

check_leaves() {
	expect_exactly "$1" <<-END
		$MAIN;leaves;framed 2
		$MAIN;leaves;framed;frameless
	END
}

check_plt() {
	echo "$MAIN;plt;pthread_testcancel@plt" | expect_exactly "$1"
}

# check_nested SCENE INNER-TRAMPOLINE
check_nested() {
	outer="$MAIN;nested;interrupted;$RETURN;outer_handler"
	expect_exactly "$1" <<-END
		$outer
		$outer;kill$SYSCALL;$2;inner_handler;leaf
	END
}

# check_signal SCENE TRAMPOLINE
check_signal() {
	expect_exactly "$1" <<-END
		$MAIN;delivery;kill$SYSCALL;get_signal_[k]
		$MAIN;delivery;kill$SYSCALL;$2;brief_handler;signal_setup_done_[k]
		$MAIN;delivery;kill$SYSCALL;$2;set_current_blocked_[k]
	END
}

# The same for programs/flow.c.

check_realign() {
	echo "$MAIN;realign;realigned;leaf 52" | expect_exactly realign
}

# check_children SCENE FUNCTION FRAMES: FRAMES are the C library's, down to the system call.
check_children() {
	expect_exactly "$1" <<-END
		$MAIN;forks;$2;$3;kernel_clone_[k]
		$MAIN;forks;$2;$3;schedule_tail_[k]
		$MAIN;forks;$2;_exit$SYSCALL;do_exit_[k]
		exit_files_[k]
	END
}

# A new thread has no caller from the moment that the kernel makes it, and no stack once
# another thread may reuse that.
check_threads() {
	expect_exactly threads <<-END
		$MAIN;threads;run_thread;pthread_create;$CLONING;kernel_clone_[k]
		$CLONE;schedule_tail_[k]
	END
	expect_exactly threads-leaving <<-END
		libc.so.6;libc.so.6;leaving_thread
		do_futex_[k]
	END
}

check_fiber() {
	expect_exactly fiber <<-END
		$FIBER;fiber_entry;leaf
		$FIBER;fiber_entry;swapcontext
		$MAIN;fiber;leaf
	END
}
