/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_FILE_H
#define _STACKPROF_FILE_H

#include "tools/base/base.h"
#include "uapi/stackprof.h"

/* Goes on after a short write. On failure, errno says why. */
bool write_all(int fd, const void *data, size_t size);

/* Whether @fd still has the contents that @object had when it was sampled. */
bool file_is_unchanged(int fd, const struct stackprof_object *object);

#endif /* _STACKPROF_FILE_H */
