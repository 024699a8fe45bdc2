/* SPDX-License-Identifier: GPL-2.0 */
/* .eh_frame and .debug_frame: finding their entries, and running their programs. */
#ifndef _STACKPROF_CFI_DWARF_FRAMES_H
#define _STACKPROF_CFI_DWARF_FRAMES_H

#include "module/walker/walk.h"
#include "tools/cfi/arch.h"
#include "tools/cfi/cursor.h"

/* The most bytes of one section of CFI; libLLVM has 5 MiB. */
#define CFI_SECTION_MAX	(256U << 20)

enum cfi_how {
	CFI_UNSPECIFIED,
	CFI_UNDEFINED,
	CFI_SAME,
	CFI_AT_OFFSET,		/* in memory at CFA + value */
	CFI_IS_OFFSET,		/* CFA + value */
	CFI_IN_REGISTER,	/* in the register numbered value */
	CFI_AT_EXPRESSION,	/* value is the place of a block in the section */
	CFI_IS_EXPRESSION,
};

struct cfi_column {
	enum cfi_how how;
	s32 value;
};

/* The CFA is either in a register, plus cfa_offset, or is an expression. */
struct cfi_row {
	struct cfi_column cfa;
	s32 cfa_offset;
	struct cfi_column regs[STACKPROF_NR_REGS];
};

struct cfi_cie {
	const struct cfi_section *section;
	u64 code_factor;
	s64 data_factor;
	u8 ra;
	u8 encoding;
	bool sized;		/* its FDEs have a block of augmentation data */
	bool signal;
	struct cfi_row initial;
};

struct cfi_fde {
	const struct cfi_cie *cie;
	u64 address;
	u32 offset;		/* of that address in the file */
	u32 size;
	u32 program;		/* place in the section */
	u32 program_end;
};

/**
 * struct cfi_section - one section of CFI
 * @file: the file whose code it describes
 * @bytes: its contents, uncompressed
 * @size: their length
 * @address: where they are loaded
 * @is_eh: it is .eh_frame
 * @cies: struct cfi_cie by place; NULL for one that is of no use
 * @fdes: struct cfi_fde, in rising order of offset and not overlapping
 */
struct cfi_section {
	const struct elf_file *file;
	u8 *bytes;
	u32 size;
	u64 address;
	bool is_eh;
	GHashTable *cies;
	GArray *fdes;
};

/* The sections of @file and of its debug file, if any, the one to believe first. */
GPtrArray *cfi_sections(const struct elf_file *file, const struct elf_file *debug);
const struct cfi_fde *cfi_sections_find(const GPtrArray *sections, u32 offset);
bool cfi_has_debug_frame(const struct elf_file *file);
/* The separate debug file of @file, if it has CFI that @file lacks; else NULL. */
struct elf_file *cfi_debug_file(const struct elf_file *file, const char *path, const char *sysroot);

/* Takes over @bytes. A terminator does not end it before the place @last_entry. */
struct cfi_section *cfi_section_new(const struct elf_file *file, u8 *bytes, u32 size,
				    u64 address, bool is_eh, u32 last_entry);
void cfi_section_free(void *section);
const struct cfi_fde *cfi_section_find(const struct cfi_section *section, u32 offset);

/* Read a DW_EH_PE_* pointer; @cursor is within @section. */
u64 cfi_pointer(const struct cfi_section *section, struct cursor *cursor, u8 encoding);

static inline struct cursor cfi_cursor(const struct cfi_section *section, u32 from, u32 to)
{
	return (struct cursor){
		.at = section->bytes + from,
		.end = section->bytes + to,
		.big_endian = section->file->big_endian,
	};
}

static inline struct cursor cfi_expression(const struct cfi_section *section,
					   const struct cfi_column *column)
{
	struct cursor cursor = cfi_cursor(section, column->value, section->size);

	return cursor_block(&cursor);
}

#define CFI_MAX_REMEMBERED	16

/**
 * struct cfi_program - an iterator over the rows of an FDE
 * @row: the current row
 * @start: where it starts to hold, in bytes from the start of the function
 * @end: and where it stops
 * @fde: private
 * @code: private
 * @nr_remembered: private
 * @remembered: private
 */
struct cfi_program {
	struct cfi_row row;
	u32 start;
	u32 end;

	const struct cfi_fde *fde;
	struct cursor code;
	unsigned int nr_remembered;
	struct cfi_row remembered[CFI_MAX_REMEMBERED];
};

void cfi_program_start(struct cfi_program *program, const struct cfi_fde *fde);
/* False after the last row, and from an instruction that is not understood on. */
bool cfi_program_next(struct cfi_program *program);
/* Set @cie->initial from the instructions between two places in its section. */
bool cfi_program_initial(struct cfi_cie *cie, u32 from, u32 to);

/**
 * struct cfi_context - what an expression may refer to
 * @word: bytes in a value
 * @regs: the registers
 * @pc_column: the register number that stands for the pc, or SP_NO_REG
 * @walk: reads memory; may be NULL
 */
struct cfi_context {
	u8 word;
	const struct stackprof_regs *regs;
	u8 pc_column;
	struct sp_walk *walk;
};

/* Both return 0, or how the walk ends. @pushed, if given, starts out on the stack. */
enum stackprof_end cfi_compute(const struct cfi_context *context, struct cursor code,
			       const u64 *pushed, u64 *result);
enum stackprof_end cfi_load(const struct cfi_context *context, u64 address, u64 *value);

static inline bool cfi_register(const struct cfi_context *context, u64 reg, u64 *value)
{
	if (reg >= STACKPROF_NR_REGS)
		return false;
	*value = reg == context->pc_column ? context->regs->pc : context->regs->r[reg];
	return reg == context->pc_column || (context->regs->valid & BIT(reg));
}

/* Where calls push the return address, its column doubles as the pc. */
static inline u8 cfi_pc_column(const struct sp_abi *abi, const struct cfi_cie *cie)
{
	return abi->slot_reg[STACKPROF_SLOT_RA] == SP_NO_REG ? cie->ra : SP_NO_REG;
}

/* A return address above the CFA shows that the CFA is too low, by this much. */
static inline s32 cfi_cfa_shortfall(const struct cfi_arch *arch, const struct cfi_column *ra)
{
	return ra->how == CFI_AT_OFFSET && ra->value == arch->plt_pushes - arch->abi->word ?
	       arch->plt_pushes : 0;
}

static inline bool cfi_saves_eh_data(const struct cfi_arch *arch, const struct cfi_row *row)
{
	return arch->eh_data != SP_NO_REG && row->regs[arch->eh_data].how == CFI_AT_OFFSET;
}

/* If @fde is ld.so's lazy resolver, leaves @program at the row that holds from its entry. */
bool cfi_resolver_entry(const struct cfi_arch *arch, const struct cfi_fde *fde,
			struct cfi_program *program);

/* Whether the caller's sp is not simply where the CFA puts it, as in longjmp(). */
static inline bool cfi_moves_sp(const struct cfi_arch *arch, const struct cfi_row *row)
{
	const struct cfi_column *sp = &row->regs[arch->abi->sp];

	if (sp->how == CFI_IS_OFFSET)
		return sp->value != -arch->abi->cfa_above_sp;
	return sp->how > CFI_SAME && !arch->saves_sp;
}

#endif /* _STACKPROF_CFI_DWARF_FRAMES_H */
