// SPDX-License-Identifier: GPL-2.0
/*
 * A library that, when a runtime loads it, overwrites whatever the stack leads to, and takes
 * samples as it goes. It does that in children, where no other thread can trip over it.
 */
#include <signal.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "selftests/programs/trigger.h"

#define CHILDREN	6
#define ROUNDS		16
#define WRITES		150
#define STACK_WORDS	1024
#define FIELD_WORDS	24
#define MAX_HOPS	3
#define OWN_BYTES	(64 << 10)

static uint64_t seed;
static pid_t self;

static uint64_t random_below(uint64_t limit)
{
	seed = seed * 6364136223846793005ULL + 1442695040888963407ULL;
	return (seed >> 24) % limit;
}

/* Unlike a load or a store, this only fails where there is nothing. */
static bool transfer(long call, uintptr_t address, uintptr_t *word)
{
	const struct iovec local = { word, sizeof(*word) }, remote = { (void *)address, sizeof(*word) };

	return syscall(call, self, &local, 1, &remote, 1, 0) > 0;
}

static bool is_near(uintptr_t address, const volatile void *own, uintptr_t bytes)
{
	return address - (uintptr_t)own + bytes < 2 * bytes;
}

/* The address of a field of something that the stack leads to, or 0. */
static uintptr_t find_field(const uintptr_t *stack)
{
	uintptr_t address = (uintptr_t)(stack + random_below(STACK_WORDS)), word;

	for (uint64_t hops = 1 + random_below(MAX_HOPS); hops; hops--) {
		if (!transfer(SYS_process_vm_readv, address, &word))
			return 0;
		address = (word & ~7UL) + random_below(FIELD_WORDS) * sizeof(word);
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
		uintptr_t word = choices[random_below(sizeof(choices) / sizeof(*choices))];

		done += field && transfer(SYS_process_vm_writev, field, &word);
	}
}

static __attribute__((__constructor__)) void scribble_in_children(void)
{
	int status;

	for (int child = 0; child < CHILDREN; child++) {
		if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0)) {
			if (wait(&status) < 0 || status)
				errx(1, "a scribbler failed: %#x", status);
			continue;
		}
		seed = child;
		self = getpid();
		open_trigger();
		name_thread("intact");
		sample_here();
		name_thread("scribbled");
		for (int round = 0; round < ROUNDS; round++) {
			scribble(__builtin_frame_address(0));
			sample_here();
		}
		_exit(0);
	}
	_exit(0);
}
