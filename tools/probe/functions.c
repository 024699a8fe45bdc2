// SPDX-License-Identifier: GPL-2.0
#include <dlfcn.h>
#include <fnmatch.h>
#include <link.h>
#include <sys/stat.h>

#include "tools/base/error.h"
#include "tools/cfi/cursor.h"
#include "tools/elf/gopclntab.h"
#include "tools/probe/functions.h"
#include "tools/symbols/demangle.h"
#include "tools/symbols/loaders.h"

bool is_part_of_function(const char *name)
{
	const char *dot = strchr(name, '.');

	return dot && (strstr(dot, ".cold") || strstr(dot, ".part."));
}

bool symbol_matches(const char *glob, const char *name)
{
	static const char *const copies[] = { ".isra.", ".constprop.", ".lto_priv.", ".llvm." };
	const size_t length = strlen(glob);

	if (!strncmp(glob, name, length)) {
		if (!name[length])
			return true;
		for (size_t i = 0; i < ARRAY_SIZE(copies); i++)
			if (g_str_has_prefix(name + length, copies[i]))
				return !is_part_of_function(name);
	}
	return is_glob(glob) && !fnmatch(glob, name, 0) && !is_part_of_function(name);
}

/* The kernel would put this machine's breakpoint into any code, also an emulator's guest's. */
static bool runs_here(const struct elf_file *file)
{
	const unsigned int machine = file->header.e_machine;
	const GElf_Ehdr *own;
	Dl_info self;

	if (!dladdr(runs_here, &self))
		return false;
	/* Both classes of header have the machine in the same place. */
	own = self.dli_fbase;
	return machine == own->e_machine || (machine == EM_386 && own->e_machine == EM_X86_64);
}

/*
 * A Go function starts again after its stack has grown, or it has been preempted there. So it is
 * probed past that check, where it has just made its frame. On 64-bit machines a register is saved
 * next, so no loop begins there.
 */
static u64 place_of_probe(const struct go_table *go, u64 start)
{
	struct go_function function;
	struct cursor sizes;
	u64 frameless;

	if (!go || go->file->word != sizeof(u64) || !go_table_find(go, start, &function) ||
	    function.start != start || (function.flags & GO_FLAG_ASSEMBLY))
		return start;
	sizes = cursor_over(function.frame_sizes, function.frame_sizes_limit, false);
	cursor_uleb(&sizes);
	frameless = (u64)(u32)cursor_uleb(&sizes) * go->quantum;
	return cursor_uleb(&sizes) && frameless < function.end - start ? start + frameless : start;
}

static void add_symbol(struct probed_file *file, const struct go_table *go,
		       const struct symbol *symbol)
{
	struct function_symbol function = {
		.name = symbol->name,
		.size = symbol->open_ended ? 0 : MIN(symbol->size, G_MAXUINT32),
		.is_current = symbol->rank & (RANK_CURRENT_VERSION | RANK_DERIVED),
		.is_indirect = symbol->rank & RANK_INDIRECT,
	};

	if (elf_file_offset(file->elf, place_of_probe(go, symbol->start), &function.offset))
		g_array_append_val(file->symbols, function);
}

static void load_symbols(struct probed_file *file, const char *path, bool thorough)
{
	struct elf_file *debug = NULL;
	struct dynamic dynamic;

	symtab_keep_aliases(file->table);
	dynamic_read(&dynamic, file->elf, file->table);
	load_exported_symbols(file->table, &dynamic, false);
	if (!load_static_symbols(file->table, file->elf, file->elf) && thorough) {
		debug = elf_debug_file(file->elf, path, NULL);
		if (!debug || !load_static_symbols(file->table, file->elf, debug)) {
			load_mini_debug_info(file->table, file->elf);
			load_go_functions(file->table, file->elf);
		}
	}
	elf_file_close(debug);
	symtab_finish(file->table);
}

