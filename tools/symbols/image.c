// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "tools/base/error.h"
#include "tools/cfi/cfi.h"
#include "tools/cfi/dwarf_frames.h"
#include "tools/elf/archive.h"
#include "tools/symbols/folded.h"
#include "tools/symbols/golines.h"
#include "tools/symbols/image.h"
#include "tools/symbols/loaders.h"
#include "tools/symbols/source.h"

#define DELETED_SUFFIX		" (deleted)"
#define SUPPLEMENT_PATH_AT	3

struct image {
	struct binary binary;
	char *path;
	struct elf_file layout;		/* only the segments and the build id */
	struct symtab *symbols;
	struct symtab *frame_ranges;
	struct source_info *source;
	struct go_lines *go_lines;
	struct folded *folded;
	GArray *members;		/* of struct member, if it is an archive */
};

struct member {
	u32 offset;
	u32 size;
	struct image *image;
};

struct archive_reader {
	struct image *archive;
	const struct debug_places *places;
};

static char *object_path(const struct stackprof_object *object)
{
	char *path;

	if (object->kind == STACKPROF_OBJECT_VDSO)
		return g_strdup("[vdso]");
	if (!*object->path)
		return g_strdup("[unknown]");
	path = g_strndup(object->path, sizeof(object->path));
	if (g_str_has_suffix(path, DELETED_SUFFIX))
		path[strlen(path) - strlen(DELETED_SUFFIX)] = '\0';
	return path;
}

static void describe_file(struct image *image, const struct elf_file *file)
{
	struct binary *binary = &image->binary;
	size_t i;

	image->layout.segments = g_memdup2(file->segments, file->nr_segments * sizeof(GElf_Phdr));
	image->layout.nr_segments = file->nr_segments;
	image->layout.build_id = g_strdup(file->build_id);
	binary->build_id = image->layout.build_id;
	binary->word = file->word;
	binary->big_endian = file->big_endian;
	for (i = 0; i < file->nr_segments; i++) {
		const GElf_Phdr *segment = &file->segments[i];

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
			continue;
		if (!binary->text_end || segment->p_vaddr < binary->text_start) {
			binary->text_start = segment->p_vaddr;
			binary->text_offset = segment->p_offset;
		}
		binary->text_end = MAX(binary->text_end, segment->p_vaddr + segment->p_filesz);
	}
}

static struct elf_file *find_debug_file(const struct elf_file *file, const char *path,
					const struct debug_places *places)
{
	struct elf_file *debug = elf_debug_file(file, path, places->sysroot);

	if (!debug && places->container)
		debug = elf_debug_file(file, path, places->container);
	return debug ? debug : debug_server_fetch(places->server, file->build_id);
}

static char *path_beside(const struct elf_file *file, const char *name)
{
	g_autofree char *folder = g_path_get_dirname(file->name);

	return *name == '/' ? g_strdup(name) : g_build_filename(folder, name, NULL);
}

/* The file in which dwz has put what several have in common. Its link is a path and an id. */
static struct elf_file *find_shared_file(const struct elf_file *file, const GElf_Shdr *link,
					 const struct debug_places *places)
{
	g_autofree char *name = elf_file_read(file, link->sh_offset, link->sh_size);
	const char *end = name ? memchr(name, '\0', link->sh_size) : NULL;
	g_autofree char *path = NULL;
	g_autofree char *id = NULL;
	struct elf_file *shared;

	if (!end)
		return NULL;
	id = elf_build_id_text(end + 1, name + link->sh_size - (end + 1));
	path = path_beside(file, name);
	shared = elf_file_by_build_id(id, path, places->sysroot);
	if (!shared && places->container)
		shared = elf_file_by_build_id(id, path, places->container);
	return shared ? shared : debug_server_fetch(places->server, id);
}

/*
 * DWARF 5's form of the same, in both files: a version, a flag, a path, and a checksum
 * with its length. Returns that checksum as a new string, or NULL.
 */
