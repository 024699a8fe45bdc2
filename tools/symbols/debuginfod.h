/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_DEBUGINFOD_H
#define _STACKPROF_DEBUGINFOD_H

#include "tools/elf/elf.h"

struct debug_server;

/* NULL, which the other calls accept, unless the user has set DEBUGINFOD_URLS. */
struct debug_server *debug_server_new(void);
void debug_server_free(struct debug_server *server);
/* The debug file with this build id, or NULL. */
struct elf_file *debug_server_fetch(struct debug_server *server, const char *build_id);
/* From any thread: the user wants to stop, so give up any download, now or later. */
void debug_servers_interrupt(void);

#endif /* _STACKPROF_DEBUGINFOD_H */
