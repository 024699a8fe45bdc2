/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Samples with names. Threads, stacks, frames, binaries and strings are shared
 * between samples and belong to a catalog. Ids count up from 0 within it.
 */
#ifndef _STACKPROF_NAMED_H
#define _STACKPROF_NAMED_H

#include <glib.h>

#include "tools/model/cgroup.h"
#include "tools/symbols/symbolizer.h"

struct tag {
	const char *key;
	const char *value;
};

/**
 * struct thread - a thread, for as long as it keeps its name and its cgroup
 * @id: in the catalog
 * @pid: its process
 * @tid: the thread
 * @comm: its name
 * @cgroup: NULL if it is not known. Equal ones have the same address
 * @tags: NULL, or an array that ends with a NULL key; see tags.h. Likewise
 */
struct thread {
	u32 id;
	u32 pid;
	u32 tid;
	const char *comm;
	const struct cgroup *cgroup;
	const struct tag *tags;
};

/**
 * struct frame - a frame with its names
 * @id: in the catalog
 * @revision: goes up when JIT code gets its name late
 * @flags: STACKPROF_FRAME_*
 * @location: equal binaries, and equal strings, have the same address
 */
struct frame {
	u32 id;
	u32 revision;
	u8 flags;
	struct location location;
};

/* Like &struct stack_part: leaf first, and @end is an enum stackprof_end. */
struct named_part {
	const struct frame *const *frames;
	u32 nr_frames;
	u8 end;
};

/* Where several apply, the last of them holds. */
enum verdict {
	VERDICT_WHOLE,
	VERDICT_GUESSED,
	VERDICT_NOUSER,
	VERDICT_CUT,
	NR_VERDICTS
};

struct stack {
	u32 id;
	enum verdict verdict;
	struct named_part kernel;
	struct named_part user;
};

/* The other members are those of &struct sample. */
struct named_sample {
	u64 time;
	u64 weight;
	const struct thread *thread;
	const struct stack *stack;
	u32 cpu;
	u8 flags;
	u8 event;
};

#define SAMPLE_WAITS	(STACKPROF_SAMPLE_ASLEEP | STACKPROF_SAMPLE_RUNNABLE)

enum thread_state { STATE_RUNNING, STATE_RUNNABLE, STATE_ASLEEP, NR_STATES };

/* By enum thread_state; then "waiting", which is either of the last two; then NULL. */
extern const char *const state_names[];

static inline enum thread_state sample_state(const struct named_sample *sample)
{
	return !(sample->flags & SAMPLE_WAITS) ? STATE_RUNNING :
	       sample->flags & STACKPROF_SAMPLE_ASLEEP ? STATE_ASLEEP : STATE_RUNNABLE;
}

/* A wait ends at its time, and is as long as its weight. Any other sample is a moment. */
static inline u64 sample_start(const struct named_sample *sample)
{
	const u64 length = sample->flags & SAMPLE_WAITS ? sample->weight : 0;

	return sample->time - MIN(length, sample->time);
}

/* Takes one sample. Returning false stops its producer, which fails only if @error was set. */
typedef bool (*sample_fn)(void *context, const struct named_sample *sample, GError **error);

/* Level 0 is the function that owns the code, and each further one is inlined into the last. */
static inline const struct source_frame *frame_source(const struct frame *frame, u32 level)
{
	return level ? &frame->location.inlined[level - 1] : &frame->location.function;
}

static inline bool part_is_cut(const struct named_part *part)
{
	return part->end >= STACKPROF_END_FIRST_CUT;
}

/* The part that a cut stack is counted under: the one nearer to the root. */
static inline const struct named_part *stack_cut_part(const struct stack *stack)
{
	return part_is_cut(&stack->user) ? &stack->user : &stack->kernel;
}

/* A reason from a later version is still a cut. */
static inline u8 known_end(u64 end)
{
	return end < STACKPROF_NR_ENDS ? end : STACKPROF_END_BAD_FRAME;
}

enum verdict stack_judge(const struct stack *stack);

/* "depth", "no-table" and so on, for an enum stackprof_end that is a cut. */
const char *cut_reason_name(unsigned int end);

/* "[asleep]", "[runnable]" or NULL, for STACKPROF_SAMPLE_* flags. */
const char *wait_marker(unsigned int sample_flags);

#endif /* _STACKPROF_NAMED_H */
