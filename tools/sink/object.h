/* SPDX-License-Identifier: GPL-2.0 */
/* What --object names: the kernel, or a file. */
#ifndef _STACKPROF_OBJECT_H
#define _STACKPROF_OBJECT_H

#include "tools/elf/elf.h"
#include "tools/symbols/symbolizer.h"

#define KERNEL_PATH	"[kernel.kallsyms]"

/**
 * struct object - see above
 * @name: as it was given
 * @kernel: it is "kernel", or a vmlinux
 * @build_id: of the file of that name here; NULL if there is none
 * @link_address: where the kernel's _stext was linked; 0 if that is not known
 */
struct object {
	const char *name;
	bool kernel;
	char *build_id;
	u64 link_address;
};

void object_init(struct object *object, const char *name);
void object_clear(struct object *object);

/* By build id where both have one, else by the last part of the path. */
bool object_matches(const struct object *object, const struct binary *binary);

/* The address of _stext in a vmlinux; 0 in any other file. */
u64 kernel_text_start(const struct elf_file *file);

/* The &object.link_address for @kernel, from its debug package under @sysroot; or 0. */
u64 object_find_link_address(const struct binary *kernel, const char *sysroot);

#endif /* _STACKPROF_OBJECT_H */
