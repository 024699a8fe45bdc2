/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_MATCH_H
#define _STACKPROF_MATCH_H

#include "tools/symbols/symbolizer.h"

/**
 * struct match - what a file, the kernel or a JIT map knows of an address
 * @binary: where it is
 * @name: its symbol, still mangled; NULL if it has none
 * @start: start of its function; the address itself if that is unknown
 * @base: without a @name, what is taken from @start to make one up
 * @validity: of @name
 */
struct match {
	const struct binary *binary;
	const char *name;
	u64 start;
	u64 base;
	struct validity validity;
};

/* For code that runs on this machine, and of which there is no file to ask. */
static inline struct binary native_binary(enum binary_kind kind, const char *path)
{
	return (struct binary){
		.kind = kind,
		.path = path,
		.build_id = "",
		.word = sizeof(long),
		.big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__,
	};
}

#endif /* _STACKPROF_MATCH_H */
