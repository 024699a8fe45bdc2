/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tells the tool of a function when a walk first meets it, while its names are still there
 * to be read. A runtime knows it again by a key: a hash of the process, and of enough of the
 * function that another at the same address has another key.
 */
#ifndef _STACKPROF_RUNTIME_DEFINE_H
#define _STACKPROF_RUNTIME_DEFINE_H

#include "module/runtime/runtime.h"

/* A definition is used for this many serial numbers. The rest are for the walk that used it. */
#define SP_SERIAL_LIFE	(STACKPROF_SERIALS / 2)

static __always_inline struct sp_known *sp_recall(struct sp_runtimes *rt, u64 key)
{
	const u32 slot = key % (1 << SP_KNOWN_BITS);
	struct sp_known *known = &rt->known[slot];

	if (known->key != key)
		known = &rt->known[slot ^ 1];
	return likely(known->key == key && rt->next_serial - known->serial <= SP_SERIAL_LIFE) ?
	       known : NULL;
}

/* An entry for @key and @serial, in the place of an older one. Its other members are 0. */
struct sp_known *sp_remember(struct sp_runtimes *rt, u64 key, u32 serial);

/* Starts a function of the runtime at work. The caller fills in what it knows. */
struct stackprof_function *sp_define_start(struct sp_runtimes *rt);

/*
 * Each adds a piece. What is too long is clipped, and what cannot be read is left out, or
 * given as a place in a file. @unit is as in &struct stackprof_piece.
 */
void sp_define_text(struct sp_runtimes *rt, enum stackprof_role role, u8 unit, u64 address,
		    u64 count);
/* For single bytes at @data, whose count is a number of @length_size bytes at @length. */
void sp_define_counted(struct sp_runtimes *rt, enum stackprof_role role, u8 unit, u64 length,
		       u8 length_size, u64 data);
void sp_define_literal(struct sp_runtimes *rt, enum stackprof_role role, const char *text,
		       size_t size);
/* This one is never copied. It is left out unless it lies in a file. */
void sp_define_source(struct sp_runtimes *rt, u8 unit, u64 address, u64 count);

/* Sends the function. Returns its entry, which lasts until the next; NULL if it has no room. */
struct sp_known *sp_define_end(struct sp_runtimes *rt, u64 key);

/* Where to put the frames of a site, the innermost first. */
static inline u64 *sp_site_frames(struct sp_runtimes *rt)
{
	return ((struct stackprof_site *)rt->site)->frames;
}

/* As sp_define_end(). */
struct sp_known *sp_define_site(struct sp_runtimes *rt, u64 key, u32 nr_frames);

/* The frame for code of the runtime's own, by a name that is a constant. 0 if it has no room. */
u64 sp_stub_frame(struct sp_runtimes *rt, const char *name);

#endif /* _STACKPROF_RUNTIME_DEFINE_H */
