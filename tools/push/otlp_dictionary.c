// SPDX-License-Identifier: GPL-2.0
#include "tools/base/text.h"
#include "tools/push/otlp_dictionary.h"
#include "tools/sink/message.h"

#define TRACE_ID_BYTES	16
#define SPAN_ID_BYTES	8

/* The values of profile.frame.type. */
static const char *const frame_types[NR_LANGUAGES] = {
	[LANGUAGE_NONE] = "native",
	[LANGUAGE_PYTHON] = "cpython",
	[LANGUAGE_JAVA] = "jvm",
	[LANGUAGE_JAVASCRIPT] = "v8js",
};

void dictionary_init(struct dictionary *dictionary)
{
	struct arena *arena = &dictionary->numbering.arena;

	*dictionary = (struct dictionary){ .attributes = g_ptr_array_new(),
					   .stacks = g_ptr_array_new() };
	numbering_init(&dictionary->numbering);
	g_ptr_array_add(dictionary->attributes, message_new(arena, &otlp__attribute__descriptor));
	g_ptr_array_add(dictionary->stacks, message_new(arena, &otlp__stack__descriptor));
	intern(&dictionary->known_stacks, "", 0);
}

void dictionary_clear(struct dictionary *dictionary)
{
	g_ptr_array_unref(dictionary->attributes);
	g_ptr_array_unref(dictionary->stacks);
	interner_clear(&dictionary->known_attributes);
	interner_clear(&dictionary->known_stacks);
	numbering_clear(&dictionary->numbering);
}

Otlp__Value *dictionary_value(struct dictionary *dictionary, const char *text, u32 number)
{
	struct arena *arena = &dictionary->numbering.arena;
	Otlp__Value *value = message_new(arena, &otlp__value__descriptor);
	g_autofree char *printable = text ? text_printable(text) : NULL;

	value->kind_case = text ? OTLP__VALUE__KIND_TEXT : OTLP__VALUE__KIND_NUMBER;
	if (text)
		value->text = arena_string(arena, printable, strlen(printable));
	else
		value->number = number;
	return value;
}

s32 dictionary_attribute(struct dictionary *dictionary, const char *key, const char *text,
			 u32 number)
{
	const u32 name = number_string(&dictionary->numbering, key);
	const u32 pair[] = { name, text ? number_string(&dictionary->numbering, text) : number };
	const u32 place = interned_number(intern(&dictionary->known_attributes, pair,
						 sizeof(pair))) + 1;

	if (place == dictionary->attributes->len) {
		Otlp__Attribute *attribute = message_new(&dictionary->numbering.arena,
							 &otlp__attribute__descriptor);

		attribute->key = name;
		attribute->value = dictionary_value(dictionary, text, number);
		g_ptr_array_add(dictionary->attributes, attribute);
	}
	return place;
}

s32 dictionary_stack(struct dictionary *dictionary, const struct row *row)
{
	const GArray *locations = dictionary->numbering.stack;
	Otlp__Stack *stack;
	void *known;

	number_stack(&dictionary->numbering, row);
	known = intern(&dictionary->known_stacks, locations->data, locations->len * sizeof(u32));
	if (interned_number(known) == dictionary->stacks->len) {
		stack = message_new(&dictionary->numbering.arena, &otlp__stack__descriptor);
		stack->locations = known;
		stack->n_locations = locations->len;
		g_ptr_array_add(dictionary->stacks, stack);
	}
	return interned_number(known);
}

static s32 *new_attribute_list(struct dictionary *dictionary, const char *key, const char *text)
{
	const s32 place = dictionary_attribute(dictionary, key, text, 0);

	return arena_copy(&dictionary->numbering.arena, &place, sizeof(place));
}

/* A mapping must have a build id, so code without one is in none. */
static void set_frame(struct dictionary *dictionary, Otlp__Location *location,
		      const struct frame *frame, s32 **types)
{
	const struct binary *binary = frame->location.binary;
	const bool kernel = binary->kind == BINARY_KERNEL;
	s32 **type = &types[kernel ? NR_LANGUAGES : binary->language];

	*type = *type ?: new_attribute_list(dictionary, "profile.frame.type",
					    kernel ? "kernel" : frame_types[binary->language]);
	location->attributes = *type;
	location->n_attributes = 1;
	location->address = frame->location.address;
	if (*binary->build_id)
		location->mapping = number_binary(&dictionary->numbering, binary);
}

