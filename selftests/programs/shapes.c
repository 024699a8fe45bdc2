// SPDX-License-Identifier: GPL-2.0
/* Scenes with leaves, deep stacks, signals, the vDSO and the PLT. */
#include <pthread.h>
#include <sys/time.h>

#include "scene.h"

#define HUGE_FRAME	(600 << 10)

static char signal_stack[1 << 18];

/* An emulator spends its time on returns, so without the loop hardly a sample falls here. */
static FRAME long frameless(long value)
{
	spin(8);
	return value * 3 + 1;
}

static FRAME long framed(long value)
{
	long first = frameless(value), second = frameless(first);

	return value & 1 ? first : frameless(second) + first + value;
}

static FRAME void leaves(const char *variant)
{
	for (long i = 0; i < 100000; i++)
		framed(i);
}

static FRAME void leaf(void)
{
	spin(200000);
}

static FRAME void stay(void)
{
	spin(-1UL);
}

static FRAME void huge(const char *variant)
{
	char frame[HUGE_FRAME];

	leaf();
	asm volatile("" :: "r"(frame) : "memory");
}

/* Leaves no old return address for a scan to find. */
static FRAME void wipe(void)
{
	long frame[4096];

	for (int i = 0; i < 4096; i++) {
		frame[i] = 0;
		asm volatile("" :: "r"(frame) : "memory");
	}
}

static FRAME void descend(long depth)
{
	if (depth > 1) {
		descend(depth - 1);
	} else {
		*scene_is_setting_up = false;
		stay();
	}
	keep_frame();
}

static FRAME void deep(const char *depth)
{
	const long levels = strtol(depth, NULL, 10);

	wipe();
	descend(levels);
	keep_frame();
}

static FRAME void inner_handler(int signal)
{
	*scene_is_setting_up = false;
	stay();
	keep_frame();
}

/* A timer's signal finds this with its return address still in a register, if it has one. */
static FRAME void interrupted(void)
{
	spin(-1UL);
}

static FRAME void outer_handler(int signal)
{
	raise(SIGUSR2);
	keep_frame();
}

static FRAME void handle(int signal, void (*handler)(int), int flags)
{
	const stack_t stack = { .ss_sp = signal_stack, .ss_size = sizeof(signal_stack) };
	const struct sigaction action = { .sa_handler = handler, .sa_flags = flags };

	if (sigaltstack(&stack, NULL) || sigaction(signal, &action, NULL))
		err(1, "cannot catch signal %d", signal);
}

static FRAME void start_timer(void)
{
	const struct itimerval soon = { .it_value.tv_usec = 20000 };

	/* A fault in a handler's code can cause a spill, which holds only one of the stacks. */
	if (mlockall(MCL_CURRENT))
		err(1, "mlockall");
	setitimer(ITIMER_VIRTUAL, &soon, NULL);
}

/* The variant names the first handler to run on the other stack. */
static FRAME void nested(const char *variant)
{
	handle(SIGVTALRM, outer_handler, *variant == 'o' ? SA_ONSTACK : 0);
	handle(SIGUSR2, inner_handler, *variant ? SA_ONSTACK | SA_SIGINFO : 0);
	start_timer();
	interrupted();
	keep_frame();
}

static FRAME void brief_handler(int signal)
{
	keep_frame();
}

/* Rounds of one length would fall into step with the samples, which would then miss places. */
static FRAME void send_signals(pid_t self)
{
	for (unsigned int round = 0; !kill(self, SIGUSR1); round++)
		for (unsigned int pause = round * 2654435761U >> 26; pause; pause--)
			asm volatile("");
}

static FRAME void storm(const char *variant)
{
	handle(SIGUSR1, brief_handler, *variant ? SA_ONSTACK | SA_SIGINFO : 0);
	send_signals(getpid());
	keep_frame();
}

static FRAME void vdso(const char *variant)
{
	struct timespec now;

	for (int i = 0; i < 10000; i++)
		clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

/* With LD_BIND_NOT set, each of these calls goes through the resolver. */
static FRAME void plt(const char *variant)
{
	for (int i = 0; i < 10000; i++)
		pthread_testcancel();
}

int main(int argc, char **argv)
{
	static const struct scene scenes[] = {
		{ "leaves", leaves }, { "huge", huge }, { "deep", deep, .sets_up = true },
		{ "nested", nested, .sets_up = true },
		{ "storm", storm }, { "vdso", vdso }, { "plt", plt }, { "lazy", plt }, {}
	};

	return play(argc, argv, scenes);
}
