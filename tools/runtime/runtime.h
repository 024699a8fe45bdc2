/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the tools know of a language runtime: how to tell its file and derive its layout, and
 * how to read what the module passes on of its functions. Each has a folder here, and its
 * walker has one in module/runtime.
 */
#ifndef _STACKPROF_TOOLS_RUNTIME_H
#define _STACKPROF_TOOLS_RUNTIME_H

#include "tools/runtime/file.h"
#include "tools/symbols/symbolizer.h"

struct definitions;

/**
 * struct function - a function that the module has defined
 * @head: as it came
 * @parts: by enum stackprof_role, and never NULL. Text is in UTF-8
 * @source: the piece that refers to its source, which is not read; else its object is 0
 * @extra: the runtime's own, or NULL
 */
struct function {
	struct stackprof_function head;
	GString *parts[STACKPROF_NR_ROLES];
	struct stackprof_piece source;
	GBytes *extra;
};

/**
 * struct runtime - see above
 * @language: of its frames
 * @recognise: whether @file is this runtime, in any version. It is asked of every file
 * @derive: fill in its part of @layout. An error names the version, and why it is of no use
 * @complete: optional. Put the name and the file of @function in the form that users know
 * @line: at a position in @function, or for position 0 where it starts; 0 if there is none
 */
struct runtime {
	enum language language;
	bool (*recognise)(struct runtime_file *file);
	bool (*derive)(struct runtime_file *file, struct stackprof_layout *layout, GError **error);
	void (*complete)(struct definitions *definitions, struct function *function);
	u32 (*line)(const struct function *function, u32 position);
};

/* By enum stackprof_runtime. */
extern const struct runtime *const known_runtimes[STACKPROF_NR_RUNTIMES];
extern const struct runtime cpython_runtime, hotspot_runtime, v8_runtime, go_runtime;

/*
 * Derives the layout of the file @fd, whose name is @path. Returns false if it has none, and
 * sets @error if it is a runtime all the same.
 */
bool runtime_layout(int fd, const char *path, struct stackprof_layout *layout, GError **error);

#endif /* _STACKPROF_TOOLS_RUNTIME_H */
