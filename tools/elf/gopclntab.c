// SPDX-License-Identifier: GPL-2.0
/*
 * The table gives each function as an offset from the start of Go's code. That is
 * not the start of .text when C code is linked in, and since Go 1.26 the table's
 * header no longer holds it. So the table is found as the runtime finds it, from
 * the module data (runtime.firstmoduledata):
 *
 *	module data, writable		table, read-only
 *	  header ---------------------->  magic, counts, offsets of the parts below
 *	  names, length --------------->  names
 *	  ...				  ...
 *	  values, length -------------->  tables from pc to value
 *	  functions, length ----------->  { code offset, record offset } of each function
 *	  first pc, last pc		  the code offset at which the last one ends
 *	  start of the code		  records
 *
 * The module data has no symbol in a stripped file and no magic number, so it is
 * searched for. It is believed only if it agrees with the table in everything that
 * both state. That also passes over the table of an embedded Go program.
 */
#include <string.h>

#include "tools/elf/gopclntab.h"

#define MAGIC_1_18		0xfffffff0
#define MAGIC_1_20		0xfffffff1

#define MAX_TABLE_BYTES		(256U << 20)
#define MAX_SEARCH_BYTES	(256U << 20)
#define MAX_NOTE_BYTES		4096
/* Of segments searched, and of tables read. */
#define MAX_TRIES		16

/* The header starts with a magic number, two zeroes, and these bytes. Words follow. */
#define HEADER_QUANTUM		6
#define HEADER_WORD_SIZE	7
#define HEADER_WORDS		8

/* The parts of the table, in the order in which they lie and both structures list them. */
enum part { NAMES, UNITS, FILES, VALUES, FUNCTIONS, NR_PARTS };

enum header_word {
	HEADER_NR_FUNCTIONS,
	HEADER_NR_FILES,
	HEADER_TEXT,
	HEADER_PARTS,
	NR_HEADER_WORDS = HEADER_PARTS + NR_PARTS
};

struct slice {
	u64 address;
	u64 length;
	u64 capacity;
};

/* The leading words of the module data, which are the same in every version. */
struct module_data {
	u64 header;
	struct slice parts[NR_PARTS];
	struct slice list;
	u64 buckets;
	u64 first_pc;
	u64 last_pc;
	u64 text;
};

#define NR_MODULE_WORDS		(sizeof(struct module_data) / sizeof(u64))

#define LIST_ENTRY_SIZE		8
/* Places in the record of a function. Go 1.20 put a line number before the flags. */
#define RECORD_START		0
#define RECORD_NAME		4
#define RECORD_FRAME_SIZES	16
#define RECORD_FLAGS_1_18	37
#define RECORD_FLAGS_1_20	41

static bool has_go_note(const struct elf_file *file, const GElf_Phdr *segment)
{
	Elf_Data *notes = elf_getdata_rawchunk(file->elf, (s64)segment->p_offset,
					       MIN(segment->p_filesz, MAX_NOTE_BYTES), ELF_T_NHDR);
	size_t next = 0, name, contents;
	GElf_Nhdr note;

	while (notes && (next = gelf_getnote(notes, next, &note, &name, &contents)))
		if (note.n_namesz >= sizeof("Go") &&
		    !memcmp((char *)notes->d_buf + name, "Go", sizeof("Go")))
			return true;
	return false;
}

bool elf_file_is_go(const struct elf_file *file)
{
	GElf_Shdr header;
	size_t i;

	if (elf_file_section(file, ".go.buildinfo", &header) ||
	    elf_file_section(file, ".gopclntab", &header))
		return true;
	for (i = 0; i < MIN(file->nr_segments, MAX_TRIES); i++)
		if (file->segments[i].p_type == PT_NOTE && has_go_note(file, &file->segments[i]))
			return true;
	return false;
}

static u64 word_at(const struct elf_file *file, const u8 *words, size_t index)
{
	return elf_file_number(file, words + index * file->word, file->word);
}

static u32 function_field(const struct go_table *table, u64 offset)
{
	return elf_file_number(table->file, table->functions + offset, sizeof(u32));
}

