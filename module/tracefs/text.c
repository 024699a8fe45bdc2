// SPDX-License-Identifier: GPL-2.0
/* Frames and names as trace_pipe shows them. */
#include <linux/ctype.h>
#include <linux/string.h>

#include "module/tracefs/stream.h"

/* A line must fit in a page, or it is not shown at all. */
#define MAX_TEXT_BYTES	1500

static void print_frame(struct trace_seq *seq, u64 frame, bool kernel)
{
	unsigned int flags = stackprof_frame_flags(frame);
	unsigned long address = stackprof_frame_address(frame);

	if (flags & STACKPROF_FRAME_GUESS)
		trace_seq_puts(seq, "? ");

	if (flags & STACKPROF_FRAME_OBJECT)
		trace_seq_printf(seq, "#%u+0x%x", stackprof_frame_object(frame),
				 stackprof_frame_offset(frame));
	else if (!kernel)
		trace_seq_printf(seq, "0x%lx", address);
	else if (address == STACKPROF_ADDRESS_GUEST)
		trace_seq_puts(seq, "[guest]");
	else if (flags & STACKPROF_FRAME_EXACT)
		trace_seq_printf(seq, "%pS", (void *)address);
	else
		trace_seq_printf(seq, "%pB", (void *)address);
}

const char *sp_print_frames(struct trace_seq *seq, const void *frames, size_t size, bool kernel)
{
	const char *start = trace_seq_buffer_ptr(seq);
	const size_t count = size / sizeof(u64);
	size_t i;
	u64 frame;

	trace_seq_putc(seq, '{');
	for (i = 0; i < count; i++) {
		if (i)
			trace_seq_puts(seq, ", ");
		if (trace_seq_buffer_ptr(seq) - start > MAX_TEXT_BYTES) {
			trace_seq_printf(seq, "and %zu more", count - i);
			break;
		}
		memcpy(&frame, frames + i * sizeof(frame), sizeof(frame));
		print_frame(seq, frame, kernel);
	}
	trace_seq_putc(seq, '}');
	trace_seq_putc(seq, '\0');
	return trace_seq_has_overflowed(seq) ? "{...}" : start;
}

const char *sp_print_escaped(struct trace_seq *seq, const char *text)
{
	const char *start = trace_seq_buffer_ptr(seq);

	for (; *text && trace_seq_buffer_ptr(seq) - start < MAX_TEXT_BYTES; text++) {
		if (isascii(*text) && isprint(*text) && *text != '\\')
			trace_seq_putc(seq, *text);
		else
			trace_seq_printf(seq, "\\%03o", (u8)*text);
	}
	trace_seq_putc(seq, '\0');
	return start;
}
