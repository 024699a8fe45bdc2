/* SPDX-License-Identifier: GPL-2.0 */
/* The functions by which programs ask the usual allocators for memory. */
#ifndef _STACKPROF_PROBE_ALLOCATOR_H
#define _STACKPROF_PROBE_ALLOCATOR_H

#include "tools/probe/functions.h"

/* For libraries_of_system(). A wildcard would have it read folders of thousands of files. */
#define ALLOCATOR_LIBRARIES \
	"{libc.so.6,ld-musl-{x86_64,i386,aarch64,s390x}.so.1,libjemalloc.so.2," \
	"libtcmalloc{,_minimal,_and_profiler}.so.4}"

/* @factors is as in &struct stackprof_probe. */
struct allocator_function {
	const struct function_symbol *symbol;
	u32 factors;
};

/* A new array of them, which is empty unless @file has an allocator. */
GArray *allocator_functions(const struct probed_file *file);

#endif /* _STACKPROF_PROBE_ALLOCATOR_H */
