// SPDX-License-Identifier: GPL-2.0
/* Any file gives a valid table or an error, and its DWARF can be evaluated anywhere. */
#include <sys/mman.h>
#include <unistd.h>

#include "selftests/fuzz/fuzz.h"
#include "tools/cfi/cfi.h"
#include "tools/cfi/compiler.h"
#include "tools/cfi/dwarf_frames.h"

#define MAX_FUNCTIONS	64

static enum stackprof_end read_stack(struct sp_walk *walk, u64 address, void *to, size_t size)
{
	memset(to, (u8)address, size);
	return address & 0x800 ? STACKPROF_END_UNREADABLE : 0;
}

static void evaluate(const struct elf_file *file)
{
	static const struct sp_walk_ops ops = { .read = read_stack };
	struct cfi_evaluator *evaluator = cfi_evaluator_new(file->fd, NULL);
	g_autoptr(GPtrArray) sections = cfi_sections(file, NULL);
	const struct cfi_section *section = sections->len ? g_ptr_array_index(sections, 0) : NULL;
	guint i;

	for (i = 0; section && i < MIN(section->fdes->len, MAX_FUNCTIONS); i++) {
		const struct cfi_fde *fde = &g_array_index(section->fdes, struct cfi_fde, i);
		struct sp_walk walk = { .abi = cfi_arch_of(file)->abi, .ops = &ops };

		walk.regs.valid = ~0U;
		cfi_evaluate(evaluator, &walk, fde->offset + fde->size / 2);
	}
	cfi_evaluator_free(evaluator);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const int fd = memfd_create("input", MFD_CLOEXEC);
	g_autoptr(GBytes) table = NULL;
	struct elf_file *file;

	g_assert_true(write(fd, data, size) == size);
	file = elf_file_open(fd, "input", NULL);
	close(fd);
	if (!file)
		return 0;

	table = cfi_arch_of(file) ? cfi_compile(file, NULL) : NULL;
	if (table) {
		g_assert_null(sp_table_check(g_bytes_get_data(table, NULL),
					     g_bytes_get_size(table)));
		evaluate(file);
	}
	elf_file_close(file);
	return 0;
}
