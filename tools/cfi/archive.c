// SPDX-License-Identifier: GPL-2.0
/* The table of an archive: those of its members, each at its offset. */
#include "tools/cfi/compiler.h"
#include "tools/elf/archive.h"

struct merger {
	struct elf_file whole;
	struct cfi_compiler compiler;
	const char *sysroot;
};

static void add_table(struct cfi_compiler *compiler, const struct stackprof_table *table,
		      u32 offset)
{
	const u32 *pages = (const u32 *)(table + 1), *rows = pages + table->nr_pages + 1;
	const struct stackprof_rule *rules = (const void *)(rows + table->nr_rows), *rule = NULL;
	u64 start = 0, end;
	u32 page, row;

	for (page = 0; page < table->nr_pages; page++) {
		for (row = pages[page]; row < pages[page + 1]; row++) {
			end = (u64)(table->first_page + page) << STACKPROF_TABLE_PAGE_SHIFT;
			end += offset + (rows[row] >> STACKPROF_ROW_RULE_BITS);
			if (rule && rule->kind)
				cfi_add(compiler, start, end, rule);
			rule = &rules[rows[row] & STACKPROF_ROW_RULE_MASK];
			start = end;
		}
	}
}

/* An archive may have members for several machines. Only those of our byte order can run. */
static void add_member(void *context, int fd, const char *name, u32 offset, u32 size)
{
	struct merger *merger = context;
	struct elf_file *file = elf_file_open(fd, name, NULL);
	g_autoptr(GBytes) table = file ? cfi_table(fd, name, merger->sysroot, NULL) : NULL;

	if (table && !sp_table_check(g_bytes_get_data(table, NULL), g_bytes_get_size(table))) {
		merger->compiler.arch = merger->compiler.arch ?: cfi_arch_of(file);
		add_table(&merger->compiler, g_bytes_get_data(table, NULL), offset);
	}
	elf_file_close(file);
}

GBytes *cfi_archive_table(int fd, const char *path, const char *sysroot)
{
	struct merger merger = { .whole.size = UINT32_MAX, .sysroot = sysroot };
	GBytes *table = NULL;

	cfi_compiler_init(&merger.compiler, &merger.whole);
	archive_for_each(fd, path, add_member, &merger);
	cfi_lay(&merger.compiler, CFI_OVER);
	if (merger.compiler.arch)
		table = cfi_emit(&merger.compiler);
	cfi_compiler_release(&merger.compiler);
	return table;
}
