/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The frames of language runtimes. Like the user walker, whose hooks it fills in, this is
 * freestanding, and runs in interrupts.
 *
 * A layout is checked once, and all else is the process's memory, which is hostile. Every
 * read can fail, every loop spends from the walk's fuel, and nothing is kept between walks but
 * hints that are checked again. Only names, files and tables of lines are passed on.
 */
#ifndef _STACKPROF_RUNTIME_H
#define _STACKPROF_RUNTIME_H

#include "module/walker/overlay.h"

/* Addresses from @start, for @size bytes, can be loaded after adding @bias; see env.h. */
struct sp_range {
	u64 start;
	u64 size;
	u64 bias;
};

/* Whether a runtime's frames are in an overlay, or on the stack in generated code. */
enum sp_runtime_class {
	SP_INTERPRETER,
	SP_JIT,
	SP_NR_RUNTIME_CLASSES
};

struct sp_runtimes;

/**
 * struct sp_runtime_ops - what the runtimes ask of their owner
 * @begin: set the process, pid, tid and thread_pointer of @rt
 * @open: find ordinary memory around @address that stays so for this walk
 * @read: copy from anywhere; false if any of it is not present
 * @locate: find the object and offset that @address is a private mapping of
 * @find: find any code of the process's runtime of that class
 * @met: the walk has found that code by itself
 * @send: pass a definition on to the tool; false if there is no room
 */
struct sp_runtime_ops {
	void (*begin)(struct sp_runtimes *rt);
	bool (*open)(struct sp_runtimes *rt, u64 address, struct sp_range *range);
	bool (*read)(struct sp_runtimes *rt, u64 address, void *to, size_t size);
	enum sp_lookup (*locate)(struct sp_runtimes *rt, u64 address, u32 *object, u32 *offset);
	bool (*find)(struct sp_runtimes *rt, enum sp_runtime_class class, struct sp_mapping *found);
	void (*met)(struct sp_runtimes *rt, enum sp_runtime_class class, u64 address);
	bool (*send)(struct sp_runtimes *rt, const struct stackprof_record *record);
};

/* What an earlier walk found out. @key is a hash; the others are up to the runtime. */
struct sp_known {
	u64 key;
	u64 address;
	u64 cookie;
	u32 serial;
	u32 extra;
};

#define SP_KNOWN_BITS		12
#define SP_NR_RANGES		16
#define SP_NR_NEAR		6
#define SP_SCRATCH_BYTES	1024
#define SP_DEFINITION_BYTES	(STACKPROF_MAX_LINES + 3 * STACKPROF_MAX_TEXT + 1024)

/**
 * struct sp_runtimes - the state of the runtimes, for the walks of one ring
 * @hooks: for @walk
 * @ops: see above
 * @walk: the user walk
 * @overlay: has room for @walk->max_frames groups, and as many frames
 * @process: tells this process from all others, also after an exec; not to be foreseen
 * @thread_pointer: the register by which it finds its thread-local storage, or 0
 * @pid: of the sample
 * @tid: any number that tells the thread from the others
 * @layout: of the runtime at work
 * @bias: added to one of its link-time addresses, gives the true one
 * @jit: the code of the process's JIT, once that is found; else its size is 0
 * @jit_sought: it has been looked for in this walk
 * @fuel: what this walk may still spend
 * @missed: a read has failed since this was cleared
 * @full: a definition could not be sent
 * @carried: for a runtime to keep from one step of a walk to the next; it starts at 0
 * @nr_ranges: ranges opened in this walk
 * @last_range: the highest of @ranges that is in use
 * @ranges: the latest of them
 * @near: copies of those in use, for each kind of structure that a runtime reads
 * @unreached: the address at which an inner loop last stopped for want of a range, or 0
 * @nr_faults: loads that have faulted in this walk
 * @faulted: the pages of the latest of them
 * @first_serial: @next_serial when this walk began
 * @next_serial: for the next definition
 * @incomplete: the definition in the making lacks something that another try may find
 * @scratch: for a runtime's bytes
 * @site: a site in the making
 * @definition: a function in the making
 * @known: by key
 */
struct sp_runtimes {
	struct sp_walk_hooks hooks;
	const struct sp_runtime_ops *ops;
	struct sp_walk *walk;
	struct sp_overlay overlay;

	u64 process;
	u64 thread_pointer;
	u32 pid;
	u32 tid;

	const struct stackprof_layout *layout;
	u64 bias;
	struct sp_mapping jit;
	bool jit_sought;
	s32 fuel;
	bool missed;
	bool full;
	u64 carried[2];
	u32 nr_ranges;
	const struct sp_range *last_range;
	struct sp_range ranges[SP_NR_RANGES];
	struct sp_range near[SP_NR_NEAR];
	u64 unreached;
	u32 nr_faults;
	u64 faulted[SP_NR_RANGES];

	u32 first_serial;
	u32 next_serial;
	bool incomplete;
	u64 scratch[SP_SCRATCH_BYTES / sizeof(u64)];
	u64 site[2 + STACKPROF_MAX_INLINED];
	u64 definition[SP_DEFINITION_BYTES / sizeof(u64)];
	struct sp_known known[1 << SP_KNOWN_BITS];
};

/* @rt is zeroed, and has the arrays of its overlay. Sets the hooks of @walk. */
void sp_runtimes_init(struct sp_runtimes *rt, const struct sp_runtime_ops *ops,
		      struct sp_walk *walk);

/* After a walk that was cut: collect the overlay, if the walk never came to its interpreter. */
void sp_runtimes_seek_overlay(struct sp_runtimes *rt);

/* Whether walks by @layout, which is from an untrusted source, are safe. */
bool sp_layout_check(const struct stackprof_layout *layout);

/* Whether the runtime of @layout is of @class. */
bool sp_layout_has_class(const struct stackprof_layout *layout, enum sp_runtime_class class);

#endif /* _STACKPROF_RUNTIME_H */
