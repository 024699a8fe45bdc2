// SPDX-License-Identifier: GPL-2.0
/*
 * Go's own function table, as of Go 1.18, which stripping does not remove. It
 * gives the frame size at each pc and, unlike Go's .debug_frame, says which
 * functions are roots and which switch stacks.
 */
#include "lib/cfi/dwarf_frames.h"
#include "lib/cfi/machine.h"

#define MAGIC_1_18	0xfffffff0
#define MAGIC_1_20	0xfffffff1
#define HEADER_START	8
#define MAX_CANDIDATES	16

/* The words of the header. */
enum { NR_FUNCTIONS, NR_FILES, TEXT, NAMES, UNITS, FILES, VALUES, FUNCTIONS, NR_WORDS };

/* Places in the record of a function. Go 1.20 put a line number before the flags. */
#define FUNCTION_NAME		4
#define FUNCTION_FRAME_SIZES	16
#define FUNCTION_FLAGS_1_18	37
#define FUNCTION_FLAGS_1_20	41

#define FLAG_TOP_FRAME	0x01
#define FLAG_WRITES_SP	0x02
#define FLAG_ASSEMBLY	0x04

struct go_table {
	struct cfi_compiler *compiler;
	const u8 *bytes;
	u64 size;
	u32 magic;
	u8 quantum;
	u64 words[NR_WORDS];
	u64 values_left;
};

static bool has_go_note(const struct elf_file *file, const GElf_Phdr *segment)
{
	Elf_Data *notes = elf_getdata_rawchunk(file->elf, (s64)segment->p_offset,
					       MIN(segment->p_filesz, 4096), ELF_T_NHDR);
	size_t next = 0, name, contents;
	GElf_Nhdr note;

	while (notes && (next = gelf_getnote(notes, next, &note, &name, &contents)))
		if (note.n_namesz >= sizeof("Go") &&
		    !memcmp((char *)notes->d_buf + name, "Go", sizeof("Go")))
			return true;
	return false;
}

bool cfi_is_go(const struct elf_file *file)
{
	GElf_Shdr header;
	size_t i;

	if (elf_file_section(file, ".text", &header))
		return elf_file_section(file, ".go.buildinfo", &header) ||
		       elf_file_section(file, ".gopclntab", &header);
	for (i = 0; i < MIN(file->nr_segments, MAX_CANDIDATES); i++)
		if (file->segments[i].p_type == PT_NOTE && has_go_note(file, &file->segments[i]))
			return true;
	return false;
}

static struct cursor cursor_at(const struct go_table *table, u64 place)
{
	struct cursor cursor = cursor_over(table->bytes, table->size,
					   table->compiler->file->big_endian);

	cursor_skip(&cursor, place);
	return cursor;
}

static u32 number_at(const struct go_table *table, u64 place, unsigned int size)
{
	struct cursor cursor = cursor_at(table, place);

	return cursor_unsigned(&cursor, size);
}

static bool has_name(const struct go_table *table, u64 record, const char *wanted)
{
	const u32 place = number_at(table, record + FUNCTION_NAME, sizeof(u32));
	struct cursor name = cursor_at(table, table->words[NAMES] + place);
	const u8 *start = name.at;

	return cursor_skip(&name, strlen(wanted) + 1) && !memcmp(start, wanted, strlen(wanted) + 1);
}

/* A signal handler fakes calls to these, from any instruction. */
static bool is_injected(const struct go_table *table, u64 record)
{
	return has_name(table, record, "runtime.asyncPreempt") ||
	       has_name(table, record, "runtime.sigpanic") ||
	       has_name(table, record, "runtime.sigpanic0") ||
	       has_name(table, record, "runtime.debugCallV2");
}

/* With a link register, a function that has a frame keeps the link at its sp. */
static void add_frames(struct go_table *table, u64 record, u64 at, u64 end,
		       const struct stackprof_rule *at_entry)
{
	const u32 place = number_at(table, record + FUNCTION_FRAME_SIZES, sizeof(u32));
	struct cursor values = cursor_at(table, table->words[VALUES] + place);
	const u64 start = at;
	s64 size = -1;

	while (place && at < end && table->values_left) {
		const u32 change = cursor_uleb(&values);
		const u64 length = (u64)(u32)cursor_uleb(&values) * table->quantum;
		struct stackprof_rule rule = *at_entry;

		size += change & 1 ? ~(s64)(change >> 1) : change >> 1;
		if ((!change && at != start) || !length || size < 0 || size > INT32_MAX / 2)
			return;
		table->values_left--;

		rule.cfa_offset += (s32)size;
		if (size && rule.where[STACKPROF_SLOT_RA] == STACKPROF_WHERE_SAME) {
			rule.where[STACKPROF_SLOT_RA] = STACKPROF_WHERE_CFA;
			rule.saved[STACKPROF_SLOT_RA] = -rule.cfa_offset;
		}
		cfi_add(table->compiler, at, MIN(at + length, end), &rule);
		at += length;
	}
}

