/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The unwind table of one file, in the byte order of the machine that runs it:
 *
 *	struct stackprof_table	header;
 *	__u32			first_row[nr_pages + 1];
 *	__u32			rows[nr_rows];
 *	struct stackprof_rule	rules[nr_rules];
 *	struct stackprof_origin	origin;		(optional)
 *
 * Code is addressed by file offset, in pages of 4 KiB counted from first_page.
 * Page p owns rows[first_row[p]] up to rows[first_row[p + 1]], in rising order
 * of offset. A row holds until the next one, across pages. Offsets before the
 * first row or past the last page have no rule; so has all of a table without
 * pages, which says that the file was looked at and has nothing to offer.
 */
#ifndef _UAPI_STACKPROF_TABLE_H
#define _UAPI_STACKPROF_TABLE_H

#include <linux/types.h>

#define STACKPROF_TABLE_MAGIC		0x53505554	/* "SPUT" */
#define STACKPROF_TABLE_VERSION		1
#define STACKPROF_TABLE_MAX_SIZE	(64U << 20)
#define STACKPROF_TABLE_PAGE_SHIFT	12

/* A row is the offset in its page, above the index of its rule. */
#define STACKPROF_ROW_RULE_BITS		20
#define STACKPROF_ROW_RULE_MASK		((1U << STACKPROF_ROW_RULE_BITS) - 1)

/* An instruction set with its calling convention. */
enum stackprof_abi {
	STACKPROF_ABI_NONE,
	STACKPROF_ABI_X86_64,
	STACKPROF_ABI_I386,
	STACKPROF_ABI_ARM64,
	STACKPROF_ABI_S390X,
	STACKPROF_ABI_SH,
	STACKPROF_NR_ABIS
};

/* Registers go by their DWARF numbers, which must be below this. */
#define STACKPROF_NR_REGS	32

struct stackprof_table {
	__u32 magic;
	__u16 version;
	__u16 abi;
	__u32 first_page;
	__u32 nr_pages;
	__u32 nr_rows;
	__u32 nr_rules;
};

enum stackprof_rule_kind {
	STACKPROF_RULE_NONE,		/* nothing is known about this code */
	STACKPROF_RULE_CFA,		/* CFA = cfa_reg + cfa_offset */
	STACKPROF_RULE_CFA_DEREF,	/* CFA = *(cfa_reg + cfa_offset) + cfa_addend */
	STACKPROF_RULE_SIGNAL,		/* all registers were saved at sp + cfa_offset */
	STACKPROF_RULE_ROOT,		/* there is no caller */
	STACKPROF_RULE_COMPLEX,		/* only the file's own DWARF can tell */
	STACKPROF_NR_RULE_KINDS
};

/*
 * Return addresses into this code are planted (signal trampolines, the start of
 * a fiber), so they name the function that they point at. The row must also
 * cover the byte before them, where the walker looks.
 */
#define STACKPROF_RULE_PLANTED	0x01
/* Just after a clone system call: a root when the result register holds 0. */
#define STACKPROF_RULE_CLONE	0x02
/* A PLT stub: a call to here goes on to some other function. */
#define STACKPROF_RULE_STUB	0x04
/* It comes from the instructions, and overrules any DWARF that the file has there. */
#define STACKPROF_RULE_INFERRED	0x08
#define STACKPROF_RULE_FLAGS	0x0f

/* The values that a rule recovers, beside the stack pointer. */
enum stackprof_slot {
	STACKPROF_SLOT_RA,	/* return address */
	STACKPROF_SLOT_FP,	/* the ABI's frame pointer */
	STACKPROF_SLOT_AUX,	/* one more register that CFAs are based on */
	STACKPROF_NR_SLOTS
};

/* Where the caller's value of a slot is; "saved" is the rule's saved[slot]. */
enum stackprof_where {
	STACKPROF_WHERE_SAME,	/* untouched; a return address is in the link register */
	STACKPROF_WHERE_CFA,	/* in memory at CFA + saved */
	STACKPROF_WHERE_FP,	/* in memory at the frame pointer + saved */
	STACKPROF_WHERE_REG,	/* in the register numbered saved */
	STACKPROF_WHERE_LOST,	/* nowhere that a rule can say */
	STACKPROF_NR_WHERES
};

struct stackprof_rule {
	__u8 kind;
	__u8 flags;
	__u8 cfa_reg;
	__u8 where[STACKPROF_NR_SLOTS];
	__s16 cfa_addend;
	__s32 cfa_offset;
	__s32 saved[STACKPROF_NR_SLOTS];
};

#define STACKPROF_ORIGIN_MAGIC	0x53504f52	/* "SPOR" */
#define STACKPROF_HASH_START	0x811c9dc5

/*
 * Which build a table was made from: the hash of @size bytes of the file, from @offset.
 * They hold its code, and stripping leaves them alone. This is for whoever loads the
 * table to check; the module does not.
 */
struct stackprof_origin {
	__u32 magic;
	__u32 offset;
	__u32 size;
	__u32 hash;
};

/* FNV-1a. */
static inline __u32 stackprof_hash(__u32 hash, const __u8 *bytes, __u32 size)
{
	while (size--)
		hash = (hash ^ *bytes++) * 0x01000193;
	return hash;
}

#endif /* _UAPI_STACKPROF_TABLE_H */
