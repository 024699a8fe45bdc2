/* SPDX-License-Identifier: GPL-2.0 */
/* The languages whose frames a runtime's walker gives. */
#ifndef _STACKPROF_LANGUAGE_H
#define _STACKPROF_LANGUAGE_H

#include <stdbool.h>

/* Recordings have these numbers. */
enum language {
	LANGUAGE_NONE,
	LANGUAGE_PYTHON,
	LANGUAGE_JAVA,
	LANGUAGE_JAVASCRIPT,
	NR_LANGUAGES
};

/**
 * struct language_names - how reports speak of one
 * @name: in a sentence
 * @path: of its binary
 * @mark: ends the names of its frames
 * @shows_file: its functions' names are not enough to tell them apart
 */
static const struct language_names {
	const char *name;
	const char *path;
	const char *mark;
	bool shows_file;
} languages[NR_LANGUAGES] __attribute__((__unused__)) = {
	[LANGUAGE_NONE] = { "native", "[jit]", "_[j]" },
	[LANGUAGE_PYTHON] = { "Python", "[python]", "_[py]", true },
	[LANGUAGE_JAVA] = { "Java", "[java]", "_[java]" },
	[LANGUAGE_JAVASCRIPT] = { "JavaScript", "[js]", "_[js]", true },
};

#endif /* _STACKPROF_LANGUAGE_H */
