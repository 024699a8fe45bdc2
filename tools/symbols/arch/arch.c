// SPDX-License-Identifier: GPL-2.0
#include "tools/symbols/arch/arch.h"

const struct code_reader *code_reader_for(const struct elf_file *file)
{
	switch (file->header.e_machine) {
	case EM_X86_64:
	case EM_386:
		return &x86_code_reader;
	case EM_AARCH64:
		return &arm64_code_reader;
	case EM_S390:
		return &s390_code_reader;
	case EM_SH:
		return &sh_code_reader;
	default:
		return NULL;
	}
}
