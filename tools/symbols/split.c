// SPDX-License-Identifier: GPL-2.0
/*
 * libdw can find a .dwo file by itself. But it would open and map whatever path a skeleton gives,
 * and version 0.188 knows no packages. So we read the sections, and show it an ELF file in memory
 * that has those of one unit, with the skeleton's addresses among them.
 */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tools/base/memory.h"
#include "tools/cfi/cursor.h"
#include "tools/symbols/split.h"

#define MAX_BYTES	(1ULL << 30)
#define MOST_OF_MEMORY	16
#define MAX_ROOTS	2
#define INDEX_HEADER	16

/* The last two come from the skeleton's file. */
enum { INFO, ABBREV, STR, STR_OFFSETS, RNGLISTS, ADDR, RANGES, NR_PARTS };

/* @column is the number that a package's index has for it. */
static const struct {
	const char *name;
	u8 column;
} kinds[NR_PARTS] = {
	[INFO]		= { ".debug_info.dwo", 1 },
	[ABBREV]	= { ".debug_abbrev.dwo", 3 },
	[STR]		= { ".debug_str.dwo" },
	[STR_OFFSETS]	= { ".debug_str_offsets.dwo", 6 },
	[RNGLISTS]	= { ".debug_rnglists.dwo", 8 },
	[ADDR]		= { ".debug_addr.dwo" },
	[RANGES]	= { ".debug_ranges.dwo" },
};

struct part {
	u8 *bytes;
	size_t size;
};

/* A .dwo file or a package, with what has been read of it. */
struct holder {
	struct elf_file *file;
	struct part parts[NR_PARTS];
	struct part index;
	u64 bytes;
};

struct unit {
	struct holder own;
	GString *names;
	Elf *elf;
	Dwarf *dwarf;
	Dwarf_Die die;
	bool found;
};

/* @by_skeleton has a struct unit for the address of each skeleton's DIE that was asked for. */
struct split_units {
	const struct elf_file *file;
	char *path;
	char *roots[MAX_ROOTS];
	unsigned int nr_roots;
	struct holder package;
	bool package_tried;
	GHashTable *by_skeleton;
	u64 bytes;
};

static struct part read_part(const struct elf_file *file, const char *name)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_file_section(file, name, &header);
	const Elf_Data *data = section ? elf_section_data(file, section) : NULL;

	return data && data->d_buf ? (struct part){ data->d_buf, data->d_size } : (struct part){};
}

static u64 size_of(const struct elf_file *file, const char *name)
{
	GElf_Shdr header;
	Elf_Scn *section = elf_file_section(file, name, &header);

	return section ? MIN(elf_section_unpacked_size(file, section), MAX_BYTES) : 0;
}

static void close_holder(struct split_units *units, struct holder *holder)
{
	elf_file_close(holder->file);
	units->bytes -= holder->bytes;
	*holder = (struct holder){};
}

static bool open_holder(struct split_units *units, const char *root, const char *path,
			struct holder *holder)
{
	struct part *strings = &holder->parts[STR];
	unsigned int i;

	holder->file = elf_debug_file_at(root, path);
	if (!holder->file)
		return false;
	for (i = 0; i < ADDR; i++)
		holder->bytes += size_of(holder->file, kinds[i].name);
	units->bytes += holder->bytes;
	if (units->bytes >= MIN(MAX_BYTES, memory_limit() / MOST_OF_MEMORY)) {
		close_holder(units, holder);
		return false;
	}

	for (i = 0; i < ADDR; i++)
		holder->parts[i] = read_part(holder->file, kinds[i].name);
	holder->index = read_part(holder->file, ".debug_cu_index");
	/* libdw runs off the end of a string section that lacks its last NUL. */
	if (strings->size)
		strings->bytes[strings->size - 1] = '\0';
	elf_file_detach(holder->file);
	return true;
}

static struct part slice(struct part part, u64 offset, u64 size)
{
	if (offset >= part.size)
		return (struct part){};
	return (struct part){ part.bytes + offset, MIN(size, part.size - offset) };
}

static u64 index_number(const struct holder *package, u64 place, unsigned int size)
{
	struct cursor cursor = cursor_over(package->index.bytes, package->index.size,
					   package->file->big_endian);

	return cursor.at && cursor_skip(&cursor, place) ? cursor_unsigned(&cursor, size) : 0;
}

