// SPDX-License-Identifier: GPL-2.0
#include "tools/base/text.h"
#include "tools/sink/labels.h"
#include "tools/sink/script.h"

#define MARKER_LINE(format)	"\t               0 " format " ([unknown])\n"

/*
 * FlameGraph and inferno take code in a file such as "[jit]" for the kernel's, and know generated
 * code by the name of perf's map. They also cut a function's name at its first parenthesis, so a
 * language's source file stands where a binary would.
 */
static void print_file(FILE *out, const struct frame *frame, u32 level, u32 pid)
{
	const struct binary *binary = frame->location.binary;
	const char *source = frame_source(frame, level)->file;

	if (binary->language && *source)
		text_put(out, source, " ");
	else if (binary->kind == BINARY_JIT)
		fprintf(out, "/tmp/perf-%u.map", pid);
	else
		text_put(out, level ? "inlined" : binary->path, " ");
}

/* Readers take all up to the last " (" for the name, and want no blank in the file. */
static void print_frame(FILE *out, const struct frame *frame, u32 pid,
			const struct output_options *options)
{
	const struct location *location = &frame->location;
	const enum language language = frame_language(frame);
	const u32 nr_inlined = frame_nr_inlined(frame, options->inlined);

	for (u32 i = 0; i <= nr_inlined; i++) {
		const u32 level = options->script_from_root ? i : nr_inlined - i;
		const struct source_frame *source = frame_source(frame, level);
		g_autofree char *text = options->lines ? source_text(frame, source, true) :
							 function_text(source->name);

		fprintf(out, "\t%16llx %s%s%s+0x%llx (", location->address,
			frame->flags & STACKPROF_FRAME_GUESS ? "? " : "", text,
			language ? languages[language].mark : "",
			location->address - location->function_start);
		print_file(out, frame, level, pid);
		fputs(")\n", out);
	}
}

static void print_part(FILE *out, const struct named_part *part, u32 pid,
		       const struct output_options *options)
{
	bool from_root = options->script_from_root;

	if (from_root && part_is_cut(part))
		fprintf(out, MARKER_LINE("[cut:%s]"), cut_reason_name(part->end));
	for (u32 i = 0; i < part->nr_frames; i++)
		print_frame(out, part->frames[from_root ? part->nr_frames - 1 - i : i], pid,
			    options);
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
	print_part(out, from_root ? &stack->user : &stack->kernel, sample->thread->pid, options);
	print_part(out, from_root ? &stack->kernel : &stack->user, sample->thread->pid, options);
	if (wait && from_root)
		fprintf(out, MARKER_LINE("%s"), wait);
	fputc('\n', out);
	arena_clear(&arena);
}
