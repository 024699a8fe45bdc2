// SPDX-License-Identifier: GPL-2.0
/*
 * A function's record has tables from pc to file, to line, and to an entry in its tree of
 * inlined calls. An entry has the name of what was inlined, and a pc that stands for the call.
 */
#include "tools/cfi/cursor.h"
#include "tools/elf/gopclntab.h"
#include "tools/symbols/golines.h"
#include "tools/symbols/symbolizer.h"

/* Places in a record. After the flags come a count, the offsets of tables, and those of data. */
#define RECORD_FILES		20
#define RECORD_LINES		24
#define RECORD_NR_TABLES	28
#define RECORD_UNIT		32
#define RECORD_START_LINE	36	/* from Go 1.20 on */
#define FLAGS_TO_NR_DATA	2
#define FLAGS_TO_TABLES		3
#define FLAGS_1_18		37
#define INLINING_TABLE		2
#define INLINING_DATA		3
#define NO_DATA			0xffffffff

/* Where the module data may say what offsets of data count from. Versions add words before it. */
#define FIRST_BASE_WORD		38
#define LAST_BASE_WORD		48
#define TREES_TO_CHECK		64

#define MAX_DEPTH		255
#define MAX_DATA_BYTES		(64U << 20)
/* A tree does not say how long it is. */
#define MAX_TREE_BYTES		(256U << 10)

/* @format has only the byte order of the file, which is closed by the time that this is used. */
struct go_lines {
	struct go_table *table;
	struct elf_file format;
	u8 *data;
	u64 data_size;
};

struct inlined_call {
	const char *name;
	u32 pc_offset;
	u32 start_line;
};

static u32 number_in(const struct go_lines *lines, const u8 *bytes, u64 size, u64 at)
{
	return at < size && size - at >= sizeof(u32) ?
	       elf_file_number(&lines->format, bytes + at, sizeof(u32)) : 0;
}

static u32 field(const struct go_lines *lines, const struct go_function *function, u64 at)
{
	return number_in(lines, lines->table->functions, lines->table->functions_size,
			 function->record + at);
}

/* -1 if the table at @offset has no value there. */
static s32 value_at(const struct go_lines *lines, u32 offset, u64 pc_offset)
{
	const struct go_table *table = lines->table;
	struct cursor pairs;
	u32 value = -1;
	u64 end = 0;

	if (!offset || offset >= table->values_size)
		return -1;
	pairs = cursor_over(table->values + offset, table->values_size - offset, false);
	while (cursor_more(&pairs)) {
		const u32 change = cursor_uleb(&pairs);

		if (!change && end)
			break;
		value += change >> 1 ^ -(change & 1);
		end += (u64)(u32)cursor_uleb(&pairs) * table->quantum;
		if (pc_offset < end)
			return (s32)value;
	}
	return -1;
}

/* The offset of its tree of inlined calls, or NO_DATA. */
static u32 tree_of(const struct go_lines *lines, const struct go_function *function)
{
	const struct go_table *table = lines->table;
	const u64 count_at = function->record + table->flags_offset + FLAGS_TO_NR_DATA;
	const u64 nr_tables = field(lines, function, RECORD_NR_TABLES);

	if (count_at >= table->functions_size || table->functions[count_at] <= INLINING_DATA ||
	    nr_tables <= INLINING_TABLE)
		return NO_DATA;
	return field(lines, function, table->flags_offset + FLAGS_TO_TABLES +
				      (nr_tables + INLINING_DATA) * sizeof(u32));
}

/* Go 1.20 made the entries shorter, and added the start line. False unless this one makes sense. */
static bool read_call(const struct go_lines *lines, const struct go_function *function,
		      const u8 *tree, u64 size, u32 index, struct inlined_call *call)
{
	const struct go_table *table = lines->table;
	const u64 at = table->flags_offset == FLAGS_1_18 ? index * 20ULL + 12 : index * 16ULL + 4;
	const u32 name = number_in(lines, tree, size, at);

	if (at + 2 * sizeof(u32) > size || name >= table->names_size ||
	    (name && table->names[name - 1]))
		return false;
	*call = (struct inlined_call){ table->names + name,
				       number_in(lines, tree, size, at + sizeof(u32)) };
	if (table->flags_offset != FLAGS_1_18)
		call->start_line = number_in(lines, tree, size, at + 2 * sizeof(u32));
	return call->pc_offset < function->end - function->start;
}

