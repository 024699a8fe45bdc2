/* SPDX-License-Identifier: GPL-2.0 */
/* Samples, added up by stack. Every report but the script is made from a profile. */
#ifndef _STACKPROF_PROFILE_H
#define _STACKPROF_PROFILE_H

#include "tools/base/arena.h"
#include "tools/base/intern.h"
#include "tools/model/amount.h"
#include "tools/model/totals.h"
#include "tools/model/view.h"
#include "tools/sink/labels.h"

/* Besides the stack and the kind of wait, what keeps rows apart. */
enum profile_detail {
	BY_COMM,
	BY_THREAD,
	BY_THREAD_AND_TIME,
};

#define PROFILE_MAX_SLICES	200

/* With BY_COMM, @thread is just one of those that have its name, or are in its group. */
struct row {
	const struct thread *thread;
	const struct stack *stack;
	u64 samples;
	u64 weight;
	u32 slice;
	u8 flags;
};

/* @kin is the same for threads whose rows are one with BY_COMM. */
struct thread_weight {
	const struct thread *thread;
	const void *kin;
	u64 weights[NR_STATES];
};

/**
 * struct profile - see above
 * @metadata: the caller's
 * @event: of its samples; one of those in @metadata
 * @detail: see &enum profile_detail
 * @view: which frames the rows have; the caller may set it before the first sample
 * @by: NULL, or the keys by which threads are grouped; likewise
 * @threads: of struct thread_weight, by id; unused entries have no thread
 * @groups: their titles
 * @totals: of the rows; the caller sets the losses
 * @rows: of struct row *, in the order of their first samples
 * @origin: when the earliest sample started
 * @timeline_start: for BY_THREAD_AND_TIME, the caller points it at the time at which slice 0
 *	starts, in every profile that shares it. A 0 there becomes the start of the first sample
 * @last_time: of the latest sample
 * @slice_length: in nanoseconds; it doubles whenever the slices run out
 * @index: finds rows
 * @arena: holds them
 * @views: by id, the stacks as rows have them
 * @view_arena: holds those that differ from the samples'
 */
struct profile {
	const struct metadata *metadata;
	const struct event *event;
	enum profile_detail detail;
	enum view view;
	char *const *by;
	GArray *threads;
	struct interner groups;
	struct totals totals;
	GPtrArray *rows;
	u64 origin;
	u64 *timeline_start;
	u64 last_time;
	u64 slice_length;
	struct pair_map index;
	struct arena arena;
	struct pair_map views;
	struct arena view_arena;
};

/* Declares "row" for the statement that follows. */
#define for_each_row(profile) \
	for (const struct row **at = (const struct row **)(profile)->rows->pdata, *row = *at; row; \
	     row = *++at)

/* The first thread that has samples, from this id on; or NULL. */
const struct thread_weight *profile_thread(const struct profile *profile, u32 id);

static inline struct path row_path(struct labels *labels, const struct row *row)
{
	return labels_path(labels, row->thread, row->stack, row->flags);
}

/* See blame.h. */
static inline bool row_blames_caller(const struct profile *profile, const struct row *row)
{
	return row->flags || event_blames_callers(profile->event);
}

/* It is of the first event, unless the caller then sets another. */
void profile_init(struct profile *profile, const struct metadata *metadata,
		  enum profile_detail detail);
void profile_clear(struct profile *profile);

/* A sample_fn that does not fail. */
bool profile_add(void *profile, const struct named_sample *sample, GError **error);

/*
 * Shares always follow the weights. Counts are shares of a total that is the same in
 * every format: the samples, or for waits the microseconds, or the calls, hits or bytes.
 */
u64 profile_count(const struct profile *profile, u64 weight);
double profile_percent(const struct profile *profile, u64 weight);

/* That count for people, as amount_of() gives it; and a heading for a column of those. */
struct amount profile_amount(const struct profile *profile, u64 weight, bool noun);
const char *profile_amount_heading(const struct profile *profile);

/* Counts a series of weights so that rounding does not add up. @sum starts at 0. */
u64 profile_count_next(const struct profile *profile, u64 *sum, u64 weight);

/* The program that is nearest to the root, or NULL. */
const struct binary *stack_program(const struct named_part *user);

/* The program that has the most weight, or NULL. */
const struct binary *profile_program(const struct profile *profile);

/* New, printable strings: what was profiled; and how, where and when. */
char *profile_title(const struct profile *profile);
char *profile_subtitle(const struct profile *profile);

/* New sentences, ending with NULL, on what the profile leaves out. */
char **profile_caveats(const struct profile *profile);

#endif /* _STACKPROF_PROFILE_H */
