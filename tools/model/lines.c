// SPDX-License-Identifier: GPL-2.0
#include "tools/model/blame.h"
#include "tools/model/lines.h"

bool binary_is_program(const struct binary *binary)
{
	return binary->kind == BINARY_USER && *binary->path != '[' &&
	       !strstr(binary->path, ".so.") && !g_str_has_suffix(binary->path, ".so");
}

/* Nobody wants to learn that a loop's time went to its iterator's operator++. */
static bool is_own(const struct source_frame *source)
{
	static const char *const toolchain[] = {
		"/usr/include/", "/usr/lib/", "/usr/bin/../", "/usr/local/go/", "/usr/share/go",
		"/usr/src/rustc", "/rustc/",
	};

	for (size_t i = 0; i < ARRAY_SIZE(toolchain); i++)
		if (g_str_has_prefix(source->file, toolchain[i]))
			return false;
	return source->line && *source->file && !strstr(source->file, "/include/c++/") &&
	       !strstr(source->file, "/rustlib/src/");
}

u32 innermost_own_source(const struct source_frame *sources, u32 count)
{
	while (count > 1 && !is_own(&sources[count - 1]))
		count--;
	return count - 1;
}

static struct place place_in(const struct frame *frame)
{
	u32 level = frame->location.nr_inlined;
	const struct source_frame *source = frame_source(frame, level);

	while (level && !(frame_language(frame) ? source->line : is_own(source)))
		source = frame_source(frame, --level);
	return source->line && *source->file ? (struct place){ frame, level } : (struct place){};
}

static struct place blamed_line(const struct named_part *user)
{
	for (u32 i = 0; i < user->nr_frames; i++)
		if (blame_rank(user->frames[i], frame_source(user->frames[i], 0)) == BLAME_PROGRAM)
			return place_in(user->frames[i]);
	return (struct place){};
}

struct place stack_hot_line(const struct stack *stack, bool languages, bool blames)
{
	const struct named_part *user = &stack->user;
	struct place place = {};
	bool is_leaf = true;

	for (u32 i = 0; languages && !place.frame && i < user->nr_frames; i++)
		if (frame_language(user->frames[i]))
			place = place_in(user->frames[i]);
	if (!place.frame && blames)
		return blamed_line(user);
	if (!place.frame && stack->kernel.nr_frames)
		place = place_in(stack->kernel.frames[0]);
	for (u32 i = 0; !place.frame && i < user->nr_frames; i++) {
		const struct frame *frame = user->frames[i];

		if (frame_language(frame))
			continue;
		if (binary_is_program(frame->location.binary))
			return place_in(frame);
		if (is_leaf)
			place = place_in(frame);
		is_leaf = false;
	}
	return place;
}