/* @index may be one past the last function, for where that ends. */
static u32 code_offset(const struct go_table *table, u64 index)
{
	return function_field(table, index * LIST_ENTRY_SIZE);
}

static u64 record_offset(const struct go_table *table, u64 index)
{
	return function_field(table, index * LIST_ENTRY_SIZE + sizeof(u32));
}

void go_table_function(const struct go_table *table, u32 index, struct go_function *function)
{
	const u64 record = record_offset(table, index);
	const u32 frame_sizes = function_field(table, record + RECORD_FRAME_SIZES);

	*function = (struct go_function){
		.start = table->text + code_offset(table, index),
		.end = table->text + code_offset(table, index + 1),
		.name = table->names + function_field(table, record + RECORD_NAME),
		.flags = table->functions[record + table->flags_offset],
		.record = record,
		.frame_sizes = frame_sizes ? table->values + frame_sizes : NULL,
		.frame_sizes_limit = table->values_size - frame_sizes,
	};
}

bool go_table_find(const struct go_table *table, u64 address, struct go_function *function)
{
	u32 low = 0, high = table->nr_functions;

	while (low < high) {
		const u32 middle = low + (high - low) / 2;

		go_table_function(table, middle, function);
		if (address < function->start)
			high = middle;
		else if (address >= function->end)
			low = middle + 1;
		else
			return true;
	}
	return false;
}

bool go_is_injected(const struct go_function *function)
{
	static const char *const names[] = {
		"runtime.asyncPreempt", "runtime.sigpanic", "runtime.sigpanic0",
		"runtime.debugCallV2", NULL
	};

	return g_strv_contains(names, function->name);
}

static bool in_one_segment(const struct elf_file *file, u64 start, u64 end, u32 flag)
{
	const GElf_Phdr *segment = elf_file_segment_at(file, start);

	return segment && (segment->p_flags & flag) && start < end &&
	       end - segment->p_vaddr <= segment->p_filesz;
}

/* What can be checked without reading the table. It keeps each part inside the table. */
static bool is_plausible(const struct elf_file *file, const struct module_data *module)
{
	const struct slice *functions = &module->parts[FUNCTIONS];
	u64 used = HEADER_WORDS + (u64)NR_HEADER_WORDS * file->word;
	size_t i;

	for (i = 0; i < NR_PARTS; i++) {
		const struct slice *part = &module->parts[i];
		const u64 offset = part->address - module->header;

		if (offset < used || offset > MAX_TABLE_BYTES ||
		    part->length > MAX_TABLE_BYTES - offset || part->length != part->capacity)
			return false;
		/* Some versions count the units in bytes, others in entries. */
		used = offset + (i == UNITS ? 0 : part->length);
	}
	return module->parts[NAMES].length && module->list.address == functions->address &&
	       module->list.length > 1 &&
	       module->list.length <= functions->length / LIST_ENTRY_SIZE;
}

static bool header_agrees(const struct go_table *table, const struct module_data *module)
{
	const struct elf_file *file = table->file;
	const u8 *words = table->bytes + HEADER_WORDS;
	const u64 text = word_at(file, words, HEADER_TEXT);
	size_t i;

	for (i = 0; i < NR_PARTS; i++)
		if (word_at(file, words, HEADER_PARTS + i) !=
		    module->parts[i].address - module->header)
			return false;
	/* Before Go 1.26, the text word is 0 only if a relocation fills it in. */
	return table->bytes[HEADER_WORD_SIZE] == file->word && (!text || text == module->text) &&
	       word_at(file, words, HEADER_NR_FUNCTIONS) == table->nr_functions;
}

/* The linker relocates these three apart, so they agree only if the code lies as listed. */
static bool code_agrees(const struct go_table *table, const struct module_data *module)
{
	return module->first_pc == table->text + code_offset(table, 0) &&
	       module->last_pc == table->text + code_offset(table, table->nr_functions) &&
	       in_one_segment(table->file, module->first_pc, module->last_pc, PF_X);
}

