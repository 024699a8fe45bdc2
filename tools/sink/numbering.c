// SPDX-License-Identifier: GPL-2.0
#include "tools/base/text.h"
#include "tools/sink/numbering.h"

/* The second key in &numbering.numbers. */
enum { KEY_BINARY = 1, KEY_FRAME, KEY_MARKER };

struct known_source {
	const char *symbol;
	u32 start_line;
	bool guessed;
	u32 function;
};

static GPtrArray *new_list(void)
{
	GPtrArray *list = g_ptr_array_new();

	g_ptr_array_add(list, NULL);
	return list;
}

void numbering_init(struct numbering *numbering)
{
	*numbering = (struct numbering){
		.strings = g_ptr_array_new_with_free_func(g_free),
		.binaries = new_list(),
		.functions = new_list(),
		.locations = new_list(),
		.stack = g_array_new(FALSE, FALSE, sizeof(u32)),
	};
	number_string(numbering, "");
}

void numbering_clear(struct numbering *numbering)
{
	g_ptr_array_unref(numbering->strings);
	g_ptr_array_unref(numbering->binaries);
	g_ptr_array_unref(numbering->functions);
	g_ptr_array_unref(numbering->locations);
	g_array_unref(numbering->stack);
	interner_clear(&numbering->raw_strings);
	interner_clear(&numbering->known_functions);
	pair_map_clear(&numbering->sources);
	pair_map_clear(&numbering->numbers);
	arena_clear(&numbering->arena);
}

u32 number_string(struct numbering *numbering, const char *raw)
{
	const u32 number = interned_number(intern(&numbering->raw_strings, raw, strlen(raw)));

	if (number == numbering->strings->len)
		g_ptr_array_add(numbering->strings, text_printable(raw));
	return number;
}

static u32 recall(const struct numbering *numbering, u64 key, int kind)
{
	return GPOINTER_TO_UINT(pair_map_get(&numbering->numbers, key, kind));
}

static u32 add(struct numbering *numbering, u64 key, int kind, GPtrArray *list, const void *item)
{
	pair_map_set(&numbering->numbers, key, kind, GUINT_TO_POINTER(list->len));
	g_ptr_array_add(list, (void *)item);
	return list->len - 1;
}

u32 number_binary(struct numbering *numbering, const struct binary *binary)
{
	return recall(numbering, (size_t)binary, KEY_BINARY) ?:
	       add(numbering, (size_t)binary, KEY_BINARY, numbering->binaries, binary);
}

static u32 number_function(struct numbering *numbering, const struct numbered_function *function)
{
	void *known = intern(&numbering->known_functions, function, sizeof(*function));
	const u32 number = interned_number(known) + 1;

	if (number == numbering->functions->len)
		g_ptr_array_add(numbering->functions, known);
	return number;
}

/* Given a symbol that is the same as the name, pprof would tidy both as C++. */
static u32 number_source(struct numbering *numbering, const struct source_frame *source,
			 bool guessed)
{
	g_autofree char *name = function_text(source->name);
	g_autofree char *marked = guessed ? g_strconcat("? ", name, NULL) : NULL;
	struct numbered_function function = { .start_line = source->start_line };

	function.name = number_string(numbering, marked ?: name);
	function.symbol = number_string(numbering, source->linkage_name);
	function.file = number_string(numbering, source->file);
	return number_function(numbering, &function);
}

/* Most frames are in a function that an earlier one was in, and share its strings. */
static u32 recall_source(struct numbering *numbering, const struct source_frame *source,
			 bool guessed)
{
	const size_t name = (size_t)source->name, file = (size_t)source->file;
	struct known_source *known = pair_map_get(&numbering->sources, name, file);

	if (!known) {
		known = arena_alloc(&numbering->arena, sizeof(*known));
		pair_map_set(&numbering->sources, name, file, known);
	}
	if (known->symbol != source->linkage_name || known->start_line != source->start_line ||
	    known->guessed != guessed)
		*known = (struct known_source){ source->linkage_name, source->start_line, guessed,
						number_source(numbering, source, guessed) };
	return known->function;
}

static struct numbered_location *new_location(struct numbering *numbering, u32 nr_lines)
{
	struct numbered_location *location =
		arena_alloc(&numbering->arena,
			    sizeof(*location) + nr_lines * sizeof(*location->lines));

	location->nr_lines = nr_lines;
	return location;
}

static u32 add_frame(struct numbering *numbering, const struct frame *frame)
{
	const u32 nr_inlined = frame->location.nr_inlined;
	struct numbered_location *location = new_location(numbering, nr_inlined + 1);

	location->frame = frame;
	for (u32 i = 0; i <= nr_inlined; i++) {
		const struct source_frame *source = frame_source(frame, nr_inlined - i);

		location->lines[i].function = recall_source(numbering, source,
							    frame->flags & STACKPROF_FRAME_GUESS);
		location->lines[i].line = source->line;
	}
	return add(numbering, frame->id, KEY_FRAME, numbering->locations, location);
}

static void push_marker(struct numbering *numbering, const char *text)
{
	const struct numbered_function function = { number_string(numbering, text) };
	u32 number = recall(numbering, function.name, KEY_MARKER);

	if (!number) {
		struct numbered_location *location = new_location(numbering, 1);

		location->lines[0].function = number_function(numbering, &function);
		number = add(numbering, function.name, KEY_MARKER, numbering->locations, location);
	}
	g_array_append_val(numbering->stack, number);
}

static void push_part(struct numbering *numbering, const struct named_part *part)
{
	const u32 start = numbering->stack->len;

	g_array_set_size(numbering->stack, start + part->nr_frames);
	for (u32 i = 0; i < part->nr_frames; i++)
		g_array_index(numbering->stack, u32, start + i) =
			recall(numbering, part->frames[i]->id, KEY_FRAME) ?:
			add_frame(numbering, part->frames[i]);
	if (part_is_cut(part)) {
		g_autofree char *marker = g_strdup_printf("[cut:%s]", cut_reason_name(part->end));

		push_marker(numbering, marker);
	}
}

void number_stack(struct numbering *numbering, const struct row *row)
{
	g_array_set_size(numbering->stack, 0);
	if (wait_marker(row->flags))
		push_marker(numbering, wait_marker(row->flags));
	push_part(numbering, &row->stack->kernel);
	push_part(numbering, &row->stack->user);
}