static void add_function(struct go_table *table, u64 record, u64 start, u64 end)
{
	const u8 flags = number_at(table, record + (table->magic == MAGIC_1_18 ?
				   FUNCTION_FLAGS_1_18 : FUNCTION_FLAGS_1_20), 1);
	struct cfi_machine machine;
	struct stackprof_rule rule;

	cfi_machine_enter(&machine, table->compiler->arch->abi);
	cfi_machine_rule(&machine, &rule);
	/* Go code uses no slot to unwind, and only assembly has callers in C that might. */
	if (flags & FLAG_ASSEMBLY) {
		rule.where[STACKPROF_SLOT_FP] = STACKPROF_WHERE_LOST;
		rule.where[STACKPROF_SLOT_AUX] = STACKPROF_WHERE_LOST;
	}

	/* Go's own tracebacks stop at the signal handler, but it has a caller. */
	if ((flags & FLAG_TOP_FRAME) && !has_name(table, record, "runtime.sigtramp"))
		cfi_add(table->compiler, start, end, &cfi_root);
	else if ((flags & FLAG_WRITES_SP) || is_injected(table, record))
		cfi_add(table->compiler, start, end, &cfi_dead_end);
	else
		add_frames(table, record, start, end, &rule);
}

static bool read_header(struct go_table *table, u64 address)
{
	const struct elf_file *file = table->compiler->file;
	struct cursor cursor = cursor_at(table, 0);
	size_t i;

	table->magic = cursor_unsigned(&cursor, sizeof(u32));
	if ((table->magic != MAGIC_1_18 && table->magic != MAGIC_1_20) ||
	    cursor_unsigned(&cursor, sizeof(u16)))
		return false;
	table->quantum = cursor_byte(&cursor);
	if (table->quantum != table->compiler->arch->abi->code_align ||
	    cursor_byte(&cursor) != file->word)
		return false;

	for (i = 0; i < NR_WORDS; i++) {
		table->words[i] = cursor_unsigned(&cursor, file->word);
		if (i != TEXT && table->words[i] >= table->size)
			return false;
	}
	/* The names follow the header. */
	if (table->words[NAMES] < HEADER_START + (u64)NR_WORDS * file->word ||
	    table->words[NAMES] > UINT8_MAX)
		return false;
	if (!table->words[TEXT])
		cfi_relocate(table->compiler, address + HEADER_START + (u64)TEXT * file->word,
			     &table->words[TEXT], 1);
	return table->words[TEXT];
}

static bool add_table(struct go_table *table, u64 address)
{
	const struct elf_file *file = table->compiler->file;
	const GElf_Phdr *code;
	struct cursor list;
	u64 text, i;
	u32 start;

	if (!read_header(table, address))
		return false;
	code = elf_file_segment_at(file, table->words[TEXT]);
	if (!code || !(code->p_flags & PF_X) || !elf_file_offset(file, table->words[TEXT], &text))
		return false;

	/* Starts alternate with records, and one more start ends the last function. */
	table->values_left = CFI_MAX_SPANS;
	list = cursor_at(table, table->words[FUNCTIONS]);
	start = cursor_unsigned(&list, sizeof(u32));
	for (i = 0; i < table->words[NR_FUNCTIONS]; i++) {
		const u64 record = table->words[FUNCTIONS] + cursor_unsigned(&list, sizeof(u32));
		const u32 end = cursor_unsigned(&list, sizeof(u32));

		if (list.failed || end < start || number_at(table, record, sizeof(u32)) != start)
			break;
		add_function(table, record, text + start, text + end);
		start = end;
	}
	return true;
}

static bool search(struct cfi_compiler *compiler, u64 address, u64 size)
{
	g_autofree u8 *bytes = size <= CFI_SECTION_MAX ?
			       elf_file_read_at(compiler->file, address, size) : NULL;
	unsigned int left = MAX_CANDIDATES;
	u64 at;

	for (at = 0; bytes && at + HEADER_START <= size && left; at += sizeof(u32)) {
		struct go_table table = { .compiler = compiler, .bytes = bytes + at };

		if (bytes[at + 1] != 0xff || bytes[at + 7] != compiler->file->word ||
		    (elf_file_number(compiler->file, bytes + at, sizeof(u32)) | 1) != MAGIC_1_20)
			continue;
		table.size = size - at;
		if (add_table(&table, address + at))
			return true;
		left--;
	}
	return false;
}

/* In a position-independent file that another linker made, it has no section of its own. */
void cfi_add_go(struct cfi_compiler *compiler)
{
	const struct elf_file *file = compiler->file;
	GElf_Shdr header;
	size_t i;

	if (!compiler->arch->go_frames || !cfi_is_go(file))
		return;

	if (elf_file_section(file, ".gopclntab", &header) ||
	    elf_file_section(file, ".data.rel.ro.gopclntab", &header)) {
		search(compiler, header.sh_addr, header.sh_size);
	} else {
		for (i = 0; i < MIN(file->nr_segments, MAX_CANDIDATES); i++)
			if (file->segments[i].p_type == PT_LOAD &&
			    search(compiler, file->segments[i].p_vaddr, file->segments[i].p_filesz))
				break;
	}
	cfi_lay(compiler, CFI_OVER);
}
