// SPDX-License-Identifier: GPL-2.0
/* What the compiler needs from a file's dynamic segment. */
#include "lib/cfi/compiler.h"
#include "lib/cfi/cursor.h"

#define MAX_DYNAMIC_BYTES	65536
#define MAX_RELOCATION_BYTES	(64U << 20)

void cfi_read_dynamic(struct cfi_compiler *compiler)
{
	const struct elf_file *file = compiler->file;
	const GElf_Phdr *segment = elf_file_segment(file, PT_DYNAMIC);
	const u64 size = segment ? MIN(segment->p_filesz, MAX_DYNAMIC_BYTES) : 0;
	g_autofree u8 *bytes = size ? elf_file_read(file, segment->p_offset, size) : NULL;
	struct cursor cursor = cursor_over(bytes, size, file->big_endian);
	u64 tag;

	while ((tag = cursor_unsigned(&cursor, file->word)) != DT_NULL) {
		u64 value = cursor_unsigned(&cursor, file->word);

		if (tag < ARRAY_SIZE(compiler->dynamic))
			compiler->dynamic[tag] = value;
	}
}

void cfi_relocate(const struct cfi_compiler *compiler, u64 address, u64 *words, size_t count)
{
	const struct elf_file *file = compiler->file;
	const u64 start = compiler->dynamic[DT_RELA];
	const u64 size = MIN(compiler->dynamic[DT_RELASZ], MAX_RELOCATION_BYTES);
	g_autofree u8 *bytes = size ? elf_file_read_at(file, start, size) : NULL;
	struct cursor cursor = cursor_over(bytes, size, file->big_endian);

	while (cursor_more(&cursor)) {
		const u64 index = (cursor_unsigned(&cursor, file->word) - address) / file->word;
		u64 info;

		if (index >= count) {
			cursor_skip(&cursor, 2ULL * file->word);
			continue;
		}
		info = cursor_unsigned(&cursor, file->word);
		words[index] = cursor_unsigned(&cursor, file->word);
		if (file->word == sizeof(u64) ? ELF64_R_SYM(info) : ELF32_R_SYM(info))
			words[index] = 0;
	}
}

bool cfi_soname_starts(const struct cfi_compiler *compiler, const char *prefix)
{
	const u64 *dynamic = compiler->dynamic;
	g_autofree char *name = NULL;

	if (!dynamic[DT_SONAME])
		return false;
	name = elf_file_read_at(compiler->file, dynamic[DT_STRTAB] + dynamic[DT_SONAME],
				strlen(prefix));
	return name && !memcmp(name, prefix, strlen(prefix));
}
