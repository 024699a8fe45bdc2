// SPDX-License-Identifier: GPL-2.0
/* One short visit to each awkward kind of frame. With an argument, it stops itself first. */
#include <alloca.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#define KEEP		__attribute__((noinline))
#define ARRAY_SIZE(a)	(sizeof(a) / sizeof((a)[0]))
#define STACK_BYTES	65536

/* Makes the compiler keep @pointer's target, and the frame that holds it. */
static inline void use(const void *pointer)
{
	__asm__ __volatile__("" : : "r"(pointer) : "memory");
}

static KEEP int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static void callbacks(void)
{
	int values[] = { 5, 3, 9, 1, 7, 2 };

	qsort(values, ARRAY_SIZE(values), sizeof(int), compare);
	use(values);
}

static KEEP void realigned(size_t size)
{
	char aligned[128] __attribute__((aligned(128)));
	char *dynamic = alloca(size);

	use(aligned);
	use(dynamic);
	if (size > 16)
		realigned(size / 2);
	use(dynamic);
}

static void frames(void)
{
	char large[200000];

	use(large);
	realigned(100);
	use(large);
}

static void numbers(void)
{
	char text[400];

	snprintf(text, sizeof(text), "%.2f", strtod("1e70", NULL));
	use(text);
}

static void clocks(void)
{
	struct timespec now;

	/* A fine clock is read again if it ticks meanwhile, which under stepping it does. */
	clock_getres(CLOCK_MONOTONIC, &now);
	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
}

static void inner_handler(int number, siginfo_t *info, void *context)
{
	callbacks();
}

static void outer_handler(int number)
{
	raise(SIGUSR2);
	use(&number);
}

static void signals(void)
{
	static char memory[STACK_BYTES];
	const stack_t alternate = { .ss_sp = memory, .ss_size = sizeof(memory) };
	struct sigaction inner = { .sa_sigaction = inner_handler, .sa_flags = SA_SIGINFO };

	signal(SIGUSR1, outer_handler);
	sigaction(SIGUSR2, &inner, NULL);
	raise(SIGUSR1);

	sigaltstack(&alternate, NULL);
	inner.sa_flags |= SA_ONSTACK;
	sigaction(SIGUSR2, &inner, NULL);
	raise(SIGUSR1);
}

static jmp_buf landing;

static KEEP __attribute__((noreturn)) void leap(void)
{
	longjmp(landing, 1);
}

static KEEP void ends_in_noreturn(void)
{
	char local[40];

	use(local);
	leap();
}

static void jumps(void)
{
	if (!setjmp(landing))
		ends_in_noreturn();
}

#ifdef __GLIBC__
static ucontext_t home, away;

static void fiber(void)
{
	callbacks();
	swapcontext(&away, &home);
	callbacks();
}

static void fibers(void)
{
	static void (*stale[STACK_BYTES / sizeof(void *)])(void);
	size_t i;

	for (i = ARRAY_SIZE(stale) - 64; i < ARRAY_SIZE(stale); i++)
		stale[i] = callbacks;
	getcontext(&away);
	away.uc_stack = (stack_t){ .ss_sp = stale, .ss_size = sizeof(stale) };
	away.uc_link = &home;
	makecontext(&away, fiber, 0);
	swapcontext(&home, &away);
	swapcontext(&home, &away);
}
#else
/* musl has none. */
static void fibers(void)
{
}
#endif

static void *thread(void *unused)
{
	callbacks();
	return NULL;
}

static void threads(void)
{
	pthread_t id;

	if (pthread_create(&id, NULL, thread, NULL) || pthread_join(id, NULL))
		abort();
}

static int cloned(void *unused)
{
	callbacks();
	return 0;
}

static void children(void)
{
	static char stack[STACK_BYTES] __attribute__((aligned(16)));

	if (!fork())
		_exit(0);
	if (!vfork())	/* NOLINT: it is what is being tested */
		_exit(0);
	clone(cloned, stack + sizeof(stack), SIGCHLD, NULL);
	while (wait(NULL) > 0)
		;
}

int main(int argc, char **argv)
{
	static void (*const visits[])(void) = {
		callbacks, frames, numbers, clocks, signals, jumps, fibers, threads, children,
	};
	size_t i;

	if (argc > 1)
		raise(SIGSTOP);
	for (i = 0; i < ARRAY_SIZE(visits); i++)
		visits[i]();
	return 0;
}