static char *read_supplement_link(const struct elf_file *file, const char **path)
{
	GElf_Shdr header;
	Elf_Scn *section = file ? elf_file_section(file, ".debug_sup", &header) : NULL;
	const Elf_Data *data = section ? elf_section_data(file, section) : NULL;
	const char *end;

	if (!data || data->d_size <= SUPPLEMENT_PATH_AT || data->d_size > PATH_MAX)
		return NULL;
	*path = (const char *)data->d_buf + SUPPLEMENT_PATH_AT;
	end = memchr(*path, '\0', data->d_size - SUPPLEMENT_PATH_AT);
	return end ? elf_build_id_text(end, (const char *)data->d_buf + data->d_size - end) : NULL;
}

static struct elf_file *find_supplement(const struct elf_file *file, const char *root)
{
	const char *name = "";
	g_autofree char *wanted = read_supplement_link(file, &name);
	g_autofree char *path = path_beside(file, name);
	struct elf_file *supplement = wanted ? elf_debug_file_at(root, path) : NULL;
	g_autofree char *found = read_supplement_link(supplement, &name);

	if (wanted && !g_strcmp0(found, wanted))
		return supplement;
	elf_file_close(supplement);
	return NULL;
}

/* Takes over *@file if it has DWARF. */
static struct source_info *read_source_info(struct elf_file **file,
					    const struct debug_places *places, GError **error)
{
	struct elf_file *shared;
	GElf_Shdr link;

	if (!has_source_info(*file))
		return NULL;
	if (elf_file_section(*file, ".gnu_debugaltlink", &link)) {
		shared = find_shared_file(*file, &link, places);
	} else if (elf_file_section(*file, ".debug_sup", &link)) {
		shared = find_supplement(*file, places->sysroot);
		if (!shared && places->container)
			shared = find_supplement(*file, places->container);
	} else {
		return source_info_new(g_steal_pointer(file), NULL, error);
	}
	if (shared)
		return source_info_new(g_steal_pointer(file), shared, error);
	fail(error, "the file that it shares with others is missing, or of another build");
	return NULL;
}

static void load_frame_ranges(struct symtab *ranges, const struct elf_file *file,
			      const struct elf_file *debug)
{
	g_autoptr(GPtrArray) sections = cfi_sections(file, debug);
	g_autoptr(GBytes) bytes = cfi_functions(file, debug);
	size_t i, j, size;
	const struct cfi_range *functions = g_bytes_get_data(bytes, &size);
	u64 address;

	for (i = 0; i < size / sizeof(*functions); i++)
		if (elf_file_address(file, functions[i].start, &address))
			symtab_add_range(ranges, address, functions[i].end - functions[i].start);
	for (i = 0; i < sections->len; i++) {
		const struct cfi_section *section = g_ptr_array_index(sections, i);
		const struct cfi_fde *fdes = (struct cfi_fde *)section->fdes->data;

		for (j = 0; j < section->fdes->len; j++)
			symtab_add_range(ranges, fdes[j].address, fdes[j].size);
	}
	symtab_finish(ranges);
}

static void load_functions(struct image *image, const struct elf_file *file,
			   const struct elf_file *debug, bool vdso)
{
	struct dynamic dynamic;

	load_frame_ranges(image->frame_ranges, file, debug);
	dynamic_read(&dynamic, file, image->symbols);
	load_exported_symbols(image->symbols, &dynamic, vdso);
	load_static_symbols(image->symbols, file, file);
	if (!debug || !load_static_symbols(image->symbols, file, debug))
		load_mini_debug_info(image->symbols, file);
	load_go_functions(image->symbols, file);
	symtab_finish(image->symbols);

	load_plt_stubs(image->symbols, &dynamic);
	if (vdso)
		load_jump_targets(image->symbols, image->frame_ranges, file);
}

/* Takes over @file. */
static void load_file(struct image *image, struct elf_file *file, const struct debug_places *places,
		      bool vdso)
{
	struct elf_file *debug = NULL, **has_dwarf;
	g_autoptr(GError) error = NULL;
	GElf_Shdr header;
	bool can_fold;

	describe_file(image, file);
	if (!has_source_info(file) || !elf_file_section(file, ".symtab", &header))
		debug = find_debug_file(file, image->path, places);
	has_dwarf = debug && !has_source_info(file) ? &debug : &file;
	can_fold = has_source_info(*has_dwarf) && linker_can_fold(*has_dwarf);
	if (can_fold)
		symtab_keep_aliases(image->symbols);
	load_functions(image, file, debug, vdso);
	image->go_lines = go_lines_new(file);

	image->source = read_source_info(has_dwarf, places, &error);
	if (error)
		notice("%s has no lines or inlined calls, as its debug information is unusable: %s",
		       image->path, error->message);
	if (image->source)
		source_info_allow_split(image->source, image->path, places->sysroot,
					places->container);
	if (image->source && can_fold)
		image->folded = folded_new(image->symbols, image->source);
	elf_file_close(debug);
	elf_file_close(file);
}

