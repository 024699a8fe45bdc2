// SPDX-License-Identifier: GPL-2.0
/*
 * HotSpot describes its classes in three arrays. The file has their names, but the offsets of
 * fields are stored by a constructor when it is loaded. That only stores constants, so its
 * instructions are followed here: the file is never run, and no process has to be alive.
 */
#include "tools/runtime/hotspot/hotspot.h"

#define MAX_ENTRIES		4096
#define MAX_NAME_BYTES		128
#define MAX_INIT_BYTES		(1 << 20)
/* The constructors lie together. This is more than the longest takes. */
#define CONSTRUCTOR_BYTES	(64 << 10)
#define MAX_CODE_BYTES		(32 << 20)

/* The entries have been these since Java 6. */
struct field_entry {
	u64 type;
	u64 name;
	u64 declaration;
	u64 is_static;
	u64 offset;
	u64 address;
};

struct type_entry {
	u64 name;
	u64 superclass;
	u64 flags[2];
	u64 size;
};

struct constant_entry {
	u64 name;
	s32 value;
};

/* @stored has a flag for each word of @bytes. */
struct array {
	u64 address;
	u64 size;
	void *bytes;
	bool *stored;
};

static void store(struct array *array, u64 address, u64 value)
{
	const u64 at = address - array->address;

	if (at < array->size && !(at % sizeof(u64))) {
		memcpy(array->bytes + at, &value, sizeof(value));
		array->stored[at / sizeof(u64)] = true;
	}
}

/* movq $N, D(%rip) */
static void follow_x86(struct array *array, const u8 *code, u64 start, u64 size)
{
	static const u8 opcode[] = { 0x48, 0xc7, 0x05 };
	const u8 *at = code, *end = code + size;
	s32 operands[2];

	while ((at = memmem(at, end - at, opcode, sizeof(opcode)))) {
		at += sizeof(opcode);
		if (end - at < (ptrdiff_t)sizeof(operands))
			break;
		memcpy(operands, at, sizeof(operands));
		store(array, start + (at - code) + sizeof(operands) + operands[0], operands[1]);
	}
}

/* Constants get into registers by mov, adrp and add. Number 31 is zero where it is stored. */
static void follow_arm64(struct array *array, const u32 *code, u64 start, u64 size)
{
	u64 x[32] = {};
	u32 known = 0;

	for (u64 i = 0; i < size / sizeof(*code); i++) {
		const u32 insn = code[i], to = insn & 31, from = insn >> 5 & 31;
		const u64 immediate = insn >> 10 & 0xfff;
		bool is_known = true;

		if ((insn & 0xffc00000) == 0xf9000000) {
			if ((known & BIT(from)) && (to == 31 || (known & BIT(to))))
				store(array, x[from] + immediate * sizeof(u64),
				      to == 31 ? 0 : x[to]);
			continue;
		}
		/* Branches, and other stores. */
		if ((insn & 0x1c000000) == 0x14000000 || (insn & 0x0a400000) == 0x08000000)
			continue;
		if ((insn & 0x7fe00000) == 0x52800000) {
			x[to] = insn >> 5 & 0xffff;
		} else if ((insn & 0x9f000000) == 0x90000000) {
			x[to] = ((start + i * sizeof(*code)) & ~0xfffULL) +
				((s64)((s32)(insn << 8) >> 13) * 4 + (insn >> 29 & 3)) * 4096;
		} else if ((insn & 0xff800000) == 0x91000000) {
			is_known = known & BIT(from);
			x[to] = x[from] + (immediate << (insn & BIT(22) ? 12 : 0));
		} else if ((insn & 0xffe0ffe0) == 0xaa0003e0) {
			is_known = known & BIT(insn >> 16 & 31);
			x[to] = x[insn >> 16 & 31];
		} else {
			is_known = false;
			/* A load of a pair. */
			if ((insn & 0x3a400000) == 0x28400000)
				known &= ~BIT(insn >> 10 & 31);
		}
		known = is_known && to != 31 ? known | BIT(to) : known & ~BIT(to);
	}
}

