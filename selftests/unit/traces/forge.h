/* SPDX-License-Identifier: GPL-2.0 */
/* Events and ring pages as a kernel of any word size and byte order would write them. */
#ifndef _STACKPROF_FORGE_H
#define _STACKPROF_FORGE_H

#include "tools/input/pages.h"

#define FORGED_PAGE_BYTES	4096
#define FORGED_PID		77

enum forged_type { FORGED_SAMPLE = 1, FORGED_FRAMES, FORGED_OBJECT, FORGED_MODULE, FORGED_RUN };
#define NR_FORGED_TYPES		FORGED_RUN

struct machine {
	int word;
	bool big_endian;
};

#define NR_MACHINES	4
extern const struct machine machines[NR_MACHINES];

void forge_number(GString *to, const struct machine *machine, u64 value, int size);

/* New strings, as in tracefs. */
char *forge_header_page(const struct machine *machine);
char *forge_format(enum forged_type type);

/* With all those parsed. */
struct tep_handle *forge_tep(const struct machine *machine);

/* @frames are those in this one event: first @nr_kernel of the kernel's, then @nr_user. */
struct fragment {
	u32 seq;
	const u64 *frames;
	u32 nr_kernel;
	u32 nr_user;
};

/* Each gives a new event. @more_user frames are left for later ones. */
GString *forge_sample(const struct machine *machine, struct fragment fragment, u32 more_user);
GString *forge_frames(const struct machine *machine, struct fragment fragment, u32 first);
GString *forge_object(const struct machine *machine, const struct stackprof_object *object);
GString *forge_module(const struct machine *machine, const char *name, u64 start, u64 size);
GString *forge_run(const struct machine *machine, u32 version, const char *event);

/* Appends to @pages one that holds just @event, which it frees. */
void forge_page(GString *pages, const struct machine *machine, u64 time, GString *event);

#endif /* _STACKPROF_FORGE_H */
