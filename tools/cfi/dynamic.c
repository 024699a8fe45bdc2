// SPDX-License-Identifier: GPL-2.0
/* What the compiler needs from a file's dynamic segment. */
#include "tools/cfi/compiler.h"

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
