// SPDX-License-Identifier: GPL-2.0
/*
 * Finding CFI that may be wrong. To follow every function would take several times as long as
 * to compile its CFI. So one pass in the order of the file looks at each instruction by itself:
 * does the rule change as the instruction does? Only functions that fail this are followed.
 */
#include "tools/cfi/codemap.h"
#include "tools/cfi/dwarf_frames.h"

#define MAX_CHECKED	(512U << 20)
/* In a file with more code than this, functions whose CFI looks like a compiler's are trusted. */
#define ALL_CHECKED	(8U << 20)
#define MIN_USUAL_ROWS	3
#define RECENT_CALLEES	4096
/* Beside the marks: the CFI gives the size of a frame, where the instruction does not. */
#define KNOWS_BETTER	(1U << CFI_MARK_BITS)

/**
 * struct checker - the pass
 * @map: the code
 * @at_entry: the rule at the start of a function
 * @watched: mask of the sp and the slots' registers
 * @callees: u32: those that do not have the rule of a function's start
 * @recent: callees that have been looked up lately
 */
struct checker {
	struct cfi_codemap *map;
	struct stackprof_rule at_entry;
	u32 watched;
	GArray *callees;
	u32 recent[RECENT_CALLEES];
};

/* The rule at the offset that was last asked for, and how far it holds. */
struct row {
	const struct stackprof_rule *rule;
	struct cfi_span span;
	guint index;
};

static bool is_plain(const struct stackprof_rule *rule)
{
	return rule && rule->kind == STACKPROF_RULE_CFA && !rule->flags &&
	       rule->where[STACKPROF_SLOT_RA] != STACKPROF_WHERE_LOST;
}

static bool cfas_differ(const struct stackprof_rule *a, const struct stackprof_rule *b)
{
	return is_plain(a) && is_plain(b) && a->cfa_reg == b->cfa_reg &&
	       a->cfa_offset != b->cfa_offset;
}

/* Offsets must rise. */
static const struct stackprof_rule *advance(const struct cfi_compiler *compiler, struct row *row,
					    u32 offset)
{
	while (offset >= row->span.end && row->index < compiler->spans->len) {
		row->span = g_array_index(compiler->spans, struct cfi_span, row->index++);
		row->rule = g_ptr_array_index(compiler->rules, row->span.rule);
	}
	return offset >= row->span.start && offset < row->span.end ? row->rule : NULL;
}

static void note_callee(struct checker *checker, u32 offset)
{
	u32 *recent = &checker->recent[offset * 0x9e3779b1 >> 20];
	const struct stackprof_rule *rule;

	if (*recent == offset)
		return;
	*recent = offset;
	rule = cfi_rule_at(checker->map->compiler, offset);
	if ((rule ? cfas_differ(rule, &checker->at_entry) : cfi_marks(checker->map, offset)) &&
	    checker->callees->len < CFI_MAX_LISTED)
		g_array_append_val(checker->callees, offset);
}

static bool find_addend(const struct cfi_insn *insn, unsigned int reg, s32 *addend)
{
	const struct cfi_effect *last = &insn->effects[MAX(insn->nr_effects, 1) - 1];

	*addend = last->offset;
	return insn->nr_effects && last->operation == CFI_ADD && last->reg == reg &&
	       last->base == reg && !(insn->clobbers & BIT(reg)) &&
	       (insn->nr_effects == 1 || insn->effects[0].reg != reg);
}

/* These two return the marks for a function that has such an instruction, or 0 if it is fine. */
static u32 check_writes(const struct sp_abi *abi, const struct cfi_insn *insn,
			const struct stackprof_rule *before, const struct stackprof_rule *after)
{
	unsigned int slot;
	s32 addend;

	if (!is_plain(after))
		return 0;
	if ((insn->writes & BIT(before->cfa_reg)) && after->cfa_reg == before->cfa_reg) {
		if (!find_addend(insn, before->cfa_reg, &addend)) {
			if (after->cfa_offset == before->cfa_offset)
				return CFI_HAS_CFI | CFI_LOSES_SP;
			if (after->cfa_offset > before->cfa_offset)
				return KNOWS_BETTER;
		} else if ((s64)before->cfa_offset - addend != after->cfa_offset) {
			return CFI_HAS_CFI;
		}
	}
	/* After an aligned frame, gcc goes on finding the frame pointer by itself. */
	if ((insn->writes & BIT(abi->slot_reg[STACKPROF_SLOT_FP])) &&
	    before->where[STACKPROF_SLOT_FP] == STACKPROF_WHERE_FP &&
	    after->where[STACKPROF_SLOT_FP] == STACKPROF_WHERE_FP)
		return CFI_HAS_CFI;
	for (slot = 0; slot < STACKPROF_NR_SLOTS; slot++)
		if ((insn->writes & cfi_reg_bit(abi->slot_reg[slot])) &&
		    before->where[slot] == STACKPROF_WHERE_SAME &&
		    after->where[slot] == STACKPROF_WHERE_SAME)
			return CFI_HAS_CFI;
	return 0;
}

static u32 check_control(struct checker *checker, const struct cfi_insn *insn, u32 offset,
			 const struct row *row)
{
	const u32 target = cfi_target(insn, offset);
	bool wrong = false;

	if (insn->flow == CFI_FLOW_CALL)
		wrong = row->rule->where[STACKPROF_SLOT_RA] == STACKPROF_WHERE_SAME;
	else if (insn->flow == CFI_FLOW_RETURN)
		wrong = cfas_differ(row->rule, &checker->at_entry);
	else if (cfi_is_direct(insn) && (target < row->span.start || target >= row->span.end))
		wrong = cfas_differ(row->rule, cfi_rule_near(checker->map->compiler, target,
							     row->index - 1));
	return wrong ? CFI_HAS_CFI : 0;
}

