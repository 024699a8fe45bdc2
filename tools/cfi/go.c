// SPDX-License-Identifier: GPL-2.0
/*
 * Rules from Go's own function table. It gives the frame size at each pc and, unlike
 * Go's .debug_frame, says which functions are roots and which switch stacks.
 */
#include "tools/cfi/compiler.h"
#include "tools/cfi/cursor.h"
#include "tools/cfi/machine.h"
#include "tools/elf/gopclntab.h"

/*
 * A function that switches stacks is a dead end for the table. Its rules keep the size of its
 * frame, for the walker of Go's runtime.
 */
static bool is_dead_end(const struct go_function *function)
{
	return (function->flags & GO_FLAG_WRITES_SP) || go_is_injected(function);
}

/* C calls Go through this, which keeps a frame record at the top of its frame for that. */
static void restore_c_frame(struct stackprof_rule *rule)
{
	const s32 word = sizeof(u64);

	rule->where[STACKPROF_SLOT_FP] = STACKPROF_WHERE_CFA;
	rule->saved[STACKPROF_SLOT_FP] = -2 * word;
	rule->where[STACKPROF_SLOT_RA] = STACKPROF_WHERE_CFA;
	rule->saved[STACKPROF_SLOT_RA] = -word;
}

/* With a link register, a function that has a frame keeps the link at the bottom of that. */
static void add_frames(struct cfi_compiler *compiler, const struct go_function *function,
		       u64 start, const struct stackprof_rule *at_entry, u64 *budget)
{
	struct cursor values = cursor_over(function->frame_sizes, function->frame_sizes_limit,
					   false);
	const u64 end = start + (function->end - function->start);
	const bool has_records = compiler->arch->abi == &sp_abi_x86_64 ||
				 compiler->arch->abi == &sp_abi_arm64;
	u64 at = start;
	s64 size = -1;
	s32 frame = 0;

	while (at < end && *budget) {
		const u8 *pair = values.at;
		const u32 change = cursor_uleb(&values);
		const u64 length = (u64)(u32)cursor_uleb(&values) * compiler->arch->abi->code_align;
		struct stackprof_rule rule = *at_entry;

		/* By the byte, as a number can be any length and functions can share one. */
		*budget -= MIN(*budget, (u64)(values.at - pair));
		size += change & 1 ? ~(s64)(change >> 1) : change >> 1;
		if ((!change && at != start) || !length || size < 0 ||
		    size > INT32_MAX - rule.cfa_offset)
			break;

		rule.cfa_offset += (s32)size;
		if (size && rule.where[STACKPROF_SLOT_RA] == STACKPROF_WHERE_SAME) {
			/* Assembly may move sp further, to call C. */
			frame = frame ? MIN(frame, rule.cfa_offset) : rule.cfa_offset;
			rule.where[STACKPROF_SLOT_RA] = STACKPROF_WHERE_CFA;
			rule.saved[STACKPROF_SLOT_RA] = -frame;
		}
		if (is_dead_end(function))
			memcpy(rule.where, cfi_dead_end.where, sizeof(rule.where));
		else if (size > 2 * sizeof(u64) && has_records &&
			 !strcmp(function->name, "crosscall2"))
			restore_c_frame(&rule);
		cfi_add(compiler, at, MIN(at + length, end), &rule);
		at += length;
	}
	/* An injected call ends by popping more than its frame. */
	if (at < end && is_dead_end(function))
		cfi_add(compiler, at, end, &cfi_dead_end);
}

static bool is_root(const struct go_function *function)
{
	/* Go's own tracebacks stop at the signal handler, but it has a caller. */
	if (function->flags & GO_FLAG_TOP_FRAME)
		return !g_str_equal(function->name, "runtime.sigtramp");
	/* They never see the entry points, of which only a library's are called. */
	return g_str_has_prefix(function->name, "_rt0_") && !strstr(function->name, "_lib");
}

static void add_function(struct cfi_compiler *compiler, const struct go_function *function,
			 u64 *budget)
{
	struct stackprof_rule rule = cfi_entry_rule(compiler->arch->abi);
	u64 start, end;

	if (!elf_file_offset(compiler->file, function->start, &start))
		return;
	end = start + (function->end - function->start);

	/* Go code uses no slot to unwind, and only assembly has callers in C that might. */
	if (function->flags & GO_FLAG_ASSEMBLY) {
		rule.where[STACKPROF_SLOT_FP] = STACKPROF_WHERE_LOST;
		rule.where[STACKPROF_SLOT_AUX] = STACKPROF_WHERE_LOST;
	}

	if (is_root(function))
		cfi_add(compiler, start, end, &cfi_root);
	else if (function->frame_sizes)
		add_frames(compiler, function, start, &rule, budget);
	else if (is_dead_end(function))
		cfi_add(compiler, start, end, &cfi_dead_end);
}

void cfi_add_go(struct cfi_compiler *compiler)
{
	struct go_table *table = compiler->arch->go_frames ? go_table_read(compiler->file) : NULL;
	/* A span takes at least two bytes. */
	u64 budget = 2 * CFI_MAX_SPANS;
	struct go_function function;
	u32 i;

	if (table && table->quantum == compiler->arch->abi->code_align) {
		for (i = 0; i < table->nr_functions; i++) {
			go_table_function(table, i, &function);
			add_function(compiler, &function, &budget);
		}
		cfi_lay(compiler, CFI_OVER);
	}
	go_table_free(table);
}
