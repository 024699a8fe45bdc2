// SPDX-License-Identifier: GPL-2.0
#include "tools/cfi/arch/list.h"
#include "tools/cfi/cfi.h"

static const struct cfi_arch *const arches[] = {
	&cfi_x86_64, &cfi_i386, &cfi_arm64, &cfi_s390x, &cfi_sh,
};

const struct cfi_arch *cfi_arch_of(const struct elf_file *file)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(arches); i++)
		if (arches[i]->machine == file->header.e_machine &&
		    arches[i]->abi->word == file->word && arches[i]->big_endian == file->big_endian)
			return arches[i];
	return NULL;
}

const struct sp_abi *abi_by_id(unsigned int id)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(arches); i++)
		if (arches[i]->id == id)
			return arches[i]->abi;
	return NULL;
}
