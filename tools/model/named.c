// SPDX-License-Identifier: GPL-2.0
#include "tools/model/named.h"

const char *const state_names[] = { "running", "runnable", "asleep", "waiting", NULL };

static bool has_guess(const struct named_part *part)
{
	u8 flags = 0;

	for (u32 i = 0; i < part->nr_frames; i++)
		flags |= part->frames[i]->flags;
	return flags & STACKPROF_FRAME_GUESS;
}

enum verdict stack_judge(const struct stack *stack)
{
	if (part_is_cut(&stack->kernel) || part_is_cut(&stack->user))
		return VERDICT_CUT;
	if (stack->user.end == STACKPROF_END_NOUSER)
		return VERDICT_NOUSER;
	if (has_guess(&stack->kernel) || has_guess(&stack->user))
		return VERDICT_GUESSED;
	return VERDICT_WHOLE;
}

const char *cut_reason_name(unsigned int end)
{
	static const char *const names[STACKPROF_NR_ENDS] = {
		[STACKPROF_END_DEPTH] = "depth",
		[STACKPROF_END_NO_TABLE] = "no-table",
		[STACKPROF_END_NO_RULE] = "no-rule",
		[STACKPROF_END_NO_MAPPING] = "no-mapping",
		[STACKPROF_END_UNREADABLE] = "unreadable",
		[STACKPROF_END_BAD_FRAME] = "bad-frame",
		[STACKPROF_END_SPILL_LIMIT] = "spill-limit",
	};

	return names[end];
}

const char *wait_marker(unsigned int sample_flags)
{
	if (sample_flags & STACKPROF_SAMPLE_ASLEEP)
		return "[asleep]";
	return sample_flags & STACKPROF_SAMPLE_RUNNABLE ? "[runnable]" : NULL;
}
