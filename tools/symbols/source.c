// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "tools/base/error.h"
#include "tools/base/memory.h"
#include "tools/symbols/source.h"
#include "tools/symbols/split.h"

#define MAX_DWARF_BYTES		(2ULL << 30)
#define MOST_OF_MEMORY		8
#define FEW_RANGES		64
/* To read all functions takes about a second for this much. */
#define MAX_SURVEYED_BYTES	(256U << 20)
/* Allows for the line tables and indexes that look-ups build later. */
#define MEMORY_PER_DWARF_BYTE	2
/* What is mapped from the cache takes memory only where it is read. */
#define MAPPED_BYTES_PER_USED	8

/* Addresses that belong to a compilation unit or to a function. */
struct span {
	u64 start;
	u64 end;
	Dwarf_Die die;
};

struct dwarf_file {
	struct elf_file *file;
	Dwarf *dwarf;
};

struct source_info {
	struct dwarf_file own;
	struct dwarf_file shared;
	u64 bytes;
	GArray *units;		/* of struct span; NULL until it is needed */
	GHashTable *functions;	/* a unit's DIE address -> array of struct span */
	GHashTable *scoped_names;	/* by DIE address */
	struct split_units *split;
	GStringChunk *paths;
};

static bool is_unused_section(const char *name)
{
	static const char *const prefixes[] = {
		"loc", "mac", "pub", "gnu_pub", "names", "frame",
	};
	const char *kind = strstr(name, "debug_");
	size_t i;

	if (!kind)
		return true;
	for (i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (g_str_has_prefix(kind + strlen("debug_"), prefixes[i]))
			return true;
	return false;
}

/* Steps *@section on from NULL, and returns its name; NULL after the last. */
static const char *next_debug_section(Elf *elf, Elf_Scn **section)
{
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	while ((*section = elf_nextscn(elf, *section)) && gelf_getshdr(*section, &header)) {
		const char *name = elf_strptr(elf, names, header.sh_name);

		if (name && (strstr(name, "debug") || strstr(name, "gdb_index")) &&
		    !g_str_has_prefix(name, ".gnu_debug"))
			return name;
	}
	return NULL;
}

/* libdw reads and inflates every section that it knows, so hide those that we never use. */
static u64 trim_sections(const struct elf_file *file)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	const char *name;
	u64 bytes = 0, size;

	while ((name = next_debug_section(file->elf, &section)) && gelf_getshdr(section, &header)) {
		if (is_unused_section(name)) {
			header.sh_type = SHT_NOBITS;
			gelf_update_shdr(section, &header);
		} else {
			size = elf_section_unpacked_size(file, section);
			bytes += MIN(size, MAX_DWARF_BYTES);
		}
	}
	return bytes;
}

/* libdw would drop a section that it cannot unpack, without a word. */
static bool unpack_sections(struct elf_file *file)
{
	Elf_Scn *section = NULL;
	GElf_Chdr packed;

	while (next_debug_section(file->elf, &section))
		if (gelf_getchdr(section, &packed) && !elf_section_unpack(file, section))
			return false;
	return true;
}

/*
 * libdw refuses a file with nothing but strings, which dwz often makes. So our copy
 * of its note, which has been read by now, takes the name of a section that counts.
 */
static void pass_off_as_dwarf(const struct elf_file *file)
{
	static const char note[] = ".note.gnu.build-id";
	GElf_Shdr header;
	size_t names;

	if (!has_source_info(file) && elf_file_section(file, note, &header) &&
	    !elf_getshdrstrndx(file->elf, &names))
		g_strlcpy(elf_strptr(file->elf, names, header.sh_name), ".debug_frame",
			  sizeof(note));
}

/* libdw runs off the end of a string section that lacks its last NUL. */
static void terminate_strings(Elf *elf)
{
	Elf_Scn *section = NULL;
	const char *name;

	while ((name = next_debug_section(elf, &section))) {
		Elf_Data *data = g_str_has_suffix(name, "_str") ? elf_getdata(section, NULL) : NULL;

		if (data && data->d_buf && data->d_size)
			((char *)data->d_buf)[data->d_size - 1] = '\0';
	}
}

