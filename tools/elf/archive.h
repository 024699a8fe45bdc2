/* SPDX-License-Identifier: GPL-2.0 */
/*
 * ELF files that are mapped straight out of another file, such as a zip archive. To be mapped
 * they must be stored as they are, at the start of a page, so the format around them is no matter.
 */
#ifndef _STACKPROF_ELF_ARCHIVE_H
#define _STACKPROF_ELF_ARCHIVE_H

#include "tools/elf/elf.h"

/**
 * archive_for_each() - visit the programs and libraries in a file that is not ELF itself
 * @fd: that file
 * @path: its name
 * @visit: gets a copy of each, in rising order of @offset. Its name is "PATH!/MEMBER" or,
 *	outside a zip archive, "PATH!/0xOFFSET"
 * @context: for @visit
 */
void archive_for_each(int fd, const char *path,
		      void (*visit)(void *context, int member, const char *name, u32 offset,
				    u32 size),
		      void *context);

#endif /* _STACKPROF_ELF_ARCHIVE_H */
