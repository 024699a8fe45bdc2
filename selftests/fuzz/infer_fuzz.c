// SPDX-License-Identifier: GPL-2.0
/*
 * Any bytes, taken for the code of a file, give a valid table and functions that do not overlap.
 * The first byte chooses the architecture, and whether the code has CFI that says nothing.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "selftests/fuzz/fuzz.h"
#include "tools/cfi/arch/list.h"
#include "tools/cfi/compiler.h"
#include "tools/cfi/dwarf_frames.h"
#include "tools/cfi/machine.h"

#define CODE_AT		4096
#define WITH_CFI	0x80

static const struct cfi_arch *const arches[] = { &cfi_x86_64, &cfi_i386, &cfi_arm64, &cfi_s390x };

/* The headers are always those of x86-64. Only the segment, and then the machine, are of use. */
static struct elf_file *file_around(const struct cfi_arch *arch, const u8 *code, size_t size)
{
	const int fd = memfd_create("input", MFD_CLOEXEC);
	const struct {
		Elf64_Ehdr header;
		Elf64_Phdr segment;
	} head = {
		.header = {
			.e_ident = { ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
			.e_type = ET_EXEC,
			.e_entry = CODE_AT,
			.e_phoff = sizeof(Elf64_Ehdr),
			.e_phentsize = sizeof(Elf64_Phdr),
			.e_phnum = 1,
		},
		.segment = { PT_LOAD, PF_X, CODE_AT, CODE_AT, CODE_AT, size, size },
	};
	struct elf_file *file;

	g_assert_true(write(fd, &head, sizeof(head)) == sizeof(head));
	g_assert_true(pwrite(fd, code, size, CODE_AT) == size);
	file = elf_file_open(fd, "input", NULL);
	close(fd);
	file->header.e_machine = arch->machine;
	file->word = arch->abi->word;
	file->big_endian = arch->big_endian;
	return file;
}

/* One FDE for the second half of the code, with the rule of a function's start. */
static void add_empty_fde(struct cfi_compiler *compiler, struct cfi_cie *cie, u32 size)
{
	const struct stackprof_rule rule = cfi_entry_rule(compiler->arch->abi);
	const u32 start = CODE_AT + size / 16 * 8;
	struct cfi_section *section = cfi_section_new(compiler->file, g_malloc0(1), 0, 0, true, 0);
	const struct cfi_fde fde = { cie, start, start, CODE_AT + size - start };

	cie->section = section;
	g_array_append_val(section->fdes, fde);
	g_ptr_array_add(compiler->sections, section);
	cfi_add(compiler, start, CODE_AT + size, &rule);
	cfi_lay(compiler, CFI_OVER);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const struct cfi_arch *arch = size < 2 ? NULL : arches[*data % ARRAY_SIZE(arches)];
	g_autoptr(GBytes) table = NULL;
	struct cfi_compiler compiler;
	struct cfi_cie cie = {};
	struct elf_file *file;
	u32 covered = CODE_AT;
	guint i;

	if (!arch || !arch->decoder)
		return 0;
	file = file_around(arch, data + 1, size - 1);
	cfi_compiler_init(&compiler, file);
	compiler.sections = g_ptr_array_new_with_free_func(cfi_section_free);
	if (*data & WITH_CFI)
		add_empty_fde(&compiler, &cie, size - 1);
	cfi_gather(&compiler);

	table = cfi_emit(&compiler);
	if (table)
		g_assert_null(sp_table_check(g_bytes_get_data(table, NULL),
					     g_bytes_get_size(table)));
	for (i = 0; i < compiler.functions->len; i++) {
		const struct cfi_range *range = (struct cfi_range *)compiler.functions->data + i;

		g_assert_true(covered <= range->start && range->start < range->end);
		covered = range->end;
	}
	g_assert_cmpuint(covered, <=, file->size);
	cfi_compiler_release(&compiler);
	elf_file_close(file);
	return 0;
}
