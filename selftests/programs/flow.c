// SPDX-License-Identifier: GPL-2.0
/* Scenes that leave a function, a stack or an address space by an unusual way. */
#include <alloca.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include "scene.h"

#define FIBER_WORDS	16384
#define MAPPED_BYTES	(1 << 16)

static jmp_buf landing;
static ucontext_t home, away;
static void *fiber_stack[FIBER_WORDS];

static FRAME void leaf(void)
{
	spin(20000);
}

static FRAME __attribute__((__noreturn__)) void never_returns(void)
{
	for (;;)
		leaf();
}

/* Functions are not padded here, so the return address is the neighbour's first byte. */
static FRAME void last_call(const char *variant)
{
	never_returns();
}

static FRAME void realigned(long size, long b, long c, long d, long e, long f, long on_stack)
{
	char aligned[64] __attribute__((__aligned__(256)));
	char *variable = alloca(size + on_stack);

	leaf();
	asm volatile("" :: "r"(aligned), "r"(variable) : "memory");
}

static FRAME void realign(const char *variant)
{
	for (long size = 1; size < 5000; size += 97)
		realigned(size, 0, 0, 0, 0, 0, size);
	keep_frame();
}

static FRAME void forks(const char *variant)
{
	pid_t child = fork();

	if (!child)
		_exit(0);
	waitpid(child, NULL, 0);
	keep_frame();
}

static FRAME void vforks(const char *variant)
{
	pid_t child = vfork(); /* NOLINT: it is the subject */

	if (!child)
		_exit(0);
	waitpid(child, NULL, 0);
	keep_frame();
}

static FRAME void *brief_thread(void *unused)
{
	return NULL;
}

static FRAME void threads(const char *variant)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, brief_thread, NULL) || pthread_join(thread, NULL))
		errx(1, "cannot run a thread");
}

static FRAME void touch(char *memory)
{
	for (int i = 0; i < MAPPED_BYTES; i += MAPPED_BYTES / 4)
		memory[i] = 1;
}

static FRAME void *map_for_ever(void *unused)
{
	for (;;) {
		char *memory = mmap(NULL, MAPPED_BYTES, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		if (memory == MAP_FAILED)
			err(1, "mmap");
		touch(memory);
		munmap(memory, MAPPED_BYTES);
	}
}

static FRAME void mappers(const char *variant)
{
	pthread_t thread;

	for (int i = 0; i < 3; i++)
		if (pthread_create(&thread, NULL, map_for_ever, NULL))
			errx(1, "cannot start a thread");
	pause();
}

static FRAME void jumper(void)
{
	spin(10);
	longjmp(landing, 1);
}

static FRAME void jumps(const char *variant)
{
	if (!setjmp(landing))
		jumper();
}

static FRAME void fiber_entry(int yields)
{
	for (;;) {
		if (yields)
			swapcontext(&away, &home);
		else
			leaf();
	}
}

static FRAME void make_fiber(bool yields)
{
	for (int i = 0; i < FIBER_WORDS; i++)
		fiber_stack[i] = __builtin_return_address(0);
	getcontext(&away);
	away.uc_stack.ss_sp = fiber_stack;
	away.uc_stack.ss_size = sizeof(fiber_stack) / 2;
	makecontext(&away, (void (*)(void))fiber_entry, 1, yields);
}

static FRAME void fiber(const char *variant)
{
	make_fiber(*variant);
	for (;;)
		swapcontext(&home, &away);
}

static FRAME void probed(long calls)
{
	do
		leaf();
	while (--calls > 0);
	keep_frame();
}

static FRAME void probe_return(void (*function)(long))
{
	struct perf_event_attr probe = {
		.size = sizeof(probe),
		.config = 1,
		.uprobe_path = (unsigned long)"/proc/self/exe",
		.probe_offset = (unsigned long)function - (getauxval(AT_PHDR) & -getpagesize()),
	};
	char type[16];

	find_line("/sys/bus/event_source/devices/uprobe/type", "", "", NULL, type, sizeof(type));
	probe.type = strtol(type, NULL, 10);
	if (syscall(SYS_perf_event_open, &probe, 0, -1, -1, 0) < 0)
		err(1, "cannot set a uretprobe");
}

/* The variant stays long under each probe, since a slow kernel leaves one call no sample. */
static FRAME void uretprobe(const char *variant)
{
	probe_return(probed);
	*scene_is_setting_up = false;
	for (;;)
		probed(*variant ? 1000 : 1);
}

int main(int argc, char **argv)
{
	static const struct scene scenes[] = {
		{ "noreturn", last_call }, { "realign", realign }, { "forks", forks },
		{ "vforks", vforks }, { "threads", threads }, { "mappers", mappers },
		{ "jumps", jumps }, { "fiber", fiber },
		{ "uretprobe", uretprobe, .sets_up = true }, {}
	};

	return play(argc, argv, scenes);
}