/* After a header: the ids, their rows, a row of column numbers, rows of offsets, rows of sizes. */
static bool find_in_package(const struct holder *package, u64 id, struct part *parts)
{
	const u64 nr_columns = MIN(index_number(package, 4, 4), UINT8_MAX);
	const u64 nr_rows = index_number(package, 8, 4), nr_slots = index_number(package, 12, 4);
	const u64 columns = INDEX_HEADER + nr_slots * 12, row_size = nr_columns * 4;
	u64 slot, row, at;
	unsigned int i;

	for (slot = 0; slot < MIN(nr_slots, package->index.size / 12); slot++)
		if (index_number(package, INDEX_HEADER + slot * 8, 8) == id)
			break;
	row = index_number(package, INDEX_HEADER + nr_slots * 8 + slot * 4, 4);
	if (slot == nr_slots || !row)
		return false;

	parts[STR] = package->parts[STR];
	for (at = columns; at < columns + row_size; at += 4)
		for (i = 0; i < ADDR; i++)
			if (kinds[i].column && kinds[i].column == index_number(package, at, 4))
				parts[i] = slice(package->parts[i],
						 index_number(package, at + row * row_size, 4),
						 index_number(package,
							      at + (nr_rows + row) * row_size, 4));
	return true;
}

static Elf_Data *add_section(struct unit *unit, const char *name, u32 type)
{
	GElf_Shdr header = { .sh_name = unit->names->len, .sh_type = type };
	Elf_Scn *section = elf_newscn(unit->elf);

	g_string_append_len(unit->names, name, (gssize)strlen(name) + 1);
	return section && gelf_update_shdr(section, &header) ? elf_newdata(section) : NULL;
}

static bool fill_elf(struct unit *unit, const struct elf_file *model, const struct part *parts)
{
	GElf_Ehdr header = { .e_machine = model->header.e_machine, .e_shstrndx = 1 };
	Elf_Data *names, *data;
	GElf_Shdr first;
	unsigned int i;

	memcpy(header.e_ident, model->header.e_ident, EI_NIDENT);
	if (!gelf_newehdr(unit->elf, header.e_ident[EI_CLASS]) ||
	    !gelf_update_ehdr(unit->elf, &header))
		return false;
	names = add_section(unit, "", SHT_STRTAB);
	for (i = 0; i < NR_PARTS; i++) {
		data = add_section(unit, kinds[i].name, SHT_PROGBITS);
		if (!data)
			return false;
		data->d_buf = parts[i].bytes;
		data->d_size = parts[i].size;
	}
	if (!names || !gelf_getshdr(elf_getscn(unit->elf, 1), &first))
		return false;
	names->d_buf = unit->names->str;
	names->d_size = unit->names->len;
	first.sh_size = names->d_size;
	return gelf_update_shdr(elf_getscn(unit->elf, 1), &first);
}

static void close_unit(struct unit *unit)
{
	dwarf_end(g_steal_pointer(&unit->dwarf));
	elf_end(g_steal_pointer(&unit->elf));
	g_string_truncate(unit->names, 0);
}

static struct part skeleton_part(const struct split_units *units, Dwarf_Die *skeleton,
				 const char *name, unsigned int attribute,
				 unsigned int gnu_attribute)
{
	Dwarf_Word base = 0;

	if (!die_number(skeleton, attribute, &base))
		die_number(skeleton, gnu_attribute, &base);
	return slice(read_part(units->file, name), base, UINT64_MAX);
}

static bool open_unit(const struct split_units *units, Dwarf_Die *skeleton, u64 id,
		      struct part *parts, struct unit *unit)
{
	/* libelf wants a descriptor, though nothing is written. */
	const int fd = memfd_create("unit", MFD_CLOEXEC);
	Dwarf_CU *cu = NULL;
	uint64_t found;
	u8 type;

