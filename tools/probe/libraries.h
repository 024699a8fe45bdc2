/* SPDX-License-Identifier: GPL-2.0 */
/* Which files a program is going to run, or a process does. Each function returns a new value. */
#ifndef _STACKPROF_PROBE_LIBRARIES_H
#define _STACKPROF_PROBE_LIBRARIES_H

#include <glib.h>

#include "tools/elf/elf.h"

/* Paths: the program, its loader and the libraries that it needs, as far as they can be found. */
GPtrArray *libraries_of_program(const char *program);

/* Paths: the files in the system's folders of libraries whose names match @glob. */
GPtrArray *libraries_of_system(const char *glob);

/* A file that a process has mapped as code. @link opens it, even if it was deleted. */
struct mapped_file {
	char *path;
	char *link;
};

/* Of struct mapped_file; empty if the process has gone. */
GArray *libraries_of_process(u32 pid);

/* A descriptor for @path, or -1 with errno set. Only a regular file is opened. */
int open_regular(const char *path);

/* Likewise, for elf_file_close(). NULL if it is no ELF file. */
struct elf_file *open_elf(const char *path);

/*
 * Finds the file that a user means by @name: a path, or the name of a program or library such as
 * "libc". It looks first at the processes @pids and at @program, which may each be NULL.
 * Returns a descriptor and sets @path; or -1.
 */
int libraries_open(const char *name, const GArray *pids, const char *program, char **path);

#endif /* _STACKPROF_PROBE_LIBRARIES_H */