static bool is_base(const struct go_lines *lines, const struct elf_file *file, u64 base)
{
	const size_t size = 32;
	struct go_function function;
	struct inlined_call call;
	u32 nr_named = 0;

	for (u32 i = 0; i < lines->table->nr_functions && nr_named < TREES_TO_CHECK; i++) {
		g_autofree u8 *tree = NULL;

		go_table_function(lines->table, i, &function);
		if (tree_of(lines, &function) == NO_DATA)
			continue;
		tree = elf_file_read_at(file, base + tree_of(lines, &function), size);
		if (!tree || !read_call(lines, &function, tree, size, 0, &call))
			return false;
		nr_named += call.name != lines->table->names;
	}
	return nr_named;
}

static void read_trees(struct go_lines *lines, const struct elf_file *file)
{
	const u64 size = (LAST_BASE_WORD + 1ULL) * file->word;
	g_autofree u8 *module = elf_file_read_at(file, lines->table->module, size);
	struct go_function function;
	const GElf_Phdr *segment;
	u64 base, last = 0;

	if (!module)
		return;
	elf_file_relocate(file, lines->table->module, module, size);
	for (u32 i = 0; i < lines->table->nr_functions; i++) {
		go_table_function(lines->table, i, &function);
		if (tree_of(lines, &function) != NO_DATA)
			last = MAX(last, tree_of(lines, &function));
	}
	for (size_t word = FIRST_BASE_WORD; word <= LAST_BASE_WORD && !lines->data; word++) {
		base = elf_file_number(file, module + word * file->word, file->word);
		segment = elf_file_segment_at(file, base);
		if (!segment || !is_base(lines, file, base))
			continue;
		lines->data_size = MIN(MIN(last + MAX_TREE_BYTES, MAX_DATA_BYTES),
				       segment->p_vaddr + segment->p_filesz - base);
		lines->data = elf_file_read_at(file, base, lines->data_size);
	}
	if (!lines->data)
		lines->data_size = 0;
}

struct go_lines *go_lines_new(const struct elf_file *file)
{
	struct go_table *table = go_table_read(file);
	struct go_lines *lines;

	if (!table)
		return NULL;
	lines = g_new(struct go_lines, 1);
	*lines = (struct go_lines){ table, { .big_endian = file->big_endian } };
	table->file = &lines->format;
	read_trees(lines, file);
	return lines;
}

void go_lines_free(struct go_lines *lines)
{
	if (!lines)
		return;
	go_table_free(lines->table);
	g_free(lines->data);
	g_free(lines);
}

size_t go_lines_bytes(const struct go_lines *lines)
{
	return lines ?
	       lines->table->functions - lines->table->bytes + lines->table->functions_size +
		       lines->data_size : 0;
}

static struct source_frame place_at(const struct go_lines *lines,
				    const struct go_function *function, u64 pc_offset)
{
	const struct go_table *table = lines->table;
	const s32 line = value_at(lines, field(lines, function, RECORD_LINES), pc_offset);
	const s32 number = value_at(lines, field(lines, function, RECORD_FILES), pc_offset);
	const u64 size = (const char *)table->values - table->files;
	const u32 name = number_in(lines, table->units, (const u8 *)table->files - table->units,
				   ((u64)field(lines, function, RECORD_UNIT) + number) *
				   sizeof(u32));
	const bool has_file = number >= 0 && name < size &&
			      memchr(table->files + name, 0, size - name);

	return (struct source_frame){ .name = function->name, .linkage_name = "",
				      .file = has_file ? table->files + name : "",
				      .line = MAX(line, 0) };
}

bool go_lines_find(const struct go_lines *lines, u64 address, GArray *frames)
{
	const guint first = frames->len;
	struct go_function function;
	struct inlined_call call;
	u32 tree, indexes;

	/* C that Go's linker took in has a record, but no tables. */
	if (!lines || !go_table_find(lines->table, address, &function) || !function.frame_sizes)
		return false;
	tree = tree_of(lines, &function);
	indexes = field(lines, &function, lines->table->flags_offset + FLAGS_TO_TABLES +
					  INLINING_TABLE * sizeof(u32));
	for (u64 pc_offset = address - function.start;; pc_offset = call.pc_offset) {
		struct source_frame frame = place_at(lines, &function, pc_offset);
		const s32 index = tree < lines->data_size ? value_at(lines, indexes, pc_offset) :
				  -1;
		const bool inlined = index >= 0 && frames->len - first < MAX_DEPTH &&
				     read_call(lines, &function, lines->data + tree,
					       lines->data_size - tree, index, &call);

		if (inlined) {
			frame.name = call.name;
			frame.start_line = call.start_line;
		} else if (lines->table->flags_offset != FLAGS_1_18) {
			frame.start_line = field(lines, &function, RECORD_START_LINE);
		}
		g_array_insert_val(frames, first, frame);
		if (!inlined)
			return true;
	}
}