static void set_locations(struct dictionary *dictionary, Otlp__Dictionary *lists)
{
	struct numbering *numbering = &dictionary->numbering;
	s32 *types[NR_LANGUAGES + 1] = {};

	lists->n_locations = numbering->locations->len;
	lists->locations = message_array(&numbering->arena, &otlp__location__descriptor,
					 lists->n_locations);
	for (u32 i = 1; i < lists->n_locations; i++) {
		const struct numbered_location *from = numbering->locations->pdata[i];
		Otlp__Location *to = lists->locations[i];

		if (from->frame)
			set_frame(dictionary, to, from->frame, types);
		to->n_lines = from->nr_lines;
		to->lines = message_array(&numbering->arena, &otlp__line__descriptor, to->n_lines);
		for (u32 j = 0; j < from->nr_lines; j++) {
			to->lines[j]->function = from->lines[j].function;
			to->lines[j]->line = from->lines[j].line;
		}
	}
}

static void set_functions(struct numbering *numbering, Otlp__Dictionary *lists)
{
	lists->n_functions = numbering->functions->len;
	lists->functions = message_array(&numbering->arena, &otlp__function__descriptor,
					 lists->n_functions);
	for (u32 i = 1; i < lists->n_functions; i++) {
		const struct numbered_function *from = numbering->functions->pdata[i];
		Otlp__Function *to = lists->functions[i];

		*to = (Otlp__Function){ to->base, from->name, from->symbol, from->file,
					from->start_line };
	}
}

static void set_mappings(struct dictionary *dictionary, Otlp__Dictionary *lists)
{
	struct numbering *numbering = &dictionary->numbering;

	lists->n_mappings = numbering->binaries->len;
	lists->mappings = message_array(&numbering->arena, &otlp__mapping__descriptor,
					lists->n_mappings);
	for (u32 i = 1; i < lists->n_mappings; i++) {
		const struct binary *from = numbering->binaries->pdata[i];
		Otlp__Mapping *to = lists->mappings[i];

		*to = (Otlp__Mapping){ to->base, from->text_start, from->text_end,
				       from->text_offset, number_string(numbering, from->path) };
		to->n_attributes = 1;
		to->attributes = new_attribute_list(dictionary, "process.executable.build_id.gnu",
						    from->build_id);
	}
}

/* Some readers insist on the length of the ids, also in the empty link. */
static void set_links(struct arena *arena, Otlp__Dictionary *lists)
{
	u8 *zeros = arena_alloc(arena, TRACE_ID_BYTES);

	lists->n_links = 1;
	lists->links = message_array(arena, &otlp__link__descriptor, 1);
	lists->links[0]->trace.data = zeros;
	lists->links[0]->trace.len = TRACE_ID_BYTES;
	lists->links[0]->span.data = zeros;
	lists->links[0]->span.len = SPAN_ID_BYTES;
}

Otlp__Dictionary *dictionary_finish(struct dictionary *dictionary)
{
	struct numbering *numbering = &dictionary->numbering;
	Otlp__Dictionary *lists = message_new(&numbering->arena, &otlp__dictionary__descriptor);

	/* The locations add to the mappings, and both to the attributes and the strings. */
	set_locations(dictionary, lists);
	set_functions(numbering, lists);
	set_mappings(dictionary, lists);
	set_links(&numbering->arena, lists);
	lists->strings = (char **)numbering->strings->pdata;
	lists->n_strings = numbering->strings->len;
	lists->attributes = (Otlp__Attribute **)dictionary->attributes->pdata;
	lists->n_attributes = dictionary->attributes->len;
	lists->stacks = (Otlp__Stack **)dictionary->stacks->pdata;
	lists->n_stacks = dictionary->stacks->len;
	return lists;
}