static bool read_dwarf(struct source_info *info, struct dwarf_file *part, GError **error)
{
	const u64 bytes = trim_sections(part->file);
	u64 mapped;

	info->bytes += bytes;
	if (!elf_file_may_hold(part->file, bytes))
		return fail(error, "it claims %llu MiB, too much for a file of its size",
			    bytes >> 20);
	if (info->bytes >= MIN(MAX_DWARF_BYTES, memory_limit() / MOST_OF_MEMORY))
		return fail(error, "its %llu MiB would take too much memory", info->bytes >> 20);
	if (!unpack_sections(part->file))
		return fail(error, "it cannot be unpacked");
	mapped = part->file->mapped;
	info->bytes -= MIN(bytes, mapped - mapped / MAPPED_BYTES_PER_USED);
	pass_off_as_dwarf(part->file);
	part->dwarf = dwarf_begin_elf(part->file->elf, DWARF_C_READ, NULL);
	terminate_strings(part->file->elf);
	elf_file_detach(part->file);
	return part->dwarf || fail(error, "%s", dwarf_errmsg(-1));
}

/* @unit_base is that of a split unit, which libdw does not know; else 0. */
static ptrdiff_t next_range(Dwarf_Die *die, u64 unit_base, ptrdiff_t next, Dwarf_Addr *base,
			    struct span *span)
{
	Dwarf_Addr start, end;

	next = dwarf_ranges(die, next, base, &start, &end);
	if (next <= 0)
		return 0;
	*span = (struct span){ start, end, *die };
	if (unit_base && dwarf_hasattr(die, DW_AT_ranges) && !*base) {
		span->start += unit_base;
		span->end += unit_base;
	}
	return next;
}

/* Linkers move the functions that they discard to address 0 or 1, or to the top. */
static bool is_discarded(u64 address)
{
	return address <= 1 || address >= UINT64_MAX - 1 || (address | 1) == UINT32_MAX;
}

static void add_spans(GArray *spans, Dwarf_Die *die, u64 unit_base)
{
	Dwarf_Addr base = 0;
	ptrdiff_t next = 0;
	struct span span;

	while ((next = next_range(die, unit_base, next, &base, &span)))
		if (!is_discarded(span.start) && span.start < span.end)
			g_array_append_val(spans, span);
}

static bool holds_address(Dwarf_Die *die, u64 unit_base, u64 address)
{
	Dwarf_Addr base = 0;
	ptrdiff_t next = 0;
	struct span span;

	while ((next = next_range(die, unit_base, next, &base, &span)))
		if (span.start <= address && address < span.end)
			return true;
	return false;
}

