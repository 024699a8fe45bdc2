// SPDX-License-Identifier: GPL-2.0
#include "selftests/unit/traces/forge.h"

#define COMMON_BYTES	8
#define MAX_SHORT_EVENT	112

const struct machine machines[NR_MACHINES] = {
	{ 8, false }, { 8, true }, { 4, false }, { 4, true }
};

static const struct {
	const char *name;
	struct {
		const char *declaration;
		int size;
	} fields[13];
} types[] = {
	[FORGED_SAMPLE] = { "sample", {
		{ "u64 weight", 8 }, { "u32 seq", 4 }, { "u32 pid", 4 }, { "u32 tid", 4 },
		{ "u16 nr_kernel", 2 }, { "u16 nr_user", 2 }, { "char comm[16]", 16 },
		{ "u8 kernel_end", 1 }, { "u8 user_end", 1 }, { "u16 flags", 2 },
		{ "__data_loc u64[] kernel", 4 }, { "__data_loc u64[] user", 4 } } },
	[FORGED_FRAMES] = { "frames", {
		{ "u32 seq", 4 }, { "u32 first", 4 },
		{ "__data_loc u64[] kernel", 4 }, { "__data_loc u64[] user", 4 } } },
	[FORGED_OBJECT] = { "object", {
		{ "u64 ino", 8 }, { "u64 size", 8 }, { "s64 mtime_ns", 8 }, { "u32 id", 4 },
		{ "u32 dev", 4 }, { "u32 generation", 4 }, { "u16 kind", 2 }, { "u16 abi", 2 },
		{ "__data_loc char[] path", 4 } } },
	[FORGED_MODULE] = { "module", {
		{ "u64 start", 8 }, { "u64 size", 8 }, { "__data_loc char[] name", 4 } } },
	[FORGED_RUN] = { "run", {
		{ "u64 period", 8 }, { "u32 version", 4 }, { "u32 frequency", 4 },
		{ "char event[32]", 32 } } },
};

void forge_number(GString *to, const struct machine *machine, u64 value, int size)
{
	for (int i = 0; i < size; i++) {
		const int byte = machine->big_endian ? size - 1 - i : i;

		g_string_append_c(to, (char)(value >> 8 * byte));
	}
}

static void add_field(GString *text, const char *declaration, int offset, int size)
{
	g_string_append_printf(text, "\tfield:%s;\toffset:%d;\tsize:%d;\tsigned:0;\n", declaration,
			       offset, size);
}

char *forge_header_page(const struct machine *machine)
{
	GString *text = g_string_new(NULL);

	add_field(text, " u64 timestamp", 0, 8);
	add_field(text, " local_t commit", 8, machine->word);
	add_field(text, " int overwrite", 8, 1);
	add_field(text, " char data", 8 + machine->word, FORGED_PAGE_BYTES - 8 - machine->word);
	return g_string_free(text, FALSE);
}

char *forge_format(enum forged_type type)
{
	GString *text = g_string_new(NULL);
	int offset = COMMON_BYTES;

	g_string_printf(text, "name: stackprof_%s\nID: %d\nformat:\n", types[type].name, type);
	add_field(text, "unsigned short common_type", 0, 2);
	add_field(text, "int common_pid", 4, 4);
	g_string_append_c(text, '\n');
	for (int i = 0; types[type].fields[i].size; offset += types[type].fields[i++].size)
		add_field(text, types[type].fields[i].declaration, offset,
			  types[type].fields[i].size);
	return g_string_free(g_string_append(text, "\nprint fmt: \"forged\"\n"), FALSE);
}

struct tep_handle *forge_tep(const struct machine *machine)
{
	g_autofree char *header = forge_header_page(machine);
	struct tep_handle *tep = tep_alloc();

	tep_set_local_bigendian(tep, tep_is_bigendian());
	tep_set_file_bigendian(tep, machine->big_endian);
	tep_set_long_size(tep, machine->word);
	tep_parse_header_page(tep, header, strlen(header), machine->word);
	for (int type = FORGED_SAMPLE; type <= NR_FORGED_TYPES; type++) {
		g_autofree char *format = forge_format(type);

		tep_parse_event(tep, format, strlen(format), EVENT_SYSTEM);
	}
	return tep;
}