static bool records_are_sound(const struct go_table *table)
{
	u32 i;

	for (i = 0; i < table->nr_functions; i++) {
		const u64 record = record_offset(table, i);
		const u32 start = code_offset(table, i);

		if (start > code_offset(table, i + 1) ||
		    record + table->flags_offset >= table->functions_size ||
		    function_field(table, record + RECORD_START) != start ||
		    function_field(table, record + RECORD_NAME) >= table->names_size ||
		    function_field(table, record + RECORD_FRAME_SIZES) >= table->values_size)
			return false;
	}
	return !table->names[table->names_size - 1];
}

static bool read_table(struct go_table *table, const struct module_data *module)
{
	const struct slice *parts = module->parts;
	const u64 end = parts[FUNCTIONS].address + parts[FUNCTIONS].length;
	u32 magic;

	if (!in_one_segment(table->file, module->header, end, PF_R))
		return false;
	table->bytes = elf_file_read_at(table->file, module->header, end - module->header);
	if (!table->bytes)
		return false;
	magic = elf_file_number(table->file, table->bytes, sizeof(u32));
	if (magic != MAGIC_1_18 && magic != MAGIC_1_20)
		return false;

	table->text = module->text;
	table->nr_functions = module->list.length - 1;
	table->quantum = table->bytes[HEADER_QUANTUM];
	table->flags_offset = magic == MAGIC_1_18 ? RECORD_FLAGS_1_18 : RECORD_FLAGS_1_20;
	table->names = (char *)table->bytes + (parts[NAMES].address - module->header);
	table->names_size = parts[NAMES].length;
	table->units = table->bytes + (parts[UNITS].address - module->header);
	table->files = (char *)table->bytes + (parts[FILES].address - module->header);
	table->values = table->bytes + (parts[VALUES].address - module->header);
	table->values_size = parts[VALUES].length;
	table->functions = table->bytes + (parts[FUNCTIONS].address - module->header);
	table->functions_size = parts[FUNCTIONS].length;
	return header_agrees(table, module) && code_agrees(table, module) &&
	       records_are_sound(table);
}

static bool read_module_data(const struct elf_file *file, const u8 *bytes,
			     struct module_data *module)
{
	const u64 gap = word_at(file, bytes, 1) - word_at(file, bytes, 0);
	u64 words[NR_MODULE_WORDS];
	size_t i;

	/* The names follow the header closely, which rules out most data at once. */
	if (!gap || gap > UINT8_MAX)
		return false;
	for (i = 0; i < NR_MODULE_WORDS; i++)
		words[i] = word_at(file, bytes, i);
	memcpy(module, words, sizeof(*module));
	return is_plausible(file, module);
}

static struct go_table *search(const struct elf_file *file, u64 address, u64 size,
			       unsigned int *tries)
{
	g_autofree u8 *bytes = elf_file_read_at(file, address, size);
	const u64 module_size = NR_MODULE_WORDS * file->word;
	struct module_data module;
	u64 at;

	if (!bytes)
		return NULL;
	elf_file_relocate(file, address, bytes, size);

	for (at = -address % file->word; at + module_size <= size; at += file->word) {
		struct go_table table = { .file = file, .module = address + at };

		if (!read_module_data(file, bytes + at, &module))
			continue;
		if (++*tries > MAX_TRIES)
			break;
		if (read_table(&table, &module))
			return g_memdup2(&table, sizeof(table));
		g_free(table.bytes);
	}
	return NULL;
}

struct go_table *go_table_read(const struct elf_file *file)
{
	struct go_table *table = NULL;
	u64 left = MAX_SEARCH_BYTES;
	unsigned int tries = 0;
	GElf_Shdr header;
	size_t i;

	/* Go's note is optional, so a file without sections has to be searched. */
	if (elf_file_section(file, ".text", &header) && !elf_file_is_go(file))
		return NULL;

	/* Backwards, as the data comes after what is writable only for relocation. */
	for (i = file->nr_segments; i-- && !table && tries < MAX_TRIES;) {
		const GElf_Phdr *segment = &file->segments[i];
		const u64 size = MIN(segment->p_filesz, left);

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W) || !size)
			continue;
		left -= size;
		tries++;
		table = search(file, segment->p_vaddr, size, &tries);
	}
	return table;
}

void go_table_free(struct go_table *table)
{
	if (table)
		g_free(table->bytes);
	g_free(table);
}
