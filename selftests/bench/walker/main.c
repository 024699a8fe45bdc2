// SPDX-License-Identifier: GPL-2.0
/*
 * walker-bench NAME COMMAND...: captures stacks of the first process named NAME that
 * COMMAND starts, and prints what each unwinder takes for a frame of them.
 */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <time.h>

#include "selftests/bench/walker/peers.h"
#include "tools/base/base.h"

#define NR_CAPTURES	1000
#define START_USEC	50000
#define PAUSE_USEC	300
#define MIN_ROUNDS	15
#define MIN_NSEC	5e8

typedef void walker(struct tracee *capture, struct stack *stack);

static struct tracee *captures[NR_CAPTURES];

static bool is_named(pid_t pid, const char *name)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/comm", pid);
	g_autofree char *comm = NULL;

	return g_file_get_contents(path, &comm, NULL, NULL) && !strcmp(g_strchomp(comm), name);
}

static pid_t run_until(const char *name, char **argv)
{
	pid_t pid = tracee_spawn(argv, PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
				       PTRACE_O_TRACEEXEC);
	int status;

	do {
		ptrace(PTRACE_CONT, pid, NULL, NULL);
		pid = waitpid(-1, &status, __WALL);
		if (pid < 0)
			errx(1, "%s never ran", name);
	} while (status >> 16 != PTRACE_EVENT_EXEC || !is_named(pid, name));
	return pid;
}

static void capture_all(pid_t pid)
{
	struct tracee *tracee = tracee_new(pid);
	int status, i;

	for (i = 0; i < NR_CAPTURES; i++) {
		ptrace(PTRACE_CONT, pid, NULL, NULL);
		g_usleep(i ? PAUSE_USEC : START_USEC);
		tracee_forget_maps(tracee);
		if (kill(pid, SIGSTOP) || waitpid(pid, &status, 0) < 0 || !tracee_refresh(tracee))
			errx(1, "the workload ended early");
		captures[i] = g_memdup2(tracee,
					offsetof(struct tracee, stack) + tracee->stack_size);
	}
	for (i = 0; i < NR_CAPTURES; i++)
		captures[i]->maps = tracee->maps;
}

static void walk_by_table(struct tracee *capture, struct stack *stack)
{
	tracee_walk(capture, WALK_CACHED, stack);
}

static void walk_uncached(struct tracee *capture, struct stack *stack)
{
	tracee_walk(capture, WALK_UNCACHED, stack);
}

static int count_agreeing(walker *peer)
{
	static struct stack ours, theirs;
	int agreeing = 0, i;
	u32 depth;

	for (i = 0; i < NR_CAPTURES; i++) {
		walk_by_table(captures[i], &ours);
		peer(captures[i], &theirs);
		for (depth = 0; depth < MIN(ours.nr_frames, theirs.nr_frames); depth++)
			if (stackprof_frame_address(ours.frames[depth]) !=
			    tracee_frame(captures[i], theirs.frames[depth]))
				break;
		agreeing += depth == ours.nr_frames && depth == theirs.nr_frames;
	}
	return agreeing;
}

static double cpu_nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * NSEC_PER_SEC + (double)now.tv_nsec;
}

/* The best round, so that every cache is warm. */
static double time_a_frame(walker *walk, u32 *nr_frames)
{
	static struct stack stack;
	const double start = cpu_nanoseconds();
	double best = G_MAXDOUBLE;
	int round, i;

	for (round = 0; round < MIN_ROUNDS || cpu_nanoseconds() - start < MIN_NSEC; round++) {
		double taken = cpu_nanoseconds();

		*nr_frames = 0;
		for (i = 0; i < NR_CAPTURES; i++) {
			walk(captures[i], &stack);
			*nr_frames += stack.nr_frames;
		}
		taken = cpu_nanoseconds() - taken;
		best = MIN(best, taken / *nr_frames);
	}
	return best;
}

static void report(const char *name, walker *walk, double ours, bool is_peer)
{
	u32 nr_frames;
	const double taken = time_a_frame(walk, &nr_frames);

	printf("  %-26s%8.1f ns a frame %7.1f times", name, taken, taken / ours);
	if (is_peer)
		printf("   %d stacks agree", count_agreeing(walk));
	putchar('\n');
}

int main(int argc, char **argv)
{
	u32 nr_frames;
	double ours;
	pid_t pid;

	if (argc < 3)
		errx(2, "usage: walker-bench NAME COMMAND...");
	pid = run_until(argv[1], argv + 2);
	capture_all(pid);
	peers_start(pid);

	ours = time_a_frame(walk_by_table, &nr_frames);
	printf("%s: %d stacks, %u frames\n", argv[1], NR_CAPTURES, nr_frames);
	printf("  %-26s%8.1f ns a frame\n", "stackprof", ours);
	report("without its rule cache", walk_uncached, ours, false);
	report("libunwind, with its cache", walk_by_libunwind, ours, true);
	report("libdw", walk_by_libdw, ours, true);
	return 0;
}