static int compare_spans(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

static Dwarf_Die *find_span(GArray *spans, u64 address)
{
	struct span *all = (struct span *)spans->data;
	guint low = 0, high = spans->len;

	while (low < high) {
		guint middle = low + (high - low) / 2;

		if (all[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low && address < all[low - 1].end ? &all[low - 1].die : NULL;
}

static void index_units(struct source_info *info)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	u8 type;

	info->units = g_array_new(FALSE, FALSE, sizeof(struct span));
	while (!dwarf_get_units(info->own.dwarf, unit, &unit, NULL, &type, &die, NULL))
		if (type == DW_UT_compile || type == DW_UT_skeleton)
			add_spans(info->units, &die, 0);
	g_array_sort(info->units, compare_spans);
}

/* False also if it has so many ranges that an index is better. */
static bool has_range(Dwarf_Die *unit, u64 address)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t next = 0;

	for (int i = 0; i < FEW_RANGES; i++) {
		next = dwarf_ranges(unit, next, &base, &start, &end);
		if (next <= 0)
			break;
		if (start > 1 && start <= address && address < end)
			return true;
	}
	return false;
}

/* .debug_aranges is quick, but clang and Go write none, and it lists discarded code too. */
static Dwarf_Die *find_unit(struct source_info *info, u64 address, Dwarf_Die *unit)
{
	if (!info->units && dwarf_addrdie(info->own.dwarf, address, unit) &&
	    has_range(unit, address))
		return unit;
	if (!info->units)
		index_units(info);
	return find_span(info->units, address);
}

/* The unit that has the functions of @unit. Sets @base for next_range(). */
static Dwarf_Die *full_unit(struct source_info *info, Dwarf_Die *unit, u64 *base)
{
	Dwarf_Die *split = NULL;
	Dwarf_Addr low = 0;
	u8 type;

	if (info->split && !dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) &&
	    type == DW_UT_skeleton)
		split = split_units_find(info->split, unit);
	*base = split && !dwarf_lowpc(unit, &low) ? low : 0;
	return split ?: unit;
}

struct function_index {
	GArray *spans;
	u64 base;
};

static void index_function(void *context, Dwarf_Die *function)
{
	const struct function_index *index = context;

	add_spans(index->spans, function, index->base);
}

static Dwarf_Die *find_function(struct source_info *info, Dwarf_Die *unit, u64 base, u64 address)
{
	struct function_index index = { g_hash_table_lookup(info->functions, unit->addr), base };

	if (!index.spans) {
		index.spans = g_array_new(FALSE, FALSE, sizeof(struct span));
		die_visit_functions(unit, index_function, &index);
		g_array_sort(index.spans, compare_spans);
		g_hash_table_insert(info->functions, unit->addr, index.spans);
	}
	return find_span(index.spans, address);
}

struct survey {
	void (*visit)(void *context, const char *name, u64 address);
	void *context;
	u64 base;
};

static void survey_function(void *context, Dwarf_Die *function)
{
	const struct survey *survey = context;
	struct span span = {};
	Dwarf_Addr base = 0;
	const char *name;

	if (!dwarf_hasattr(function, DW_AT_low_pc) && !dwarf_hasattr(function, DW_AT_ranges))
		return;
	next_range(function, survey->base, 0, &base, &span);
	name = die_linkage_name(function) ?: die_string(function, DW_AT_name);
	if (name)
		survey->visit(survey->context, name, is_discarded(span.start) ? 0 : span.start);
}

void source_info_definitions(struct source_info *info,
			     void (*visit)(void *context, const char *name, u64 address),
			     void *context)
{
	struct survey survey = { visit, context };
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	u8 type;

	while (info->bytes + split_units_bytes(info->split) <= MAX_SURVEYED_BYTES &&
	       !dwarf_get_units(info->own.dwarf, unit, &unit, NULL, &type, &die, NULL))
		if (type == DW_UT_compile || type == DW_UT_skeleton)
			die_visit_functions(full_unit(info, &die, &survey.base), survey_function,
					    &survey);
}

bool has_source_info(const struct elf_file *file)
{
	GElf_Shdr header;

	return elf_file_section(file, ".debug_info", &header) ||
	       elf_file_section(file, ".zdebug_info", &header);
}

struct source_info *source_info_new(struct elf_file *file, struct elf_file *shared, GError **error)
{
	struct source_info *info = g_new0(struct source_info, 1);

	info->own.file = file;
	info->shared.file = shared;
	info->functions = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	info->scoped_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	info->paths = g_string_chunk_new(1024);
	if (!read_dwarf(info, &info->own, error) ||
	    (shared && !read_dwarf(info, &info->shared, error))) {
		source_info_free(info);
		return NULL;
	}
	/* Left without a shared file, libdw would open whatever path a link gives. */
	dwarf_setalt(info->own.dwarf, shared ? info->shared.dwarf : info->own.dwarf);
	if (shared)
		dwarf_setalt(info->shared.dwarf, info->shared.dwarf);
	return info;
}

void source_info_allow_split(struct source_info *info, const char *path, const char *sysroot,
			     const char *container)
{
	const char *const roots[] = { sysroot, container };

	info->split = split_units_new(info->own.file, path, roots, container ? 2 : 1);
}

void source_info_free(struct source_info *info)
{
	if (!info)
		return;
	split_units_free(info->split);
	g_hash_table_unref(info->scoped_names);
	dwarf_end(info->own.dwarf);
	dwarf_end(info->shared.dwarf);
	elf_file_close(info->own.file);
	elf_file_close(info->shared.file);
	g_clear_pointer(&info->units, g_array_unref);
	g_hash_table_unref(info->functions);
	g_string_chunk_free(info->paths);
	g_free(info);
}

size_t source_info_bytes(const struct source_info *info)
{
	if (!info)
		return 0;
	return MIN((info->bytes + split_units_bytes(info->split)) * MEMORY_PER_DWARF_BYTE,
		   G_MAXINT);
}

/* What has no linkage, such as a lambda or a class in an unnamed namespace, has no mangled name. */
static const char *scoped_name(struct source_info *info, Dwarf_Die *call)
{
	Dwarf_Attribute attribute;
	Dwarf_Die origin = *call;
	char *name;

	/* All calls of a function share its name. */
	if (dwarf_attr(call, DW_AT_abstract_origin, &attribute) &&
	    attribute.form != DW_FORM_ref_sup4 && attribute.form != DW_FORM_ref_sup8)
		dwarf_formref_die(&attribute, &origin);
	name = g_hash_table_lookup(info->scoped_names, origin.addr);
	if (!name) {
		name = die_scoped_name(call);
		g_hash_table_insert(info->scoped_names, origin.addr, name);
	}
	return name;
}

static void append_function(struct source_info *info, GArray *frames, Dwarf_Die *die)
{
	struct source_frame frame = { "", "", "", 0 };
	int start_line;

	if (die) {
		frame.linkage_name = die_linkage_name(die) ?: "";
		frame.name = frames->len && !*frame.linkage_name ? scoped_name(info, die) :
			     die_string(die, DW_AT_name) ?: "";
	}
	if (die && !dwarf_decl_line(die, &start_line))
		frame.start_line = start_line;
	g_array_append_val(frames, frame);
}

/* Says where the last of @frames stands. */
static void set_position(struct source_info *info, GArray *frames, Dwarf_Die *unit,
			 const char *file, u32 line)
{
	struct source_frame *frame = &g_array_index(frames, struct source_frame, frames->len - 1);
	const char *folder = die_string(unit, DW_AT_comp_dir);
	g_autofree char *path = NULL;

	if (!file)
		return;
	if (*file != '/' && folder && *folder == '/')
		path = g_canonicalize_filename(file, folder);
	frame->file = path ? g_string_chunk_insert_const(info->paths, path) : file;
	frame->line = line;
}

static void set_call_position(struct source_info *info, GArray *frames, Dwarf_Die *unit,
			      Dwarf_Die *call)
{
	Dwarf_Word file, line;
	Dwarf_Files *files;

	if (die_number(call, DW_AT_call_file, &file) &&
	    die_number(call, DW_AT_call_line, &line) &&
	    !dwarf_getsrcfiles(unit, &files, NULL))
		set_position(info, frames, unit, dwarf_filesrc(files, file, NULL, NULL), line);
}

/* Finds the next inlined call on the way from @scope down to @address. */
static bool find_inlined_call(Dwarf_Die *scope, u64 base, u64 address, Dwarf_Die *call, int depth)
{
	Dwarf_Die die;

	if (depth > MAX_NESTING || dwarf_child(scope, &die))
		return false;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine && holds_address(&die, base, address)) {
			*call = die;
			return true;
		}
		/* A block need not give its addresses. */
		if (tag == DW_TAG_lexical_block &&
		    find_inlined_call(&die, base, address, call, depth + 1))
			return true;
	} while (!dwarf_siblingof(&die, &die));
	return false;
}

void source_info_find(struct source_info *info, u64 address, GArray *frames)
{
	Dwarf_Die found, call, *scope, *unit = find_unit(info, address, &found);
	Dwarf_Line *line;
	int number;
	u64 base;

	if (!unit)
		return;
	scope = full_unit(info, unit, &base);
	scope = find_function(info, scope, base, address);
	append_function(info, frames, scope);
	while (scope && frames->len < MAX_NESTING &&
	       find_inlined_call(scope, base, address, &call, 0)) {
		set_call_position(info, frames, unit, &call);
		append_function(info, frames, &call);
		scope = &call;
	}
	line = dwarf_getsrc_die(unit, address);
	if (line && !dwarf_lineno(line, &number))
		set_position(info, frames, unit, dwarf_linesrc(line, NULL, NULL), number);
}
