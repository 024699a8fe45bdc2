/* SPDX-License-Identifier: GPL-2.0 */
/* The places in an ELF file that tell of its functions. Each adds what it finds to a table. */
#ifndef _STACKPROF_LOADERS_H
#define _STACKPROF_LOADERS_H

#include "tools/symbols/dynamic.h"

/* The parts of a symbol's rank, weakest first. */
#define RANK_GLOBAL		0x001
#define RANK_PLAINNESS_UNIT	0x002	/* one for each of three leading underscores it lacks */
#define RANK_CURRENT_VERSION	0x008
#define RANK_INDIRECT		0x010	/* an ifunc, rather than its resolver */
#define RANK_EXPORTED		0x020	/* which keeps names the same with a debug file */
#define RANK_VDSO_ENTRY		0x040
#define RANK_DERIVED		0x080	/* from a PLT or from Go's own table */

void load_exported_symbols(struct symtab *table, const struct dynamic *dynamic, bool vdso);
/* From the .symtab of @source, which is @file or its debug file. False if it has none. */
bool load_static_symbols(struct symtab *table, const struct elf_file *file,
			 const struct elf_file *source);
/* From the compressed symbol table in .gnu_debugdata. */
void load_mini_debug_info(struct symtab *table, const struct elf_file *file);
void load_go_functions(struct symtab *table, const struct elf_file *file);

/* These two look names up in @table, which must be finished, and finish it again. */
void load_plt_stubs(struct symtab *table, const struct dynamic *dynamic);
/* Names the code that a symbol does nothing but jump to, if it has no name, after the symbol. */
void load_jump_targets(struct symtab *table, const struct symtab *ranges,
		       const struct elf_file *file);

static inline bool is_code(const struct elf_file *file, u64 address)
{
	const GElf_Phdr *segment = elf_file_segment_at(file, address);

	return segment && (segment->p_flags & PF_X);
}

#endif /* _STACKPROF_LOADERS_H */