struct probed_file *probed_file_open(int fd, const char *path, bool thorough, GError **error)
{
	struct elf_file *elf = elf_file_open(fd, path, error);
	const struct symbol *symbols, *aliases;
	struct probed_file *file;
	struct go_table *go;
	size_t count, nr_aliases;

	if (!elf)
		return NULL;
	if (!runs_here(elf)) {
		elf_file_close(elf);
		fail(error, "%s is for another architecture", path);
		return NULL;
	}

	file = g_new(struct probed_file, 1);
	*file = (struct probed_file){ elf, symtab_new(),
				      g_array_new(FALSE, FALSE, sizeof(struct function_symbol)) };
	load_symbols(file, path, thorough);
	go = thorough ? go_table_read(elf) : NULL;
	symbols = symtab_symbols(file->table, &count);
	for (const struct symbol *symbol = symbols; symbol != symbols + count; symbol++) {
		aliases = symtab_aliases(file->table, symbol, &nr_aliases);
		for (size_t i = 0; i < MAX(nr_aliases, 1); i++)
			add_symbol(file, go, nr_aliases ? &aliases[i] : symbol);
	}
	go_table_free(go);
	return file;
}

void probed_file_close(struct probed_file *file)
{
	if (!file)
		return;
	g_array_unref(file->symbols);
	symtab_free(file->table);
	elf_file_close(file->elf);
	g_free(file);
}

/* The choice goes by the CPU. So if we have the file loaded too, ours is everyone's. */
static void follow_choice(const struct probed_file *file, struct function_symbol *function)
{
	const void *choice = dlsym(RTLD_DEFAULT, function->name);
	struct stat theirs, ours;
	struct link_map *map;
	Dl_info info;

	if (choice && dladdr1(choice, &info, (void **)&map, RTLD_DL_LINKMAP) &&
	    !stat(info.dli_fname, &ours) && !fstat(file->elf->fd, &theirs) &&
	    ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino &&
	    elf_file_offset(file->elf, (uintptr_t)choice - map->l_addr, &function->offset))
		function->is_indirect = false;
}

static bool matches_source_name(const char *glob, const char *name)
{
	g_autofree char *plain = is_part_of_function(name) ? NULL : demangle(name);

	return plain && symbol_matches(glob, plain);
}

/* An old version that is kept for old programs often calls the new one. */
static bool is_outdated(const GArray *found, const struct function_symbol *function)
{
	const struct function_symbol *all = (const void *)found->data;

	for (guint i = 0; !function->is_current && i < found->len; i++)
		if (all[i].is_current && !strcmp(all[i].name, function->name))
			return true;
	return false;
}

GArray *probed_file_find(const struct probed_file *file, const char *glob)
{
	GArray *found = g_array_new(FALSE, FALSE, sizeof(struct function_symbol));
	const struct function_symbol *all = (const void *)file->symbols->data;

	for (guint i = 0; i < file->symbols->len; i++)
		if (symbol_matches(glob, all[i].name))
			g_array_append_val(found, all[i]);
	/* Demangling every name takes long in a large file. */
	if (!found->len || is_glob(glob))
		for (guint i = 0; i < file->symbols->len; i++)
			if (!symbol_matches(glob, all[i].name) &&
			    matches_source_name(glob, all[i].name))
				g_array_append_val(found, all[i]);

	for (guint i = found->len; i--;) {
		struct function_symbol *function = &g_array_index(found, struct function_symbol, i);

		if (is_outdated(found, function))
			g_array_remove_index(found, i);
		else if (function->is_indirect)
			follow_choice(file, function);
	}
	return found;
}

GPtrArray *probed_file_names(const struct probed_file *file)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

	for (guint i = 0; i < file->symbols->len; i++) {
		const char *name = g_array_index(file->symbols, struct function_symbol, i).name;

		if (!is_part_of_function(name))
			g_ptr_array_add(names, demangle(name) ?: g_strdup(name));
	}
	return names;
}