static void follow_constructors(struct runtime_file *file, struct array *array)
{
	const struct elf_file *elf = file->elf;
	const u64 list = elf_file_dynamic(elf, DT_INIT_ARRAY);
	const u64 list_size = MIN(elf_file_dynamic(elf, DT_INIT_ARRAYSZ), MAX_INIT_BYTES);
	g_autofree u64 *functions = elf_file_read_at(elf, list, list_size);
	g_autofree void *code = NULL;
	const GElf_Phdr *segment;
	u64 low = G_MAXUINT64, high = 0;

	if (!functions)
		return;
	elf_file_relocate(elf, list, functions, list_size);
	for (u64 i = 0; i < list_size / sizeof(u64); i++) {
		low = MIN(low, functions[i]);
		high = MAX(high, functions[i] + CONSTRUCTOR_BYTES);
	}
	segment = elf_file_segment_at(elf, low);
	if (!segment || high < low)
		return;
	high = MIN(MIN(high, segment->p_vaddr + segment->p_filesz), low + MAX_CODE_BYTES);
	code = elf_file_read_at(elf, low, high - low);
	if (code && file->abi == STACKPROF_ABI_X86_64)
		follow_x86(array, code, low, high - low);
	else if (code)
		follow_arm64(array, code, low, high - low);
}

static bool read_array(struct runtime_file *file, const char *kind, size_t stride,
		       struct array *array)
{
	g_autofree char *name = g_strconcat("gHotSpotVM", kind, "s", NULL);
	const u64 pointer = runtime_address(file, name);
	const GElf_Phdr *segment;

	array->address = runtime_number(file, pointer, sizeof(u64));
	if (!array->address)
		elf_file_relocate(file->elf, pointer, &array->address, sizeof(u64));
	segment = elf_file_segment_at(file->elf, array->address);
	if (!segment)
		return false;

	array->size = MIN(MAX_ENTRIES, (segment->p_vaddr + segment->p_filesz - array->address) /
			  stride) * stride;
	array->bytes = elf_file_read_at(file->elf, array->address, array->size);
	if (array->bytes)
		elf_file_relocate(file->elf, array->address, array->bytes, array->size);
	return array->bytes;
}

/* A new string. */
static char *name_at(struct runtime_file *file, u64 address)
{
	g_autofree char *bytes = elf_file_read_at(file->elf, address, MAX_NAME_BYTES);

	return bytes ? g_strndup(bytes, MAX_NAME_BYTES) : g_strdup("");
}

static void add(GHashTable *all, char *name, u64 value)
{
	g_hash_table_insert(all, name, g_memdup2(&value, sizeof(value)));
}

static bool holds(const struct array *array, const void *entry)
{
	return entry < array->bytes + array->size;
}

/* An offset of 0 that nothing has stored is believed only if the file has the others. */
static void add_fields(struct runtime_file *file, GHashTable *all)
{
	const struct field_entry *field;
	struct array array = {};
	bool has_offsets = false;

	if (!read_array(file, "Struct", sizeof(struct field_entry), &array))
		return;
	array.stored = g_new0(bool, array.size / sizeof(u64));
	for (field = array.bytes; holds(&array, field) && field->name; field++)
		has_offsets |= !!field->offset;
	follow_constructors(file, &array);

	for (field = array.bytes; holds(&array, field) && field->name; field++) {
		g_autofree char *type = name_at(file, field->type);
		g_autofree char *name = name_at(file, field->name);
		const u64 value = field->address ?: field->offset;

		if (value || has_offsets || array.stored[&field->offset - (u64 *)array.bytes])
			add(all, g_strconcat(type, ".", name, NULL), value);
	}
	g_free(array.stored);
	g_free(array.bytes);
}

GHashTable *vmstructs_read(struct runtime_file *file)
{
	GHashTable *all = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	struct array types = {}, constants = {};
	const struct constant_entry *each;
	const struct type_entry *type;

	add_fields(file, all);
	if (read_array(file, "Type", sizeof(struct type_entry), &types))
		for (type = types.bytes; holds(&types, type) && type->name; type++)
			add(all, name_at(file, type->name), type->size);
	if (read_array(file, "IntConstant", sizeof(struct constant_entry), &constants))
		for (each = constants.bytes; holds(&constants, each) && each->name; each++)
			add(all, name_at(file, each->name), each->value);
	g_free(types.bytes);
	g_free(constants.bytes);
	return all;
}
