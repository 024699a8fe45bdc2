/* SPDX-License-Identifier: GPL-2.0 */
/* What inference knows of each byte of the code that it works on. */
#ifndef _STACKPROF_CFI_CODEMAP_H
#define _STACKPROF_CFI_CODEMAP_H

#include "tools/cfi/compiler.h"
#include "tools/cfi/machine.h"

/* Each byte has a word with these marks, and above them the number of its rule. */
enum cfi_mark {
	CFI_OPEN	= 0x001,	/* it has no CFI, or CFI that is in doubt */
	CFI_HAS_CFI	= 0x002,	/* the latter */
	CFI_LOSES_SP	= 0x004,	/* its CFI misses a move of the sp by an unknown distance */
	CFI_LABEL	= 0x008,	/* some instruction seems to refer to it */
	CFI_INNER	= 0x010,	/* one falls or branches to it, as within a function */
	CFI_ENTRY	= 0x020,	/* a function is known to start here */
	CFI_DONE	= 0x040,	/* it belongs to an instruction that has been settled */
	CFI_HEAD	= 0x080,	/* and is its first byte */
	CFI_PLANTED	= 0x100,	/* a leaf just before it takes its address */
	CFI_ONE_TRY	= 0x200,	/* the unit of the next */
	CFI_TRIES	= 0xe00,	/* how many vain attempts have come through here */
};

#define CFI_MARK_BITS	12
#define CFI_PAGE_BYTES	4096U
/* The most pieces, functions or callees that are remembered. */
#define CFI_MAX_LISTED	(1U << 21)

/* In place of CFI that may be wrong, where nothing is proven either. */
static const struct stackprof_rule cfi_in_doubt = { .flags = STACKPROF_RULE_INFERRED };

/* Code that was settled as a part of the function that starts at @owner. */
struct cfi_piece {
	struct cfi_range range;
	u32 owner;
};

/**
 * struct cfi_codemap - for one file
 * @compiler: has the file, and the rules that are known already
 * @pages: for each page of the file, its words; NULL if none of it is open
 * @nr_pages: entries in @pages
 * @nr_allocated: those that are not NULL
 * @ranges: struct cfi_range: the open code
 * @entries: u32: the offsets with CFI_ENTRY that have yet to be followed
 * @pieces: struct cfi_piece
 * @callees: what callees.c has found, by offset
 * @budget: instructions that may still be followed
 */
struct cfi_codemap {
	struct cfi_compiler *compiler;
	u32 **pages;
	u32 nr_pages;
	u32 nr_allocated;
	GArray *ranges;
	GArray *entries;
	GArray *pieces;
	GHashTable *callees;
	u64 budget;
};

void cfi_codemap_init(struct cfi_codemap *map, struct cfi_compiler *compiler);
void cfi_codemap_release(struct cfi_codemap *map);

/* Gives the bytes that are not open yet CFI_OPEN and @marks, as far as memory allows. */
void cfi_open(struct cfi_codemap *map, u32 start, u32 end, u32 marks);
/* Once all is open: sorts the ranges, and finds the labels in them. */
void cfi_survey(struct cfi_codemap *map);
void cfi_forget_tries(struct cfi_codemap *map);
/* For anything that starts with a struct cfi_range. */
int cfi_compare_ranges(const void *a, const void *b);

static inline u32 cfi_marks(const struct cfi_codemap *map, u32 offset)
{
	const u32 page = offset / CFI_PAGE_BYTES;

	return page < map->nr_pages && map->pages[page] ?
	       map->pages[page][offset % CFI_PAGE_BYTES] : 0;
}

/* Only open bytes take marks. */
static inline void cfi_set_marks(struct cfi_codemap *map, u32 offset, u32 mask, u32 marks)
{
	const u32 old = cfi_marks(map, offset);

	if (old)
		map->pages[offset / CFI_PAGE_BYTES][offset % CFI_PAGE_BYTES] =
			(old & ~mask) | marks;
}

static inline bool cfi_is_unsettled(u32 marks)
{
	return (marks & (CFI_OPEN | CFI_DONE)) == CFI_OPEN;
}

/* As cfi_decode(), out of the budget. */
static inline bool cfi_next_insn(struct cfi_codemap *map, u32 offset, struct cfi_insn *insn)
{
	if (!map->budget)
		return false;
	map->budget--;
	return cfi_decode(map->compiler->decoder, offset, insn);
}

void cfi_note_entry(struct cfi_codemap *map, u32 offset);
/* Gives one instruction the rule with this number. 0 leaves it as it was: without, or its CFI. */
void cfi_settle(struct cfi_codemap *map, u32 offset, u32 size, u32 rule);
void cfi_note_piece(struct cfi_codemap *map, u32 start, u32 end, u32 owner);
/* The inferred rule if there is one, else as cfi_rule_at(). */
const struct stackprof_rule *cfi_best_rule(const struct cfi_codemap *map, u32 offset);
/* Lays the inferred rules over the others. */
void cfi_lay_inferred(struct cfi_codemap *map);

/* bounds.c. Tells the compiler where the functions without CFI start and end. */
void cfi_find_bounds(struct cfi_codemap *map);

/* gaps.c */
void cfi_open_gaps(struct cfi_codemap *map);
void cfi_note_exported(struct cfi_codemap *map);

/* suspects.c. Opens the functions whose CFI is in doubt, and lists their offsets in @starts. */
void cfi_open_suspects(struct cfi_codemap *map, GArray *starts);
/* Takes the CFI away from what is still unsettled in those whose CFI has been refuted. */
void cfi_distrust_rest(struct cfi_codemap *map);

/* callees.c */
enum cfi_fate {
	CFI_MAY_RETURN,
	CFI_RETURNS,
	CFI_NEVER_RETURNS,
};

/* Of the call or system call @insn at @offset. @popped receives what the callee pops. */
enum cfi_fate cfi_fate_of(struct cfi_codemap *map, const struct cfi_insn *insn, u32 offset,
			  u32 *popped);

void cfi_run_call(struct cfi_codemap *map, struct cfi_machine *machine,
		  const struct cfi_insn *insn, u32 offset);

/* As cfi_machine_run(), with what is known of a callee. */
static inline bool cfi_run(struct cfi_codemap *map, struct cfi_machine *machine,
			   const struct cfi_insn *insn, u32 offset)
{
	if (insn->flow != CFI_FLOW_CALL)
		return cfi_machine_run(machine, insn);
	cfi_run_call(map, machine, insn, offset);
	return true;
}

/* roots.c. Each settles code that has no caller, if that is what it finds. */
void cfi_settle_entry_point(struct cfi_codemap *map, u32 offset);
/* @offset is just after a clone system call. */
void cfi_settle_thread(struct cfi_codemap *map, u32 offset);
bool cfi_settle_fiber(struct cfi_codemap *map, u32 offset);

#endif /* _STACKPROF_CFI_CODEMAP_H */
