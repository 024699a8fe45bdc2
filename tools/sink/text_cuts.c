// SPDX-License-Identifier: GPL-2.0
/* The section of the text report that says why stacks were cut, where, and what helps. */
#include "tools/base/text.h"
#include "tools/sink/format.h"

#define MAX_FILES	10

static const char *const remedies[STACKPROF_NR_ENDS] = {
	[STACKPROF_END_DEPTH] =
		"The stack is deeper than the limit. Raise --max-depth; if its frames are\n"
		"  guesses, raise /proc/stackprof/scan_depth.",
	[STACKPROF_END_NO_TABLE] =
		"The file's unwind tables were missing or not loaded. Record without\n"
		"  --no-spill; install the file's debug package; or rebuild it with\n"
		"  -fasynchronous-unwind-tables.",
	[STACKPROF_END_NO_RULE] =
		"The unwind tables do not cover this code. Give assembly .cfi directives;\n"
		"  build other code with -fasynchronous-unwind-tables or frame pointers.",
	[STACKPROF_END_NO_MAPPING] =
		"A return address is in no executable mapping: code was unmapped, a uretprobe\n"
		"  is set, or JIT code keeps no frame pointer (for Java, use\n"
		"  -XX:+PreserveFramePointer). Or the process kept its mappings locked for long,\n"
		"  as in a storm of forks or mmaps; mlockall() in each process avoids that.",
	[STACKPROF_END_UNREADABLE] =
		"A page of the stack was not in memory, and an interrupt cannot wait for it.\n"
		"  If this is common, check for swapping, or lock the program's memory. With\n"
		"  a hardware counter, it also means that the task was just leaving its CPU.",
	[STACKPROF_END_BAD_FRAME] =
		"A frame did not lead up the stack. The code switches stacks, or its unwind\n"
		"  tables are wrong: look at the last function that was found. If none was,\n"
		"  the kernel was moving the task, as into a signal handler, and it is no fault.",
	[STACKPROF_END_SPILL_LIMIT] =
		"The stack was too large to copy while a table was being loaded. Record again,\n"
		"  now that the table is cached, or for longer.",
};

struct cut {
	const char *file;
	u64 samples;
	u8 end;
};

static int compare_cuts(const void *a, const void *b)
{
	const struct cut *left = *(const struct cut **)a, *right = *(const struct cut **)b;

	if (left->end != right->end)
		return left->end - right->end;
	if (left->samples != right->samples)
		return left->samples < right->samples ? 1 : -1;
	return strcmp(left->file, right->file);
}

/* A cut is put down to the file of the last frame that was found. */
static GPtrArray *gather_cuts(const struct profile *profile)
{
	GPtrArray *cuts = g_ptr_array_new_with_free_func(g_free);
	struct pair_map index = {};

	for_each_row(profile) {
		const struct named_part *part = stack_cut_part(row->stack);
		const char *file = "[unknown]";
		struct cut *cut;

		if (row->stack->verdict != VERDICT_CUT)
			continue;
		if (part->nr_frames)
			file = part->frames[part->nr_frames - 1]->location.binary->path;
		cut = pair_map_get(&index, (size_t)file, part->end);
		if (!cut) {
			cut = g_memdup2(&(struct cut){ file, 0, part->end }, sizeof(*cut));
			pair_map_set(&index, (size_t)file, part->end, cut);
			g_ptr_array_add(cuts, cut);
		}
		cut->samples += row->samples;
	}
	pair_map_clear(&index);
	g_ptr_array_sort(cuts, compare_cuts);
	return cuts;
}

/* Returns the index of the first cut that has another reason. */
static u32 write_reason(const struct report *report, const GPtrArray *cuts, u32 first)
{
	struct cut *const *all = (struct cut **)cuts->pdata;
	u8 end = all[first]->end;
	u64 rest = report->profile->totals.cuts[end];
	u32 i;

	fprintf(report->out, "\n  %s: %s\n", cut_reason_name(end), remedies[end]);
	for (i = first; i < cuts->len && all[i]->end == end; i++) {
		if (i - first >= MAX_FILES && report->options->min_percent)
			continue;
		fprintf(report->out, "%12llu  %-12s ", all[i]->samples, cut_reason_name(end));
		text_put(report->out, all[i]->file, "");
		fputc('\n', report->out);
		rest -= all[i]->samples;
	}
	if (rest)
		fprintf(report->out, "%12llu  %-12s (other files)\n", rest, cut_reason_name(end));
	return i;
}

void write_cuts(const struct report *report)
{
	g_autoptr(GPtrArray) cuts = gather_cuts(report->profile);

	if (cuts->len)
		fputs("\nCut stacks: samples by reason, and by the file where the walk stopped\n",
		      report->out);
	for (u32 i = 0; i < cuts->len;)
		i = write_reason(report, cuts, i);
}
