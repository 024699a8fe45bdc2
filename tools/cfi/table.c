// SPDX-License-Identifier: GPL-2.0
/* The table of a file: from the cache, or from each source of rules in turn. */
#include "tools/base/error.h"
#include "tools/cfi/cfi.h"
#include "tools/cfi/compiler.h"
#include "tools/cfi/dwarf_frames.h"
#include "tools/cfi/insn.h"
#include "tools/elf/cache.h"
#include "tools/elf/gopclntab.h"

/* Raise it whenever the same file would compile to another table. */
#define COMPILER_REVISION	17

/* Go's code follows no ABI that inference knows, so its own table must have covered it. */
static bool add_go(struct cfi_compiler *compiler)
{
	const guint before = compiler->spans->len;

	cfi_add_go(compiler);
	return compiler->spans->len != before || !elf_file_is_go(compiler->file);
}

void cfi_gather(struct cfi_compiler *compiler)
{
	bool can_infer;
	u32 root;

	compiler->decoder = cfi_decoder_new(compiler->file, compiler->arch);
	cfi_add_dwarf(compiler);
	can_infer = add_go(compiler) && compiler->decoder;
	cfi_add_plt(compiler);
	cfi_add_signatures(compiler);
	root = cfi_add_entry_point(compiler);
	if (can_infer)
		cfi_infer(compiler, root);
	cfi_add_clones(compiler);
	cfi_drop_impossible(compiler);
}

static GBytes *compile(const struct elf_file *file, const struct elf_file *debug,
		       GBytes **functions)
{
	struct cfi_compiler compiler;
	GBytes *table;

	cfi_compiler_init(&compiler, file);
	compiler.sections = cfi_sections(file, debug);
	cfi_gather(&compiler);
	table = cfi_emit(&compiler);
	*functions = g_bytes_new(compiler.functions->data,
				 compiler.functions->len * sizeof(struct cfi_range));
	cfi_compiler_release(&compiler);
	return table;
}

GBytes *cfi_compile(const struct elf_file *file, const struct elf_file *debug)
{
	g_autoptr(GBytes) functions = NULL;

	return compile(file, debug, &functions);
}

char *cfi_cache_key(const struct elf_file *file, const struct elf_file *debug)
{
	return cache_key("table", COMPILER_REVISION, file, debug);
}

static char *functions_key(const struct elf_file *file, const struct elf_file *debug)
{
	return cache_key("functions", COMPILER_REVISION, file, debug);
}

static void store(const char *key, GBytes *bytes)
{
	if (key && bytes)
		cache_store(key, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), true);
}

static GBytes *compile_and_store(const struct elf_file *file, const struct elf_file *debug,
				 GBytes **functions)
{
	g_autofree char *key = cfi_cache_key(file, debug);
	g_autofree char *other_key = functions_key(file, debug);
	g_autofree char *key_after = NULL;
	GBytes *table = compile(file, debug, functions);

	key_after = cfi_cache_key(file, debug);
	if (!g_strcmp0(key, key_after)) {
		store(key, table);
		store(other_key, *functions);
	}
	return table;
}

static GBytes *load_or_compile(const struct elf_file *file, const struct elf_file *debug)
{
	g_autofree char *key = cfi_cache_key(file, debug);
	GBytes *table = key ? cache_load(key, true) : NULL;
	g_autoptr(GBytes) functions = NULL;

	if (table && !sp_table_check(g_bytes_get_data(table, NULL), g_bytes_get_size(table)))
		return table;
	g_bytes_unref(table);
	return compile_and_store(file, debug, &functions);
}

GBytes *cfi_functions(const struct elf_file *file, const struct elf_file *debug)
{
	const struct cfi_arch *arch = cfi_arch_of(file);
	g_autofree char *key = NULL;
	GBytes *functions;

	if (!arch || !arch->decoder)
		return g_bytes_new(NULL, 0);
	if (debug && (cfi_has_debug_frame(file) || !cfi_has_debug_frame(debug)))
		debug = NULL;
	key = functions_key(file, debug);
	functions = key ? cache_load(key, true) : NULL;
	if (!functions)
		g_bytes_unref(compile_and_store(file, debug, &functions));
	return functions;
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

	if (!file) {
		table = cfi_archive_table(fd, path, sysroot);
		if (table)
			g_clear_error(error);
		return table;
	}
	table = table_of(file, path, sysroot, error);
	elf_file_close(file);
	return table;
}
