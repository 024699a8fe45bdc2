/* SPDX-License-Identifier: GPL-2.0 */
/* Names samples, and owns all that they point to. Each distinct frame is looked up once. */
#ifndef _STACKPROF_CATALOG_H
#define _STACKPROF_CATALOG_H

#include "lib/profile/named.h"
#include "lib/sample.h"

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

/* @locate is only called from catalog_name() and catalog_rename_jit(). */
struct catalog *catalog_new(locate_fn locate, void *context);
void catalog_free(struct catalog *catalog);

/* What @named points to lasts until the catalog is reset or freed. */
void catalog_name(struct catalog *catalog, const struct sample *sample,
		  struct named_sample *named);

/* Call after symbolizer_module_loaded(). Earlier samples keep their names. */
void catalog_forget_kernel(struct catalog *catalog);

/*
 * Call when symbolizer_jit_changed(), and so before an output is flushed or closed.
 * Earlier samples get the new names too; a frame never loses a name that it has.
 */
void catalog_rename_jit(struct catalog *catalog);

/* Frees every name, to keep memory flat. Outputs that took samples must be closed first. */
void catalog_reset(struct catalog *catalog);

/* About how much memory a reset would free. */
size_t catalog_bytes(const struct catalog *catalog);

#endif /* _STACKPROF_CATALOG_H */
