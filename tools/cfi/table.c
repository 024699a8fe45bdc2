// SPDX-License-Identifier: GPL-2.0
/* The table of a file: from the cache, or from each source of rules in turn. */
#include "tools/base/error.h"
#include "tools/cfi/cfi.h"
#include "tools/cfi/compiler.h"
#include "tools/cfi/dwarf_frames.h"
#include "tools/elf/cache.h"

/* Raise it whenever the same file would compile to another table. */
#define COMPILER_REVISION	12

GBytes *cfi_compile(const struct elf_file *file, const struct elf_file *debug)
{
	struct cfi_compiler compiler;
	GBytes *table;

	cfi_compiler_init(&compiler, file);
	compiler.sections = cfi_sections(file, debug);

	cfi_add_dwarf(&compiler);
	cfi_add_go(&compiler);
	cfi_add_plt(&compiler);
	cfi_add_runtime(&compiler);
	cfi_add_startup(&compiler);

	table = cfi_emit(&compiler);
	cfi_compiler_release(&compiler);
	return table;
}

char *cfi_cache_key(const struct elf_file *file, const struct elf_file *debug)
{
	return cache_key("table", COMPILER_REVISION, file, debug);
}

static GBytes *load_or_compile(const struct elf_file *file, const struct elf_file *debug)
{
	g_autofree char *key = cfi_cache_key(file, debug);
	g_autofree char *key_after = NULL;
	GBytes *table = key ? cache_load(key, true) : NULL;

	if (table && !sp_table_check(g_bytes_get_data(table, NULL), g_bytes_get_size(table)))
		return table;
	g_bytes_unref(table);
	table = cfi_compile(file, debug);
	key_after = cfi_cache_key(file, debug);
	if (table && key && !g_strcmp0(key, key_after))
		cache_store(key, g_bytes_get_data(table, NULL), g_bytes_get_size(table), true);
	return table;
}

static GBytes *table_of(const struct elf_file *file, const char *path, const char *sysroot,
			GError **error)
{
	struct elf_file *debug;
	GBytes *table;

	if (!cfi_arch_of(file)) {
		fail(error, "%s: no unwind tables for its machine (ELF machine %u, %u-bit)", path,
		     file->header.e_machine, file->word * 8);
		return NULL;
	}

	debug = cfi_debug_file(file, path, sysroot);
	table = load_or_compile(file, debug);
	if (debug)
		elf_file_close(debug);
	if (!table) {
		fail(error, "%s: its unwind table would be larger than %u MiB", path,
		     STACKPROF_TABLE_MAX_SIZE >> 20);
		return NULL;
	}
	return file->big_endian == (G_BYTE_ORDER == G_BIG_ENDIAN) ? table : cfi_swap(table);
}

GBytes *cfi_table(int fd, const char *path, const char *sysroot, GError **error)
{
	struct elf_file *file = elf_file_open(fd, path, error);
	GBytes *table;

	if (!file)
		return NULL;
	table = table_of(file, path, sysroot, error);
	elf_file_close(file);
	return table;
}
