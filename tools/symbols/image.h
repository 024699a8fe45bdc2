/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that one file says about its code. It is read at once, so an image holds no
 * descriptor and is not affected by what happens to the file later. Only split DWARF is
 * read on demand.
 */
#ifndef _STACKPROF_IMAGE_H
#define _STACKPROF_IMAGE_H

#include "tools/symbols/debuginfod.h"
#include "tools/symbols/match.h"

/**
 * struct debug_places - where debug files are looked for, in this order
 * @sysroot: a root directory; NULL for this machine's
 * @container: the root of the process that ran the file, if it has its own; else NULL
 * @server: may be NULL
 */
struct debug_places {
	const char *sysroot;
	const char *container;
	struct debug_server *server;
};

struct image;

/* @fd stays the caller's. If it is -1 or not ELF, addresses are file offsets with no names. */
struct image *image_new(int fd, const struct stackprof_object *object,
			const struct debug_places *places);
void image_free(struct image *image);
size_t image_bytes(const struct image *image);

/* In an archive, the member that has @offset, which becomes an offset in that. Else @image. */
struct image *image_member(struct image *image, u32 *offset);
/* The link-time address of a file offset. */
u64 image_address(const struct image *image, u64 offset);
/* Also fills @frames as source_info_find() does. */
struct match image_find(struct image *image, u64 address, GArray *frames);

#endif /* _STACKPROF_IMAGE_H */
