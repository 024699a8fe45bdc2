// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>

#include "tools/sink/filter.h"
#include "tools/sink/labels.h"

enum {
	FRAME_SEEN = 1,
	FRAME_HAS_FUNCTION = 2,
	FRAME_HAS_OBJECT = 4,
};

enum { THREAD_UNSEEN, THREAD_KEPT, THREAD_DROPPED };

static const struct stack dropped;

static u8 match_frame(const struct filter *filter, const struct frame *frame)
{
	const struct location *location = &frame->location;
	bool function = !filter->function ||
			function_matches(&location->function, filter->function);
	bool object = !filter->object || object_matches(filter->object, location->binary);

	for (u32 i = 0; !function && i < frame_nr_inlined(frame, filter->inlined); i++)
		function = function_matches(&location->inlined[i], filter->function);
	return FRAME_SEEN | (function ? FRAME_HAS_FUNCTION : 0) | (object ? FRAME_HAS_OBJECT : 0);
}

static u8 match_part(struct filter *filter, const struct named_part *part)
{
	u8 found = 0;

	for (u32 i = 0; i < part->nr_frames; i++) {
		const struct frame *frame = part->frames[i];
		u8 *match;

		if (frame->id >= filter->matches->len)
			g_array_set_size(filter->matches, frame->id + 1);
		match = &g_array_index(filter->matches, u8, frame->id);
		*match = *match ?: match_frame(filter, frame);
		found |= *match;
	}
	return found;
}

static const struct stack *select_stack(struct filter *filter, const struct stack *stack)
{
	const struct named_part *kept = filter->kernel ? &stack->kernel : &stack->user;
	u8 found = match_part(filter, &stack->kernel) | match_part(filter, &stack->user);
	struct stack *copy;

	if ((filter->function && !(found & FRAME_HAS_FUNCTION)) ||
	    (filter->object && !(found & FRAME_HAS_OBJECT)))
		return &dropped;
	if (!filter->kernel && !filter->user)
		return stack;
	if (!kept->nr_frames && !part_is_cut(kept))
		return &dropped;
	copy = arena_copy(&filter->arena, stack, sizeof(*stack));
	*(filter->kernel ? &copy->user : &copy->kernel) =
		(struct named_part){ .end = STACKPROF_END_ABSENT };
	copy->verdict = stack_judge(copy);
	return copy;
}

static bool lists(const GArray *numbers, u32 number)
{
	for (u32 i = 0; numbers && i < numbers->len; i++)
		if (g_array_index(numbers, u32, i) == number)
			return true;
	return !numbers;
}

/* The kernel keeps only the start of a long name. */
static bool comm_matches(const char *comm, const char *wanted)
{
	return !strncmp(comm, wanted, STACKPROF_COMM_LEN - 1) || !fnmatch(wanted, comm, 0);
}

static bool keeps_thread(struct filter *filter, const struct thread *thread)
{
	u8 *verdict;

	if (thread->id >= filter->threads->len)
		g_array_set_size(filter->threads, thread->id + 1);
	verdict = &g_array_index(filter->threads, u8, thread->id);
	if (*verdict == THREAD_UNSEEN) {
		const bool kept = lists(filter->pids, thread->pid) &&
				  lists(filter->tids, thread->tid) &&
				  (!filter->comm || comm_matches(thread->comm, filter->comm)) &&
				  group_filter_keeps(&filter->groups, filter->metadata, thread);

		*verdict = kept ? THREAD_KEPT : THREAD_DROPPED;
		filter->saw_cgroup |= !!thread->cgroup;
	}
	return *verdict == THREAD_KEPT;
}

static bool keeps_time(const struct time_range *range, struct named_sample *sample)
{
	const u64 start = sample_start(sample);

	if (start >= range->from && sample->time < range->to)
		return true;
	if (MAX(start, range->from) >= MIN(sample->time, range->to))
		return false;
	sample->time = MIN(sample->time, range->to);
	sample->weight = sample->time - MAX(start, range->from);
	return true;
}

bool filter_apply(struct filter *filter, struct named_sample *sample)
{
	u32 id = sample->stack->id;

	if (!filter->started) {
		filter->started = true;
		filter->threads = g_array_new(FALSE, TRUE, sizeof(u8));
		filter->stacks = g_ptr_array_new();
		filter->matches = g_array_new(FALSE, TRUE, sizeof(u8));
	}
	if (!keeps_thread(filter, sample->thread) || !lists(filter->cpus, sample->cpu))
		return false;
	if ((filter->states && !(filter->states & 1 << sample_state(sample))) ||
	    !keeps_time(&filter->time, sample))
		return false;
	if (!filter->function && !filter->object && !filter->kernel && !filter->user)
		return true;

	if (id >= filter->stacks->len)
		g_ptr_array_set_size(filter->stacks, id + 1);
	if (!filter->stacks->pdata[id])
		filter->stacks->pdata[id] = (void *)select_stack(filter, sample->stack);
	sample->stack = filter->stacks->pdata[id];
	return sample->stack != &dropped;
}

void filter_clear(struct filter *filter)
{
	g_clear_pointer(&filter->pids, g_array_unref);
	g_clear_pointer(&filter->tids, g_array_unref);
	g_clear_pointer(&filter->cpus, g_array_unref);
	group_filter_clear(&filter->groups);
	g_clear_pointer(&filter->threads, g_array_unref);
	g_clear_pointer(&filter->stacks, g_ptr_array_unref);
	g_clear_pointer(&filter->matches, g_array_unref);
	arena_clear(&filter->arena);
}
