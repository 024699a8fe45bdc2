/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_DEMANGLE_H
#define _STACKPROF_DEMANGLE_H

/*
 * A new string: a C++ or Rust name as in the source, without parameters or hash, and
 * with any "@plt" kept. NULL if @name is not mangled or its expansion is absurdly long.
 */
char *demangle(const char *name);

#endif /* _STACKPROF_DEMANGLE_H */
