// SPDX-License-Identifier: GPL-2.0
#include "tools/base/text.h"
#include "tools/sink/labels.h"
#include "tools/sink/script.h"

#define MARKER_LINE(format)	"\t               0 " format " ([unknown])\n"

/* Readers take all up to the last " (" for the name, and want no blank in the file. */
static void print_function(FILE *out, const struct frame *frame, const struct source_frame *source,
			   const char *file, bool lines)
{
	const struct location *location = &frame->location;
	const enum language language = frame_language(frame);
	g_autofree char *text = source_text(frame, source, lines);

	fprintf(out, "\t%16llx %s%s%s+0x%llx (", location->address,
		frame->flags & STACKPROF_FRAME_GUESS ? "? " : "", text,
		language ? languages[language].mark : "",
		location->address - location->function_start);
	text_put(out, file, " ");
	fputs(")\n", out);
}

static void print_frame(FILE *out, const struct frame *frame, const struct output_options *options)
{
	const struct location *location = &frame->location;
	u32 nr_inlined = frame_nr_inlined(frame, options->inlined);

	for (u32 i = 0; i <= nr_inlined; i++) {
		u32 level = options->script_from_root ? i : nr_inlined - i;

		print_function(out, frame, level ? &location->inlined[level - 1] : &location->function,
			       level && !frame_language(frame) ? "inlined" : location->binary->path,
			       options->lines);
	}
}

static void print_part(FILE *out, const struct named_part *part,
		       const struct output_options *options)
{
	bool from_root = options->script_from_root;

	if (from_root && part_is_cut(part))
		fprintf(out, MARKER_LINE("[cut:%s]"), cut_reason_name(part->end));
	for (u32 i = 0; i < part->nr_frames; i++)
		print_frame(out, part->frames[from_root ? part->nr_frames - 1 - i : i], options);
	if (!from_root && part_is_cut(part))
		fprintf(out, MARKER_LINE("[cut:%s]"), cut_reason_name(part->end));
}

static void print_heading(FILE *out, const struct named_sample *sample, const char *event)
{
	const struct thread *thread = sample->thread;
	g_autofree char *comm = function_text(thread->comm);
	bool comment = *comm == '#';

	/* Two blanks, since readers want at least two characters before the last one. */
	fprintf(out, "%s%s  %u/%u [%03u] %llu.%06llu: %10llu ", comment ? "\\x23" : "",
		comm + comment, thread->pid, thread->tid, sample->cpu, sample->time / NSEC_PER_SEC,
		sample->time % NSEC_PER_SEC / NSEC_PER_USEC, sample->weight);
	text_put(out, *event ? event : "unknown", " ");
	fputs(":\n", out);
}

void script_print(FILE *out, const struct named_sample *sample, const char *event,
		  const struct output_options *options)
{
	static const struct output_options defaults;
	const char *wait = wait_marker(sample->flags);
	const struct stack *stack;
	struct arena arena = {};
	bool from_root;

	options = options ?: &defaults;
	stack = stack_view(sample->stack, options->view, &arena);
	from_root = options->script_from_root;
	print_heading(out, sample, event);
	if (wait && !from_root)
		fprintf(out, MARKER_LINE("%s"), wait);
	print_part(out, from_root ? &stack->user : &stack->kernel, options);
	print_part(out, from_root ? &stack->kernel : &stack->user, options);
	if (wait && from_root)
		fprintf(out, MARKER_LINE("%s"), wait);
	fputc('\n', out);
	arena_clear(&arena);
}
