// SPDX-License-Identifier: GPL-2.0
/*
 * snapshot COUNT COMMAND...: stops every thread of a program COUNT times, and prints
 * each stack, root first. For runtimes that move stacks, which the oracle cannot follow.
 */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "selftests/oracle/tracee.h"

#define PAUSE_USEC	500

static void print_stack(struct tracee *tracee)
{
	static struct stack stack;
	u32 i;

	tracee_walk(tracee, WALK_CACHED, &stack);
	printf("%s", stack.end == STACKPROF_END_ROOT ? "root" : "cut");
	for (i = stack.nr_frames; i--;) {
		const unsigned int flags = stackprof_frame_flags(stack.frames[i]);
		const bool exact = flags & STACKPROF_FRAME_EXACT;
		g_autofree char *text = frame_text(stack.frames[i] - !exact);

		printf(" %s%s", flags & STACKPROF_FRAME_GUESS ? "? " : "", text);
	}
	putchar('\n');
}

static void sample(pid_t tid)
{
	struct tracee *tracee;
	long signal = 0;
	int status;

	if (ptrace(PTRACE_SEIZE, tid, NULL, PTRACE_O_EXITKILL))
		return;
	tracee = tracee_new(tid);
	if (!ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) && waitpid(tid, &status, __WALL) == tid &&
	    WIFSTOPPED(status) && tracee_refresh(tracee)) {
		print_stack(tracee);
		signal = status >> 16 ? 0 : WSTOPSIG(status);
	}
	ptrace(PTRACE_DETACH, tid, NULL, signal);
	tracee_free(tracee);
}

int main(int argc, char **argv)
{
	g_autofree char *threads = NULL;
	u64 left;
	pid_t pid;

	if (argc < 3)
		errx(2, "usage: snapshot COUNT COMMAND...");
	pid = tracee_spawn(argv + 2, 0);
	ptrace(PTRACE_DETACH, pid, NULL, NULL);
	threads = g_strdup_printf("/proc/%d/task", pid);

	for (left = g_ascii_strtoull(argv[1], NULL, 10); left; left--) {
		g_autoptr(GDir) dir = g_dir_open(threads, 0, NULL);
		const char *name;

		if (!dir)
			errx(1, "%s ended early", argv[2]);
		g_usleep(PAUSE_USEC);
		while ((name = g_dir_read_name(dir)))
			sample((pid_t)g_ascii_strtoull(name, NULL, 10));
	}
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
	return 0;
}
