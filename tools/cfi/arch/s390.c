// SPDX-License-Identifier: GPL-2.0
/* s390x. Capstone does not tell which operands are written; it is nearly always the first. */
#include "tools/cfi/arch/capstone.h"
#include "tools/cfi/arch/list.h"
#include "tools/cfi/cursor.h"

#define NR_GPRS		16
#define WORD		8
#define SYSCALL_REG	1
#define FP		11
#define LINK		14
#define SP		15
#define MASK_EQUAL	8
#define MASK_ALWAYS	15

/* Leaves keep general registers in floating-point ones, whose numbers are shuffled. */
static u8 number_of(unsigned int reg)
{
	static const u8 floats[] = {
		16, 20, 17, 21, 18, 22, 19, 23, 24, 28, 25, 29, 26, 30, 27, 31
	};

	if (reg >= SYSZ_REG_0 && reg <= SYSZ_REG_15)
		return reg - SYSZ_REG_0;
	return reg >= SYSZ_REG_F0 && reg <= SYSZ_REG_F15 ? floats[reg - SYSZ_REG_F0] : SP_NO_REG;
}

static u8 reg_of(const cs_sysz_op *operand)
{
	return operand->type == SYSZ_OP_REG ? number_of(operand->reg) : SP_NO_REG;
}

static bool at_address(struct cfi_insn *insn, enum cfi_operation operation, u8 reg,
		       const cs_sysz_op *memory, u8 extra)
{
	if (memory->type != SYSZ_OP_MEM || memory->mem.index || !memory->mem.base)
		return false;
	cfi_add_effect(insn, operation, reg, number_of(memory->mem.base), extra, memory->mem.disp);
	return true;
}

static bool starts_with_any(const char *text, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (g_str_has_prefix(text, *prefixes))
			return true;
	return false;
}

static void note_writes(const cs_insn *raw, struct cfi_insn *insn)
{
	static const char *const only_read[] = { "st", "tm", "cgr", "clgr", "cghi", NULL };
	static const char *const pairs[] = { "d", "ml", "mvcl", "clcl", "flogr", "cds", NULL };
	const cs_sysz_op *operands = raw->detail->sysz.operands;
	const u8 first = reg_of(&operands[0]);
	u8 reg;

	if (first == SP_NO_REG || starts_with_any(raw->mnemonic, only_read))
		return;
	insn->clobbers |= BIT(first);
	if (first < SP && starts_with_any(raw->mnemonic, pairs))
		insn->clobbers |= BIT(first + 1);
	if (g_str_has_prefix(raw->mnemonic, "lm") && reg_of(&operands[1]) < NR_GPRS)
		for (reg = first; reg != reg_of(&operands[1]); insn->clobbers |= BIT(reg))
			reg = (reg + 1) % NR_GPRS;
}

/* False if all there is to say is what it overwrites. */
static bool follow_pointers(const cs_insn *raw, struct cfi_insn *insn)
{
	const cs_sysz_op *operands = raw->detail->sysz.operands;
	const u8 first = reg_of(&operands[0]), second = reg_of(&operands[1]);

	switch (raw->id) {
	case SYSZ_INS_LGR:
	case SYSZ_INS_LTGR:
	case SYSZ_INS_LDGR:
	case SYSZ_INS_LGDR:
		cfi_add_effect(insn, CFI_ADD, first, second, 0, 0);
		return true;
	case SYSZ_INS_LGHI:
	case SYSZ_INS_LHI:
		cfi_add_effect(insn, CFI_ADD, first, SP_NO_REG, 0, operands[1].imm);
		return true;
	case SYSZ_INS_AGHI:
	case SYSZ_INS_AGFI:
		cfi_add_effect(insn, CFI_ADD, first, first, 0, operands[1].imm);
		return true;
	case SYSZ_INS_AGHIK:
		cfi_add_effect(insn, CFI_ADD, first, second, 0, operands[2].imm);
		return true;
	case SYSZ_INS_LA:
	case SYSZ_INS_LAY:
		return at_address(insn, CFI_ADD, first, &operands[1], 0);
	case SYSZ_INS_LG:
	case SYSZ_INS_STG:
		return at_address(insn, raw->id == SYSZ_INS_LG ? CFI_LOAD : CFI_STORE, first,
				  &operands[1], 1);
	case SYSZ_INS_LMG:
	case SYSZ_INS_STMG:
		return first <= second &&
		       at_address(insn, raw->id == SYSZ_INS_LMG ? CFI_LOAD : CFI_STORE, first,
				  &operands[2], second - first + 1);
	case SYSZ_INS_LARL:
		insn->reference = CFI_REFERS_TO_ADDRESS;
		insn->distance = (s32)operands[1].imm;
		return false;
	case SYSZ_INS_CGR:
	case SYSZ_INS_CLGR:
		if (first == SP || second == SP)
			cfi_add_effect(insn, CFI_COMPARE, first, second, 0, 0);
		return true;
	default:
		return false;
	}
}

static void jump_by_mask(struct cfi_insn *insn, u8 mask)
{
	insn->flow = mask ? CFI_FLOW_JUMP : CFI_FLOW_NOP;
	if (mask && mask != MASK_ALWAYS)
		insn->condition = mask == MASK_EQUAL ? CFI_IF_EQUAL :
				  (mask | 1) == MASK_ALWAYS - MASK_EQUAL ? CFI_IF_UNEQUAL :
				  CFI_IF_OTHER;
}

