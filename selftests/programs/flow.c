// SPDX-License-Identifier: GPL-2.0
/* Scenes that leave a function, a stack or an address space by an unusual way. */
#include <alloca.h>
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <setjmp.h>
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
	sample_here();
}

static FRAME __attribute__((__noreturn__)) void never_returns(void)
{
	leaf();
	_exit(0);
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

static FRAME void run_child(void)
{
	const pid_t child = fork();

	if (!child)
		_exit(0);
	waitpid(child, NULL, 0);
	keep_frame();
}

static FRAME void run_vfork_child(void)
{
	const pid_t child = vfork(); /* NOLINT: it is the subject */

	if (!child)
		_exit(0);
	waitpid(child, NULL, 0);
	keep_frame();
}

/* The parent in the call, and the child at its first moment, in exit, and without its memory. */
static FRAME void forks(const char *variant)
{
	void (*const run)(void) = *variant ? run_vfork_child : run_child;

	sample_in_kernel("kernel_clone", run());
	sample_in_kernel("schedule_tail", run());
	sample_in_kernel("do_exit", run());
	sample_in_kernel("exit_files", run());
	keep_frame();
}

static FRAME void run_program(void)
{
	const pid_t child = fork();

	if (!child)
		_exit(execl("/bin/true", "true", NULL));
	waitpid(child, NULL, 0);
}

static FRAME void execs(const char *variant)
{
	sample_in_kernel("do_close_on_exec", run_program());
	keep_frame();
}

static FRAME void *brief_thread(void *unused)
{
	return NULL;
}

static FRAME void run_thread(void *(*function)(void *))
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, function, NULL) || pthread_join(thread, NULL))
		errx(1, "cannot run a thread");
}

/* On its way out, a thread wakes the one that waits to reuse its stack. */
static FRAME void *leaving_thread(void *unused)
{
	name_thread("threads-leaving");
	sample_here();
	aim_at_kernel("do_futex");
	return NULL;
}

static FRAME void threads(const char *variant)
{
	sample_in_kernel("kernel_clone", run_thread(brief_thread));
	sample_in_kernel("schedule_tail", run_thread(brief_thread));
	if (trigger >= 0)
		run_thread(leaving_thread);
	check_hit("do_futex");
	keep_frame();
}

static FRAME void touch(volatile char *memory)
{
	*memory = 1;
}

static __always_inline char *map(void)
{
	return mmap(NULL, MAPPED_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

/* In do_mmap() the task holds its own mmap lock for writing, so the walk has to do without. */
static FRAME void mapper(const char *variant)
{
	char *memory = map();

	/* So that the fault below is not for code. */
	touch(memory);
	munmap(memory, MAPPED_BYTES);

	sample_in_kernel("do_mmap", memory = map());
	sample_in_kernel("handle_mm_fault", touch(memory));
	sample_in_kernel("unmap_vmas", munmap(memory, MAPPED_BYTES));
	keep_frame();
}

static FRAME void jumper(void)
{
	longjmp(landing, 1);
}

static FRAME void jump(void)
{
	if (!setjmp(landing))
		jumper();
}

static FRAME void jumps(const char *variant)
{
	sample_at(dlsym(RTLD_NEXT, "longjmp"), jump());
	leaf();
	keep_frame();
}

static FRAME void fiber_entry(void)
{
	leaf();
	for (;;)
		swapcontext(&away, &home);
}

/* Its stack is full of return addresses, for a walk that goes past the root to find. */
static FRAME void make_fiber(void)
{
	for (int i = 0; i < FIBER_WORDS; i++)
		fiber_stack[i] = __builtin_return_address(0);
	getcontext(&away);
	away.uc_stack.ss_sp = fiber_stack;
	away.uc_stack.ss_size = sizeof(fiber_stack) / 2;
	makecontext(&away, fiber_entry, 0);
}

/* Not by swapcontext(), so that only the fiber calls that. */
static FRAME void resume_fiber(void)
{
	volatile bool is_back = false;

	getcontext(&home);
	if (!is_back) {
		is_back = true;
		setcontext(&away);
	}
}

static FRAME void fiber(const char *variant)
{
	if (!away.uc_stack.ss_sp)
		make_fiber();
	resume_fiber();
	sample_at(dlsym(RTLD_NEXT, "swapcontext"), resume_fiber());
	leaf();
	keep_frame();
}

static FRAME void probed(void)
{
	leaf();
	keep_frame();
}

static FRAME void probe_return(void (*function)(void))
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

static FRAME void uretprobe(const char *variant)
{
	static bool is_probed;

	if (!is_probed)
		probe_return(probed);
	is_probed = true;
	probed();
	leaf();
	keep_frame();
}

int main(int argc, char **argv)
{
	static const struct scene scenes[] = {
		{ "noreturn", last_call }, { "realign", realign }, { "forks", forks },
		{ "execs", execs }, { "threads", threads }, { "mapper", mapper },
		{ "jumps", jumps }, { "fiber", fiber }, { "uretprobe", uretprobe }, {}
	};

	return play(argc, argv, scenes);
}