	parts[ADDR] = skeleton_part(units, skeleton, ".debug_addr", DW_AT_addr_base,
				    DW_AT_GNU_addr_base);
	parts[RANGES] = skeleton_part(units, skeleton, ".debug_ranges", DW_AT_GNU_ranges_base,
				      DW_AT_GNU_ranges_base);
	unit->elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_WRITE, NULL);
	if (unit->elf && fill_elf(unit, units->file, parts))
		unit->dwarf = dwarf_begin_elf(unit->elf, DWARF_C_READ, NULL);
	if (fd >= 0)
		close(fd);
	/* Left without a shared file, libdw would look for one. */
	if (unit->dwarf)
		dwarf_setalt(unit->dwarf, unit->dwarf);

	while (unit->dwarf && !dwarf_get_units(unit->dwarf, cu, &cu, NULL, &type, &unit->die, NULL))
		if (type == DW_UT_split_compile &&
		    !dwarf_cu_info(cu, NULL, NULL, NULL, NULL, &found, NULL, NULL) && found == id)
			return true;
	close_unit(unit);
	return false;
}

static bool try_package(struct split_units *units, Dwarf_Die *skeleton, u64 id, struct unit *unit)
{
	g_autofree char *path = g_strconcat(units->path, ".dwp", NULL);
	struct part parts[NR_PARTS] = {};
	unsigned int i;

	for (i = 0; !units->package_tried && !units->package.file && i < units->nr_roots; i++)
		open_holder(units, units->roots[i], path, &units->package);
	units->package_tried = true;
	return units->package.file && find_in_package(&units->package, id, parts) &&
	       open_unit(units, skeleton, id, parts, unit);
}

static bool try_file(struct split_units *units, Dwarf_Die *skeleton, u64 id, const char *folder,
		     const char *name, struct unit *unit)
{
	g_autofree char *path = NULL;
	unsigned int i;

	if (*name != '/' && (!folder || *folder != '/'))
		return false;
	path = g_canonicalize_filename(name, *name == '/' ? "/" : folder);
	for (i = 0; i < units->nr_roots; i++) {
		if (open_holder(units, units->roots[i], path, &unit->own) &&
		    open_unit(units, skeleton, id, unit->own.parts, unit))
			return true;
		close_holder(units, &unit->own);
	}
	return false;
}

static bool find_unit(struct split_units *units, Dwarf_Die *skeleton, struct unit *unit)
{
	const char *name = die_string(skeleton, DW_AT_dwo_name) ?:
			   die_string(skeleton, DW_AT_GNU_dwo_name);
	g_autofree char *beside = g_path_get_dirname(units->path);
	g_autofree char *last = name ? g_path_get_basename(name) : NULL;
	uint64_t id;

	if (!name || dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL))
		return false;
	return try_package(units, skeleton, id, unit) ||
	       try_file(units, skeleton, id, die_string(skeleton, DW_AT_comp_dir), name, unit) ||
	       try_file(units, skeleton, id, beside, last, unit);
}

Dwarf_Die *split_units_find(struct split_units *units, Dwarf_Die *skeleton)
{
	struct unit *unit = g_hash_table_lookup(units->by_skeleton, skeleton->addr);

	if (!unit) {
		unit = g_new0(struct unit, 1);
		unit->names = g_string_new(NULL);
		unit->found = find_unit(units, skeleton, unit);
		g_hash_table_insert(units->by_skeleton, skeleton->addr, unit);
	}
	return unit->found ? &unit->die : NULL;
}

static void free_unit(void *data)
{
	struct unit *unit = data;

	close_unit(unit);
	elf_file_close(unit->own.file);
	g_string_free(unit->names, TRUE);
	g_free(unit);
}

struct split_units *split_units_new(const struct elf_file *file, const char *path,
				    const char *const *roots, unsigned int nr_roots)
{
	struct split_units *units = g_new0(struct split_units, 1);

	units->file = file;
	units->path = g_strdup(path);
	for (; units->nr_roots < MIN(nr_roots, MAX_ROOTS); units->nr_roots++)
		units->roots[units->nr_roots] = g_strdup(roots[units->nr_roots]);
	units->by_skeleton = g_hash_table_new_full(NULL, NULL, NULL, free_unit);
	return units;
}

void split_units_free(struct split_units *units)
{
	if (!units)
		return;
	g_hash_table_unref(units->by_skeleton);
	elf_file_close(units->package.file);
	while (units->nr_roots--)
		g_free(units->roots[units->nr_roots]);
	g_free(units->path);
	g_free(units);
}

u64 split_units_bytes(const struct split_units *units)
{
	return units ? units->bytes : 0;
}
