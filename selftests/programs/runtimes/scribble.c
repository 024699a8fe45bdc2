// SPDX-License-Identifier: GPL-2.0
/*
 * A library that, when a runtime loads it, overwrites whatever the stack leads to, and takes
 * samples as it goes. It does that in children, where no other thread can trip over it. But V8's
 * heap is not inherited, so with SCRIBBLE_IN_PLACE it does not fork.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "selftests/programs/scene.h"

#define CHILDREN	6
#define ROUNDS		16
#define WRITES		150
#define STACK_WORDS	1024
#define FIELD_WORDS	24
#define MAX_HOPS	3
#define OWN_BYTES	(64 << 10)

static uint64_t seed;
static struct {
	uintptr_t start, end;
} writable[512];

static uint64_t random_below(uint64_t limit)
{
	seed = seed * 6364136223846793005ULL + 1442695040888963407ULL;
	return (seed >> 24) % limit;
}

/*
 * It does without malloc(), whose lock another thread of the parent may have held. On PREEMPT_RT
 * the module knows code only by its pages, of which a child has none until it runs them.
 */
static void find_writable_memory(void)
{
	const bool needs_pages = !access("/sys/kernel/realtime", F_OK);
	const int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
	static char text[1 << 18];
	size_t size = 0, count = 0;
	ssize_t got;

	while ((got = read(fd, text + size, sizeof(text) - size - 1)) > 0)
		size += got;
	for (char *at = text; *at && count < sizeof(writable) / sizeof(*writable);
	     at = strchr(at, '\n') + 1) {
		writable[count].start = strtoul(at, &at, 16);
		writable[count].end = strtoul(at + 1, &at, 16);
		if (needs_pages && !strncmp(at, " r-xp", 5))
			madvise((void *)writable[count].start,
				writable[count].end - writable[count].start, MADV_POPULATE_READ);
		if (!strncmp(at, " rw", 3) && at[4] == 'p')
			count++;
		else
			writable[count].end = 0;
	}
}

static bool is_writable(uintptr_t address)
{
	for (size_t i = 0; i < sizeof(writable) / sizeof(*writable) && writable[i].end; i++)
		if (address >= writable[i].start && address < writable[i].end)
			return true;
	return false;
}

static bool is_near(uintptr_t address, const volatile void *own, uintptr_t bytes)
{
	return address - (uintptr_t)own + bytes < 2 * bytes;
}

/* The address of a field of something that the stack leads to, or 0. */
static uintptr_t find_field(const uintptr_t *stack)
{
	uintptr_t address = (uintptr_t)(stack + random_below(STACK_WORDS));

	for (uint64_t hops = 1 + random_below(MAX_HOPS); hops; hops--) {
		address = (*(uintptr_t *)address & ~7UL) + random_below(FIELD_WORDS) * sizeof(long);
		if (!is_writable(address))
			return 0;
	}
	return is_near(address, stack, OWN_BYTES) || is_near(address, &seed, OWN_BYTES / 4) ||
	       is_near(address, aim, 4096) || is_near(address, __builtin_thread_pointer(), 4096) ?
	       0 : address;
}

static void scribble(const uintptr_t *stack)
{
	for (int done = 0; done < WRITES;) {
		const uintptr_t field = find_field(stack);
		const uintptr_t choices[] = {
			0, 1, -1UL, 1UL << 31, -(1UL << 31), field, (field & ~63UL) + 1,
			find_field(stack), (uintptr_t)aim, random_below(-1UL),
		};

		if (!field)
			continue;
		*(uintptr_t *)field = choices[random_below(sizeof(choices) / sizeof(*choices))];
		done++;
	}
}

static void take_samples(int nr_intact, int nr_rounds)
{
	find_writable_memory();
	name_thread("intact");
	while (nr_intact--)
		sample_here();
	name_thread("scribbled");
	while (nr_rounds--) {
		scribble(__builtin_frame_address(0));
		sample_here();
	}
	_exit(0);
}

static void stop_thread(int number)
{
	for (;;)
		pause();
}

static __attribute__((__constructor__)) void on_load(void)
{
	/* A library of the runtime's that calls dlopen(). Without its table, a walk ends there. */
	const char *opener = getenv("SCRIBBLE_OPENER") ?: "libc.so.6";
	int status;

	open_trigger();
	name_thread("warm-up");
	while (!has_table("libscribble.so") || !has_table("libc.so.6") ||
	       !has_table("ld-linux-x86-64.so.2") || !has_table(opener)) {
		sample_here();
		usleep(POLL_US);
	}
	if (getenv("SCRIBBLE_IN_PLACE")) {
		signal(SIGSEGV, stop_thread);
		signal(SIGABRT, stop_thread);
		take_samples(CHILDREN, CHILDREN * ROUNDS);
	}
	for (seed = 0; seed < CHILDREN; seed++) {
		if (!syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0))
			take_samples(1, ROUNDS);
		if (wait(&status) < 0 || status)
			errx(1, "a scribbler failed: %#x", status);
	}
	_exit(0);
}