/* Takes over @path. */
static struct image *empty_image(char *path)
{
	struct image *image = g_new0(struct image, 1);

	image->path = path;
	image->binary = native_binary(BINARY_USER, image->path);
	image->symbols = symtab_new();
	image->frame_ranges = symtab_new();
	image->members = g_array_new(FALSE, FALSE, sizeof(struct member));
	return image;
}

static void load_member(void *context, int fd, const char *name, u32 offset, u32 size)
{
	const struct archive_reader *reader = context;
	struct elf_file *file = elf_file_open(fd, name, NULL);
	struct member member = { offset, size };

	if (!file)
		return;
	member.image = empty_image(g_strdup(name));
	load_file(member.image, file, reader->places, false);
	g_array_append_val(reader->archive->members, member);
}

struct image *image_new(int fd, const struct stackprof_object *object,
			const struct debug_places *places)
{
	struct image *image = empty_image(object_path(object));
	struct elf_file *file = fd < 0 ? NULL : elf_file_open(fd, image->path, NULL);

	if (file)
		load_file(image, file, places, object->kind == STACKPROF_OBJECT_VDSO);
	else if (fd >= 0)
		archive_for_each(fd, image->path, load_member,
				 &(struct archive_reader){ image, places });
	return image;
}

static struct member *member_at(const struct image *image, guint index)
{
	return &g_array_index(image->members, struct member, index);
}

struct image *image_member(struct image *image, u32 *offset)
{
	for (guint i = 0; i < image->members->len; i++) {
		const struct member *member = member_at(image, i);

		if (*offset - member->offset < member->size) {
			*offset -= member->offset;
			return member->image;
		}
	}
	return image;
}

void image_free(struct image *image)
{
	for (guint i = 0; i < image->members->len; i++)
		image_free(member_at(image, i)->image);
	g_array_unref(image->members);
	folded_free(image->folded);
	source_info_free(image->source);
	go_lines_free(image->go_lines);
	symtab_free(image->symbols);
	symtab_free(image->frame_ranges);
	g_free(image->layout.segments);
	g_free(image->layout.build_id);
	g_free(image->path);
	g_free(image);
}

size_t image_bytes(const struct image *image)
{
	size_t bytes = symtab_bytes(image->symbols) + symtab_bytes(image->frame_ranges) +
		       source_info_bytes(image->source) + go_lines_bytes(image->go_lines);

	for (guint i = 0; i < image->members->len; i++)
		bytes += image_bytes(member_at(image, i)->image);
	return bytes;
}

u64 image_address(const struct image *image, u64 offset)
{
	u64 address;

	return elf_file_address(&image->layout, offset, &address) ? address : offset;
}

/* A symbol with no size stops where the CFI or the instructions show a function to start or end. */
static bool reaches(const struct image *image, const struct symbol *symbol, u64 address)
{
	const struct symbol *range;
	u64 end;

	if (!symbol->open_ended)
		return true;
	range = symtab_preceding(image->frame_ranges, address);
	if (!range)
		return true;
	end = range->start + range->size;
	return range->start <= symbol->start && (end <= symbol->start || address < end);
}

struct match image_find(struct image *image, u64 address, GArray *frames)
{
	const struct symbol *symbol = symtab_find(image->symbols, address);
	struct match match = { .binary = &image->binary, .start = address };
	const char *shared;

	if (symbol && reaches(image, symbol, address))
		match.name = symbol->name;
	else
		symbol = symtab_find(image->frame_ranges, address);
	if (symbol)
		match.start = symbol->start;
	/* The lines and inlined calls could be those of any of the folded functions. */
	shared = match.name && image->folded ? folded_name(image->folded, symbol) : NULL;
	if (shared)
		match.name = shared;
	else if (!go_lines_find(image->go_lines, address, frames) && image->source)
		source_info_find(image->source, address, frames);
	return match;
}
