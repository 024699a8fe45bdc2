/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Private to the table compiler. Each source of rules yields spans of file
 * offsets, which are laid over or under those found so far:
 *
 *	over	what is inferred from the instructions, where CFI is missing or wrong
 *		Go's function table; PLTs, roots and trampolines
 *		.eh_frame
 *	under	.debug_frame
 */
#ifndef _STACKPROF_CFI_COMPILER_H
#define _STACKPROF_CFI_COMPILER_H

#include "tools/cfi/arch.h"
#include "tools/cfi/cfi.h"

#define CFI_MAX_SPANS	(STACKPROF_TABLE_MAX_SIZE / sizeof(u32))

struct cfi_decoder;
struct cfi_fde;
struct cfi_program;

struct cfi_span {
	u32 start;
	u32 end;
	u32 rule;
};

/**
 * struct cfi_compiler - one table in the making
 * @file: the file
 * @arch: its architecture
 * @sections: its CFI, as cfi_sections() gives it
 * @rules: each distinct struct stackprof_rule; the first has kind STACKPROF_RULE_NONE
 * @rule_numbers: their indexes, by value
 * @spans: struct cfi_span, in rising order and not overlapping
 * @pending: spans that have been added but not laid yet
 * @too_large: a limit was passed
 * @budget: bytes of PLTs whose rule may still be worked out from an expression
 * @decoder: NULL for an architecture that has none
 * @functions: struct cfi_range: the functions that have no CFI, in rising order
 */
struct cfi_compiler {
	const struct elf_file *file;
	const struct cfi_arch *arch;
	GPtrArray *sections;
	GPtrArray *rules;
	GHashTable *rule_numbers;
	GArray *spans;
	GArray *pending;
	bool too_large;
	u32 budget;
	struct cfi_decoder *decoder;
	GArray *functions;
};

static const struct stackprof_rule cfi_root = { .kind = STACKPROF_RULE_ROOT };

/* For code whose caller cannot be found, and must not be guessed. */
static const struct stackprof_rule cfi_dead_end = {
	.kind = STACKPROF_RULE_CFA,
	.where = { STACKPROF_WHERE_LOST, STACKPROF_WHERE_LOST, STACKPROF_WHERE_LOST },
};

enum cfi_layer {
	CFI_UNDER,
	CFI_OVER,
};

/* spans.c. Of pending spans that overlap, the one that starts first holds. */
void cfi_compiler_init(struct cfi_compiler *compiler, const struct elf_file *file);
void cfi_compiler_release(struct cfi_compiler *compiler);
void cfi_add(struct cfi_compiler *compiler, u64 start, u64 end, const struct stackprof_rule *rule);
/* The same in two steps. Number 0 is for a rule with nothing in it. */
u32 cfi_rule_number(struct cfi_compiler *compiler, const struct stackprof_rule *rule);
void cfi_add_numbered(struct cfi_compiler *compiler, u64 start, u64 end, u32 rule);
void cfi_lay(struct cfi_compiler *compiler, enum cfi_layer layer);
/* Among the spans laid so far; NULL where there is no rule. */
const struct stackprof_rule *cfi_rule_at(const struct cfi_compiler *compiler, u32 offset);
/* The same, and quicker if the span with this index is near. */
const struct stackprof_rule *cfi_rule_near(const struct cfi_compiler *compiler, u32 offset,
					   guint index);
/* Moves @start on to the next offset that is in no span, and says where that stretch ends. */
bool cfi_next_gap(const struct cfi_compiler *compiler, u32 *start, u32 *end);

/* emit.c. The table, in this machine's byte order; NULL if it is too large. */
GBytes *cfi_emit(const struct cfi_compiler *compiler);
/* Consumes @table, and returns it in the other byte order. */
GBytes *cfi_swap(GBytes *table);

/* The sources of rules. */
void cfi_add_dwarf(struct cfi_compiler *compiler);
void cfi_add_row(struct cfi_compiler *compiler, const struct cfi_program *program);
void cfi_add_go(struct cfi_compiler *compiler);
void cfi_add_plt(struct cfi_compiler *compiler);
void cfi_add_signatures(struct cfi_compiler *compiler);
/* Returns the offset of an entry point that is left to cfi_infer(), or 0. */
u32 cfi_add_entry_point(struct cfi_compiler *compiler);
void cfi_infer(struct cfi_compiler *compiler, u32 root);
void cfi_add_clones(struct cfi_compiler *compiler);

/* errata.c. Overrule the CFI of a function that saves scratch registers, where it is wrong. */
void cfi_apply_errata(struct cfi_compiler *compiler, const struct cfi_fde *fde);
/* The last step, as it changes rules in place. */
void cfi_drop_impossible(struct cfi_compiler *compiler);
/* thrower.c */
void cfi_mark_thrower(struct cfi_compiler *compiler, const struct cfi_fde *fde);

/* archive.c. NULL if the file holds no ELF file that has a table. */
GBytes *cfi_archive_table(int fd, const char *path, const char *sysroot);

/* table.c. Takes the rules from each source in turn, once @compiler has its sections. */
void cfi_gather(struct cfi_compiler *compiler);
/* As cfi_table(), without the cache and in this machine's byte order. */
GBytes *cfi_compile(const struct elf_file *file, const struct elf_file *debug);
/* The name under which the cache keeps that table; NULL if it cannot. */
char *cfi_cache_key(const struct elf_file *file, const struct elf_file *debug);

#endif /* _STACKPROF_CFI_COMPILER_H */
