// SPDX-License-Identifier: GPL-2.0
/* Scenes with leaves, deep stacks, signals and the PLT. */
#include <pthread.h>

#include "scene.h"

#define HUGE_FRAME	(600 << 10)

static char signal_stack[1 << 18];

static FRAME long frameless(long value)
{
	sample_here();
	return value * 3 + 1;
}

/* Where there is a link register, it points into this function by the second sample. */
static FRAME long framed(long value)
{
	sample_here();
	value += frameless(value);
	sample_here();
	return value;
}

static FRAME void leaves(const char *variant)
{
	framed(1);
	keep_frame();
}

static FRAME void leaf(void)
{
	sample_here();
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
	if (depth > 1)
		descend(depth - 1);
	else
		leaf();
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
	leaf();
	_exit(0);
}

/* The signal finds this with its return address still in a register, if it has one. */
static FRAME void interrupted(volatile char *nowhere)
{
	*nowhere = 1;
}

static FRAME void outer_handler(int signal)
{
	sample_here();
	kill(getpid(), SIGUSR2);
	keep_frame();
}

static FRAME void handle(int signal, void (*handler)(int), int flags)
{
	const stack_t stack = { .ss_sp = signal_stack, .ss_size = sizeof(signal_stack) };
	const struct sigaction action = { .sa_handler = handler, .sa_flags = flags };

	if (sigaltstack(&stack, NULL) || sigaction(signal, &action, NULL))
		err(1, "cannot catch signal %d", signal);
}

/* The variant names the first handler to run on the other stack. */
static FRAME void nested(const char *variant)
{
	handle(SIGSEGV, outer_handler, *variant == 'o' ? SA_ONSTACK : 0);
	handle(SIGUSR2, inner_handler, *variant ? SA_ONSTACK | SA_SIGINFO : 0);
	/* On PREEMPT_RT an absent page causes a spill, which holds only one of the stacks. */
	if (mlockall(MCL_CURRENT))
		err(1, "mlockall");
	interrupted(mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	keep_frame();
}

static FRAME void brief_handler(int signal)
{
	keep_frame();
}

static FRAME void aim_at_sigreturn(int signal)
{
	aim_at_kernel("set_current_blocked");
}

/* Before the kernel has made the signal's frame, once it has, and as it takes it down. */
static FRAME void delivery(const char *variant)
{
	const int flags = *variant ? SA_ONSTACK | SA_SIGINFO : 0;
	const pid_t self = getpid();

	handle(SIGUSR1, brief_handler, flags);
	sample_in_kernel("get_signal", kill(self, SIGUSR1));
	sample_in_kernel("signal_setup_done", kill(self, SIGUSR1));
	handle(SIGUSR1, aim_at_sigreturn, flags);
	kill(self, SIGUSR1);
	check_hit("set_current_blocked");
	keep_frame();
}

/* Rounds of one length would fall into step with the samples, which would then miss places. */
static FRAME void send_signals(pid_t self)
{
	for (unsigned int round = 0; !kill(self, SIGUSR1); round++)
		for (unsigned int pause = round * 2654435761U >> 26; pause; pause--)
			asm volatile("");
}

/* It never ends, and is for a clock to sample. */
static FRAME void storm(const char *variant)
{
	handle(SIGUSR1, brief_handler, *variant ? SA_ONSTACK | SA_SIGINFO : 0);
	send_signals(getpid());
	keep_frame();
}

/* The same with a handler that the kernel forgets as it enters it. */
static FRAME void one_shot(const char *variant)
{
	const struct sigaction action = { .sa_handler = brief_handler, .sa_flags = SA_RESETHAND };
	const pid_t self = getpid();

	while (!sigaction(SIGUSR1, &action, NULL) && !kill(self, SIGUSR1))
		;
}

extern const char __executable_start[], _end[], __start_plt_caller[], __stop_plt_caller[];

/* Of this program's code, only this function and the stub run meanwhile. */
static FRAME __attribute__((section("plt_caller"))) void plt(const char *variant)
{
	pthread_testcancel();
	aim->hole_start = (uintptr_t)__start_plt_caller;
	aim->hole_end = (uintptr_t)__stop_plt_caller;
	sample_in_range(__executable_start, _end, pthread_testcancel());
	keep_frame();
}

int main(int argc, char **argv)
{
	static const struct scene scenes[] = {
		{ "leaves", leaves }, { "huge", huge }, { "deep", deep }, { "nested", nested },
		{ "signal", delivery }, { "storm", storm }, { "once", one_shot }, { "plt", plt },
		{}
	};

	return play(argc, argv, scenes);
}
