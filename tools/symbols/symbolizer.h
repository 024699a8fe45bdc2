/* SPDX-License-Identifier: GPL-2.0 */
/* Gives frames their names. One thread at a time may use a symbolizer. */
#ifndef _STACKPROF_SYMBOLIZER_H
#define _STACKPROF_SYMBOLIZER_H

#include "tools/base/base.h"
#include "tools/symbols/language.h"
#include "uapi/stackprof.h"

enum binary_kind {
	BINARY_USER,	/* a file, or the vDSO */
	BINARY_KERNEL,	/* the kernel, a module, or code that the kernel generated */
	BINARY_JIT,	/* anonymous memory, or a language's frames */
};

/**
 * struct binary - where some code came from
 * @kind: see above
 * @path: a path, or "[vdso]", "[kernel.kallsyms]", "[MODULE]", "[jit]", "[unknown]"
 * @build_id: in hex; "" if there is none
 * @word: bytes in its pointers
 * @big_endian: its byte order
 * @text_start: lowest address of its code, in the terms of &struct location
 * @text_end: end of its code
 * @text_offset: file offset of @text_start
 * @language: of a BINARY_JIT, if its frames are a language's
 */
struct binary {
	enum binary_kind kind;
	const char *path;
	const char *build_id;
	u8 word;
	bool big_endian;
	u64 text_start;
	u64 text_end;
	u64 text_offset;
	enum language language;
};

/**
 * struct source_frame - a function, and the place in it; strings are raw and never NULL
 * @name: demangled; for a function with no symbol, "FILE+0xSTART"
 * @linkage_name: as in the symbol table; "" if it has none, or the same as @name
 * @file: source file, or ""
 * @line: source line, or 0
 * @start_line: where the function's definition starts, or 0
 */
struct source_frame {
	const char *name;
	const char *linkage_name;
	const char *file;
	u32 line;
	u32 start_line;
};

/**
 * struct validity - which samples a name holds for, where code comes and goes
 * @born: the code's process began at this time, so earlier samples are of another
 * @from: for samples before this time, the name is a guess
 * @until: likewise for those after this time, unless it is 0
 *
 * Times are as in &sample.taken_at. All zeros is a name that always holds.
 */
struct validity {
	u64 born;
	u64 from;
	u64 until;
};

#define NEVER_SURE	((struct validity){ .from = UINT64_MAX })

/**
 * struct location - what one frame stands for
 * @binary: where it is
 * @address: the frame's address: link-time for a file, else run-time. A return
 *	address is given as it is, and named by the byte before it
 * @function_start: start of @function, in the same terms
 * @named: false if @function.name is made up from a file name and an address
 * @function: the function that owns the machine code
 * @nr_inlined: entries in @inlined
 * @inlined: the functions inlined into it at this address, outermost first
 * @validity: of the names
 */
struct location {
	const struct binary *binary;
	u64 address;
	u64 function_start;
	bool named;
	struct source_frame function;
	u32 nr_inlined;
	const struct source_frame *inlined;
	struct validity validity;
};

/**
 * struct symbolizer_options - where names come from
 * @open_object: fills in @object, whose id is set, and returns a descriptor for its
 *	contents that the symbolizer closes. Returns -1 if those are gone; the
 *	path is then still set if it is known
 * @is_doubtful: optional. Whether the file just opened may be another build
 * @forget_object: optional. The names of this object were dropped, and may be needed again
 * @context: for those three
 * @sysroot: where to look for debug files; NULL for this machine's root
 * @kallsyms: a file in the format of /proc/kallsyms; NULL for no kernel names
 * @find_symbol: for the running kernel, names @symbol->address as the module does; else NULL
 * @symbol_context: for that
 * @live: the samples' processes are those of this machine, now
 */
struct symbolizer_options {
	int (*open_object)(void *context, struct stackprof_object *object);
	bool (*is_doubtful)(void *context, u32 id);
	void (*forget_object)(void *context, u32 id);
	void *context;
	const char *sysroot;
	const char *kallsyms;
	void (*find_symbol)(void *context, struct stackprof_symbol *symbol);
	void *symbol_context;
	bool live;
};

struct symbolizer;

struct symbolizer *symbolizer_new(const struct symbolizer_options *options);
void symbolizer_free(struct symbolizer *symbolizer);

/*
 * Name a frame; these never fail. The result, and all that it points to, is valid
 * until the next call on the symbolizer. Callers cache: by frame, and also by pid
 * for a user frame without STACKPROF_FRAME_OBJECT.
 */
const struct location *symbolizer_kernel(struct symbolizer *symbolizer, u64 frame);
const struct location *symbolizer_user(struct symbolizer *symbolizer, u64 frame, u32 pid);

/* In a saved trace, a module was loaded at this range. That voids cached kernel frames. */
void symbolizer_module_event(struct symbolizer *symbolizer, const char *name, u64 start, u64 size);

/*
 * Live, call these two once samples have been taken and before they are named. Each says
 * whether code has come or gone since the last call, which voids cached frames.
 */
bool symbolizer_jit_changed(struct symbolizer *symbolizer);
bool symbolizer_kernel_changed(struct symbolizer *symbolizer);

/* The samples up to @now have been named: drop the names of files that are out of use. */
void symbolizer_trim(struct symbolizer *symbolizer, u64 now);

#endif /* _STACKPROF_SYMBOLIZER_H */