static u32 check_function(struct checker *checker, const struct cfi_fde *fde, struct row *row)
{
	const struct cfi_compiler *compiler = checker->map->compiler;
	const u32 end = fde->offset + fde->size;
	const struct stackprof_rule *rule;
	u32 at = fde->offset, marks = 0;
	struct cfi_insn insn;

	for (; at < end; at += insn.size) {
		if (compiler->arch->decoder->skim)
			at = cfi_skim(compiler->decoder, at, end);
		if (at == end || !cfi_decode(compiler->decoder, at, &insn))
			break;
		if (insn.flow < CFI_FLOW_CALL && !(insn.writes & checker->watched))
			continue;
		if (insn.flow == CFI_FLOW_CALL && cfi_is_direct(&insn))
			note_callee(checker, cfi_target(&insn, at));

		rule = advance(compiler, row, at);
		if (!is_plain(rule))
			continue;
		if (insn.flow >= CFI_FLOW_CALL)
			marks |= check_control(checker, &insn, at, row);
		else if (insn.size < end - at)
			marks |= check_writes(compiler->arch->abi, &insn, rule,
					      advance(compiler, row, at + insn.size));
	}
	return marks & KNOWS_BETTER ? marks & ~(KNOWS_BETTER | CFI_LOSES_SP) : marks;
}

/* It tells of a frame that comes and goes, by the sp or the frame pointer alone. */
static bool looks_compiled(const struct cfi_compiler *compiler, const struct cfi_fde *fde,
			   struct row row)
{
	const struct sp_abi *abi = compiler->arch->abi;
	const struct stackprof_rule *rule;
	unsigned int nr_rows = 0;
	u32 at;

	for (at = fde->offset; at - fde->offset < fde->size; at = row.span.end, nr_rows++) {
		rule = advance(compiler, &row, at);
		if (!is_plain(rule) ||
		    (rule->cfa_reg != abi->sp && rule->cfa_reg != abi->slot_reg[STACKPROF_SLOT_FP]))
			return false;
	}
	return nr_rows >= MIN_USUAL_ROWS;
}

static void open_function(struct cfi_codemap *map, const struct cfi_fde *fde, u32 marks,
			  GArray *starts)
{
	if (cfi_marks(map, fde->offset))
		return;
	cfi_open(map, fde->offset, fde->offset + fde->size, marks);
	g_array_append_val(starts, fde->offset);
}

static void check_section(struct checker *checker, const struct cfi_section *section,
			  GArray *starts)
{
	const struct cfi_compiler *compiler = checker->map->compiler;
	u64 left = MAX_CHECKED, total = 0;
	struct row row = {};
	u32 marks;
	guint i;

	for (i = 0; i < section->fdes->len; i++)
		total += g_array_index(section->fdes, struct cfi_fde, i).size;
	for (i = 0; i < section->fdes->len; i++) {
		const struct cfi_fde *fde = &g_array_index(section->fdes, struct cfi_fde, i);

		advance(compiler, &row, fde->offset);
		if (fde->size > left || !elf_file_may_hold(section->file, fde->size) ||
		    (total > ALL_CHECKED && looks_compiled(compiler, fde, row)))
			continue;
		left -= fde->size;
		marks = check_function(checker, fde, &row);
		if (marks)
			open_function(checker->map, fde, marks, starts);
	}
}

void cfi_open_suspects(struct cfi_codemap *map, GArray *starts)
{
	const struct cfi_compiler *compiler = map->compiler;
	const struct sp_abi *abi = compiler->arch->abi;
	g_autoptr(GArray) callees = g_array_new(false, false, sizeof(u32));
	struct checker checker = { map, cfi_entry_rule(abi), BIT(abi->sp), callees };
	guint i;

	for (i = 0; i < STACKPROF_NR_SLOTS; i++)
		checker.watched |= cfi_reg_bit(abi->slot_reg[i]);
	for (i = 0; i < compiler->sections->len; i++)
		check_section(&checker, g_ptr_array_index(compiler->sections, i), starts);

	/* An interpreter's helpers often lie under the CFI of its loop. */
	for (i = 0; i < callees->len; i++) {
		const u32 callee = g_array_index(callees, u32, i);
		const struct cfi_fde *fde = cfi_sections_find(compiler->sections, callee);

		if (fde && fde->offset == callee)
			continue;
		if (fde)
			open_function(map, fde, CFI_HAS_CFI, starts);
		cfi_note_entry(map, callee);
	}
}

static bool has_false_cfa(const struct cfi_codemap *map, const struct cfi_range *range)
{
	struct stackprof_rule found;
	u32 at;

	for (at = range->start; at < range->end; at++) {
		if (!(cfi_marks(map, at) >> CFI_MARK_BITS))
			continue;
		found = *cfi_best_rule(map, at);
		found.flags = 0;
		if (cfas_differ(&found, cfi_rule_at(map->compiler, at)))
			return true;
	}
	return false;
}

/* Rows are written as changes, so one that is wrong puts all the others in doubt. */
void cfi_distrust_rest(struct cfi_codemap *map)
{
	u32 at, number;
	guint i;

	for (i = 0; i < map->ranges->len; i++) {
		const struct cfi_range *range = &g_array_index(map->ranges, struct cfi_range, i);

		if (!(cfi_marks(map, range->start) & CFI_HAS_CFI) || !has_false_cfa(map, range))
			continue;
		number = cfi_rule_number(map->compiler, &cfi_in_doubt);
		for (at = range->start; at < range->end; at++)
			if (cfi_is_unsettled(cfi_marks(map, at)) &&
			    is_plain(cfi_rule_at(map->compiler, at)))
				cfi_settle(map, at, 1, number);
	}
}