static void set_target(struct cfi_insn *insn, const u8 *code, bool is_long)
{
	struct cursor field = cursor_over(code + 2, sizeof(u32), true);

	insn->reference = CFI_REFERS_TO_TARGET;
	insn->distance = (s32)(cursor_signed(&field, is_long ? 4 : 2) * 2);
}

/* With another register than the link, it skips a literal pool or starts a thunk. */
static void link_to(struct cfi_insn *insn, u8 reg)
{
	insn->flow = reg == LINK ? CFI_FLOW_CALL : CFI_FLOW_JUMP;
	insn->clobbers = reg == LINK ? 0 : BIT(reg);
}

/* A branch has a name for each of its conditions, so these go by their opcodes. */
static bool follow_control(const u8 *code, struct cfi_insn *insn)
{
	const u8 r1 = code[1] >> 4, r2 = code[1] & 15;

	switch (code[0]) {
	case 0x07:	/* bcr */
		jump_by_mask(insn, r2 ? r1 : 0);
		if (insn->flow == CFI_FLOW_JUMP && r2 == LINK)
			insn->flow = CFI_FLOW_RETURN;
		insn->through = r2;
		return true;
	case 0x47:	/* bc */
		jump_by_mask(insn, r1);
		return true;
	case 0x0a:	/* svc */
		insn->flow = CFI_FLOW_SYSCALL;
		if (code[1])
			cfi_add_effect(insn, CFI_ADD, SYSCALL_REG, SP_NO_REG, 0, code[1]);
		return true;
	case 0x0d:	/* basr */
		if (r2)
			link_to(insn, r1);
		return r2;
	case 0xa7:
	case 0xc0:
		if (r2 == 4) {				/* brc, brcl */
			jump_by_mask(insn, r1);
		} else if (r2 == 5) {			/* bras, brasl */
			link_to(insn, r1);
		} else if (code[0] == 0xa7 && (r2 | 1) == 7) {	/* brct, brctg */
			jump_by_mask(insn, 1);
			insn->clobbers = BIT(r1);
		} else {
			return false;
		}
		if (insn->flow != CFI_FLOW_NOP)
			set_target(insn, code, code[0] == 0xc0);
		/* A jump into its own middle is how gcc traps. */
		if (insn->distance == 2)
			*insn = (struct cfi_insn){
				.size = insn->size,
				.flow = insn->condition ? CFI_FLOW_NEXT : CFI_FLOW_TRAP,
			};
		return true;
	case 0xec:	/* compare and branch; branch on index */
		if (!code[5] || !strchr("\x44\x45\x64\x65\x76\x77\x7c\x7d\x7e\x7f", code[5]))
			return false;
		if (code[5] == 0x64 && (r1 == SP || r2 == SP))
			cfi_add_effect(insn, CFI_COMPARE, r1, r2, 0, 0);
		jump_by_mask(insn, code[5] == 0x64 ? (code[4] >> 4 & 14) ?: 1 : 1);
		insn->clobbers = code[5] <= 0x45 ? BIT(r1) : 0;
		set_target(insn, code, false);
		return true;
	default:
		return false;
	}
}

static u32 size_of(const u8 *code)
{
	return *code < 0x40 ? 2 : *code < 0xc0 ? 4 : 6;
}

static bool decode(void *state, const u8 *code, struct cfi_pattern *pattern)
{
	struct cfi_insn *insn = &pattern->insn;
	const cs_insn *raw;

	insn->size = size_of(code);
	pattern->head = insn->size;
	if (follow_control(code, insn))
		return true;
	raw = capstone_decode(state, code, insn->size);
	if (raw && !follow_pointers(raw, insn))
		note_writes(raw, insn);
	/* Those that are newer than Capstone are longer, and none of them makes a frame. */
	return raw || insn->size > 2;
}

/* The register that is written is in the second byte or the fourth, or ends a range. */
static u32 skim(const u8 *code)
{
	const u32 size = size_of(code);

	if (code[1] >> 4 >= FP || (size == 4 && code[3] >> 4 >= FP) ||
	    (*code == 0xeb && (code[1] & 15) >= FP))
		return 0;
	return size;
}

static void *open_decoder(void)
{
	return capstone_open(CS_ARCH_SYSZ, CS_MODE_BIG_ENDIAN);
}

static const struct cfi_decoder_ops decoder = { open_decoder, capstone_close, decode, skim };

static const struct cfi_signature signatures[] = {
	/* svc for rt_sigreturn and for sigreturn, each followed by an illegal instruction */
	{ CFI_CODE("\x0a\xad\0\0"), .length = 4, .signal_pc = 344 },
	{ CFI_CODE("\x0a\x77\0\0"), .length = 4, .signal_pc = 184 },
	{}
};

const struct cfi_arch cfi_s390x = {
	.id = STACKPROF_ABI_S390X,
	.abi = &sp_abi_s390x,
	.machine = EM_S390,
	.big_endian = true,
	.preserved = 0xff003fc0,	/* r6 to r13, f8 to f15 */
	.saves_sp = true,
	.plt_is_leaf = true,
	.eh_data = SP_NO_REG,
	.go_frames = true,
	.signatures = signatures,
	.syscall_reg = SYSCALL_REG,
	.clone = 120,
	.decoder = &decoder,
};