/* Fills the first @count fields. A field for text gets @text. */
static GString *begin(const struct machine *machine, enum forged_type type, const u64 *values,
		      size_t count, const char *text)
{
	GString *event = g_string_new(NULL);
	char padded[STACKPROF_TRACE_EVENT_LEN] = {};

	g_strlcpy(padded, text, sizeof(padded));
	forge_number(event, machine, type, 2);
	forge_number(event, machine, 0, 2);
	forge_number(event, machine, FORGED_PID, 4);
	for (size_t i = 0; i < count; i++) {
		const int size = types[type].fields[i].size;

		if (size > sizeof(u64))
			g_string_append_len(event, padded, size);
		else
			forge_number(event, machine, values[i], size);
	}
	return event;
}

static GString *end_with_frames(GString *event, const struct machine *machine,
				struct fragment fragment)
{
	const size_t start = event->len + 2 * sizeof(u32);
	const size_t kernel = fragment.nr_kernel * sizeof(u64);

	forge_number(event, machine, kernel << 16 | start, 4);
	forge_number(event, machine, fragment.nr_user * sizeof(u64) << 16 | (start + kernel), 4);
	for (u32 i = 0; i < fragment.nr_kernel + fragment.nr_user; i++)
		forge_number(event, machine, fragment.frames[i], 8);
	return event;
}

static GString *end_with_text(GString *event, const struct machine *machine, const char *text)
{
	forge_number(event, machine, (strlen(text) + 1) << 16 | (event->len + sizeof(u32)), 4);
	return g_string_append_len(event, text, (gssize)strlen(text) + 1);
}

GString *forge_sample(const struct machine *machine, struct fragment fragment, u32 more_user)
{
	const u32 nr_user = fragment.nr_user + more_user;
	const u64 values[] = {
		1000, fragment.seq, FORGED_PID, FORGED_PID + 1, fragment.nr_kernel, nr_user, 0,
		fragment.nr_kernel ? STACKPROF_END_ROOT : STACKPROF_END_ABSENT,
		nr_user ? STACKPROF_END_ROOT : STACKPROF_END_ABSENT, 0
	};

	return end_with_frames(begin(machine, FORGED_SAMPLE, values, ARRAY_SIZE(values), "task"),
			       machine, fragment);
}

GString *forge_frames(const struct machine *machine, struct fragment fragment, u32 first)
{
	const u64 values[] = { fragment.seq, first };

	return end_with_frames(begin(machine, FORGED_FRAMES, values, ARRAY_SIZE(values), ""),
			       machine, fragment);
}

GString *forge_object(const struct machine *machine, const struct stackprof_object *object)
{
	const u64 values[] = {
		object->ino, object->size, object->mtime_ns, object->id, object->dev,
		object->generation, object->kind, object->abi
	};

	return end_with_text(begin(machine, FORGED_OBJECT, values, ARRAY_SIZE(values), ""), machine,
			     object->path);
}

GString *forge_module(const struct machine *machine, const char *name, u64 start, u64 size)
{
	const u64 values[] = { start, size };

	return end_with_text(begin(machine, FORGED_MODULE, values, ARRAY_SIZE(values), ""), machine,
			     name);
}

GString *forge_run(const struct machine *machine, u32 version, const char *event)
{
	const u64 values[] = { 0, version, 999, 0 };

	return begin(machine, FORGED_RUN, values, ARRAY_SIZE(values), event);
}

void forge_page(GString *pages, const struct machine *machine, u64 time, GString *event)
{
	const size_t end = pages->len + FORGED_PAGE_BYTES, size = (event->len + 3) & ~3UL;
	const bool is_short = size <= MAX_SHORT_EVENT;
	const u32 words = is_short ? size / 4 : 0;

	forge_number(pages, machine, time, 8);
	forge_number(pages, machine, size + (is_short ? 4 : 8), machine->word);
	forge_number(pages, machine, machine->big_endian ? words << 27 : words, 4);
	if (!is_short)
		forge_number(pages, machine, size + 4, 4);
	g_string_append_len(pages, event->str, (gssize)event->len);
	g_string_free(event, TRUE);
	while (pages->len < end)
		g_string_append_c(pages, '\0');
}
