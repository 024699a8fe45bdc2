/* SPDX-License-Identifier: GPL-2.0 */
/* Names samples, and owns all that they point to. Each distinct frame is looked up once. */
#ifndef _STACKPROF_CATALOG_H
#define _STACKPROF_CATALOG_H

#include "tools/model/named.h"
#include "tools/model/sample.h"

struct catalog;

/* As symbolizer_kernel() and symbolizer_user(). */
typedef const struct location *(*locate_fn)(void *context, u64 frame, bool kernel, u32 pid);

/* The usual locate_fn, whose context is a struct symbolizer. */
static inline const struct location *locate_by_symbolizer(void *symbolizer, u64 frame,
							  bool kernel, u32 pid)
{
	return kernel ? symbolizer_kernel(symbolizer, frame) :
			symbolizer_user(symbolizer, frame, pid);
}

/* @locate is only called to name a sample, and from catalog_refresh_jit(). */
struct catalog *catalog_new(locate_fn locate, void *context);
void catalog_free(struct catalog *catalog);

/*
 * What @named points to lasts until the catalog drops its stacks. A frame whose name is
 * not valid for the time of @sample is marked as a guess.
 */
void catalog_name(struct catalog *catalog, const struct sample *sample,
		  struct named_sample *named);

/* What the catalog found the last time. Zero it whenever what it stands for changes. */
struct memo {
	void *known;
	u32 epoch;
	u32 pid;
};

/* The same, but much faster for a caller that knows when a stack or a thread repeats. */
void catalog_recall(struct catalog *catalog, const struct sample *sample, struct memo *stack,
		    struct memo *thread, struct named_sample *named);

/* Call when the kernel's code has changed. Earlier samples keep their names. */
void catalog_forget_kernel(struct catalog *catalog);

/*
 * Call when symbolizer_jit_changed(). Earlier samples keep the names that they have, and
 * get those that they lacked.
 */
void catalog_refresh_jit(struct catalog *catalog);

/*
 * To keep memory flat: the first frees all stacks and threads, and the second the frames
 * and their names too. Outputs that took samples must be closed or told first.
 */
void catalog_drop_stacks(struct catalog *catalog);
void catalog_reset(struct catalog *catalog);

/* About how much memory each of those two would free. */
size_t catalog_stack_bytes(const struct catalog *catalog);
size_t catalog_bytes(const struct catalog *catalog);

#endif /* _STACKPROF_CATALOG_H */
