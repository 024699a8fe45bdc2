// SPDX-License-Identifier: GPL-2.0
/* arm64. Capstone 4 is often wrong about which operands are written, so we go by their order. */
#include "tools/cfi/arch/capstone.h"
#include "tools/cfi/arch/list.h"

#define INSN_SIZE	4
#define WORD		8
#define FP		29
#define LINK		30
#define SP		31

/* As a register of 64 bits; else SP_NO_REG. */
static u8 wide_number(unsigned int reg)
{
	if (reg >= ARM64_REG_X0 && reg <= ARM64_REG_X28)
		return reg - ARM64_REG_X0;
	return reg == ARM64_REG_X29 ? FP : reg == ARM64_REG_X30 ? LINK :
	       reg == ARM64_REG_SP ? SP : SP_NO_REG;
}

static u8 pointer_of(const cs_arm64_op *operand)
{
	return operand->type == ARM64_OP_REG ? wide_number(operand->reg) : SP_NO_REG;
}

/* Of either width. */
static u8 reg_of(const cs_arm64_op *operand)
{
	if (operand->type != ARM64_OP_REG)
		return SP_NO_REG;
	if (operand->reg >= ARM64_REG_W0 && operand->reg <= ARM64_REG_W30)
		return operand->reg - ARM64_REG_W0;
	return operand->reg == ARM64_REG_WSP ? SP : wide_number(operand->reg);
}

static s64 immediate(const cs_arm64_op *operand)
{
	return (s64)((u64)operand->imm << operand->shift.value % 64);
}

static void branch(struct cfi_insn *insn, const cs_arm64 *detail, enum cfi_flow flow,
		   enum cfi_condition condition)
{
	insn->flow = flow;
	insn->condition = condition;
	insn->reference = CFI_REFERS_TO_TARGET;
	insn->distance = (s32)detail->operands[detail->op_count - 1].imm;
}

static enum cfi_condition condition_of(arm64_cc code)
{
	if (code == ARM64_CC_INVALID || code == ARM64_CC_AL || code == ARM64_CC_NV)
		return CFI_ALWAYS;
	return code == ARM64_CC_EQ ? CFI_IF_EQUAL : code == ARM64_CC_NE ? CFI_IF_UNEQUAL :
	       CFI_IF_OTHER;
}

/* False if it is not one that changes the flow. */
static bool follow_control(const cs_insn *raw, struct cfi_insn *insn)
{
	const cs_arm64 *detail = &raw->detail->arm64;

	switch (raw->id) {
	case ARM64_INS_B:
		branch(insn, detail, CFI_FLOW_JUMP, condition_of(detail->cc));
		break;
	case ARM64_INS_CBZ:
		branch(insn, detail, CFI_FLOW_JUMP, CFI_IF_EQUAL);
		break;
	case ARM64_INS_CBNZ:
		branch(insn, detail, CFI_FLOW_JUMP, CFI_IF_UNEQUAL);
		break;
	case ARM64_INS_TBZ:
	case ARM64_INS_TBNZ:
		branch(insn, detail, CFI_FLOW_JUMP, CFI_IF_OTHER);
		break;
	case ARM64_INS_BL:
		branch(insn, detail, CFI_FLOW_CALL, CFI_ALWAYS);
		break;
	case ARM64_INS_BLR:
		insn->flow = CFI_FLOW_CALL;
		break;
	case ARM64_INS_BR:
	case ARM64_INS_RET:
		insn->flow = raw->id == ARM64_INS_RET ? CFI_FLOW_RETURN : CFI_FLOW_JUMP;
		insn->through = detail->op_count ? pointer_of(&detail->operands[0]) : LINK;
		break;
	case ARM64_INS_SVC:
		insn->flow = CFI_FLOW_SYSCALL;
		break;
	case ARM64_INS_BRK:
	case ARM64_INS_HLT:
		insn->flow = CFI_FLOW_TRAP;
		break;
	case ARM64_INS_NOP:
		insn->flow = CFI_FLOW_NOP;
		break;
	default:
		return false;
	}
	return true;
}

static void move_words(const cs_arm64 *detail, unsigned int count, bool stores, u8 base, s64 offset,
		       struct cfi_insn *insn)
{
	unsigned int i;

	/* The first load may replace the base. */
	cfi_add_effect(insn, CFI_ADD, CFI_TEMP, base, 0, offset);
	for (i = 0; i < count; i++) {
		const u8 reg = pointer_of(&detail->operands[i]);

		if (reg != SP_NO_REG)
			cfi_add_effect(insn, stores ? CFI_STORE : CFI_LOAD, reg, CFI_TEMP, 1,
				       (s64)i * WORD);
		else if (stores)
			cfi_add_effect(insn, CFI_OVERWRITE, 0, CFI_TEMP, WORD, (s64)i * WORD);
	}
}

static bool moves_words(const cs_insn *raw)
{
	static const unsigned int ids[] = {
		ARM64_INS_LDR, ARM64_INS_LDUR, ARM64_INS_LDP, ARM64_INS_STR, ARM64_INS_STUR,
		ARM64_INS_STP,
	};
	const cs_arm64_op *first = &raw->detail->arm64.operands[0];
	size_t i;

	for (i = 0; i < ARRAY_SIZE(ids); i++)
		if (raw->id == ids[i])
			return pointer_of(first) != SP_NO_REG || first->reg == ARM64_REG_XZR;
	return false;
}

/* Its address is operand number @count. One that follows is added to the base afterwards. */
static void access_memory(const cs_insn *raw, unsigned int count, struct cfi_insn *insn)
{
	const cs_arm64 *detail = &raw->detail->arm64;
	const cs_arm64_op *memory = &detail->operands[count], *after = memory + 1;
	const bool stores = g_str_has_prefix(raw->mnemonic, "st");
	const u8 base = wide_number(memory->mem.base);
	unsigned int i;

	if (moves_words(raw) && !memory->mem.index && count <= 2) {
		move_words(detail, count, stores, base, memory->mem.disp, insn);
	} else {
		/* An exclusive store tells in its first operand whether it worked. */
		for (i = 0; i < (stores ? !!strchr(raw->mnemonic, 'x') : count); i++)
			insn->clobbers |= cfi_reg_bit(reg_of(&detail->operands[i]));
	}

	if (count + 1 == detail->op_count) {
		if (detail->writeback)
			cfi_add_effect(insn, CFI_ADD, base, base, 0, memory->mem.disp);
	} else if (after->type == ARM64_OP_IMM) {
		cfi_add_effect(insn, CFI_ADD, base, base, 0, after->imm);
	} else {
		insn->clobbers |= cfi_reg_bit(base);
	}
}

static bool add(const cs_arm64_op *operands, int sign, struct cfi_insn *insn)
{
	const u8 to = pointer_of(&operands[0]), from = pointer_of(&operands[1]);
	const cs_arm64_op *addend = &operands[2];

	if (to == SP_NO_REG || from == SP_NO_REG)
		return false;
	if (addend->type == ARM64_OP_IMM)
		cfi_add_effect(insn, CFI_ADD, to, from, 0, sign * immediate(addend));
	else if (pointer_of(addend) != SP_NO_REG && !addend->shift.value)
		cfi_add_effect(insn, CFI_ADD_REG, to, from, pointer_of(addend), sign);
	else
		return false;
	return true;
}

/* False if all there is to say is that it overwrites its first operand. */
static bool follow_pointers(const cs_insn *raw, struct cfi_insn *insn)
{
	const cs_arm64_op *operands = raw->detail->arm64.operands;
	const u8 first = pointer_of(&operands[0]), second = pointer_of(&operands[1]);
	const u8 either = reg_of(&operands[0]);

	switch (raw->id) {
	case ARM64_INS_ADD:
		return add(operands, 1, insn);
	case ARM64_INS_SUB:
		return add(operands, -1, insn);
	case ARM64_INS_MOV:
	case ARM64_INS_MOVZ:
		if (operands[1].type == ARM64_OP_IMM && either != SP_NO_REG)
			cfi_add_effect(insn, CFI_ADD, either, SP_NO_REG, 0,
				       immediate(&operands[1]));
		else if (first != SP_NO_REG && second != SP_NO_REG)
			cfi_add_effect(insn, CFI_ADD, first, second, 0, 0);
		return insn->writes;
	case ARM64_INS_MOVK:
		if (either != SP_NO_REG)
			cfi_add_effect(insn, CFI_INSERT, either, SP_NO_REG, operands[1].shift.value,
				       immediate(&operands[1]));
		return true;
	case ARM64_INS_ADR:
		insn->reference = CFI_REFERS_TO_ADDRESS;
		insn->distance = (s32)operands[1].imm;
		return false;
	case ARM64_INS_CMP:
		if (first == SP)
			cfi_add_effect(insn, CFI_COMPARE, first, second, 0, 0);
		return true;
	case ARM64_INS_CCMN:
	case ARM64_INS_CCMP:
	case ARM64_INS_CMN:
	case ARM64_INS_TST:
		return true;
	default:
		return false;
	}
}

/*
 * Capstone 4 knows ARMv8.0. Of what came later, only the branches that authenticate change the
 * flow, and only the allocation of SVE vectors and the tagging of the stack change the sp.
 */
static bool decode_extension(u32 op, struct cfi_insn *insn)
{
	const unsigned int group = op >> 25 & 15, rd = op & 31, rn = op >> 5 & 31;
	const bool is_vector = group == 2 || (group & 7) == 7;
	const bool is_addvl = (op & 0xffa0f800) == 0x04205000;

	if ((op & 0xfffffbff) == 0xd65f0bff) {		/* retaa, retab */
		insn->flow = CFI_FLOW_RETURN;
		insn->through = LINK;
	} else if ((op & 0xfedff800) == 0xd61f0800) {	/* braa, blraa and their kin */
		insn->flow = op & BIT(21) ? CFI_FLOW_CALL : CFI_FLOW_JUMP;
		insn->through = rn;
	} else if ((op & 0xff200400) == 0xd9200400) {	/* stg and its kin, with writeback */
		insn->clobbers = BIT(rn);
	} else if (rd < (is_vector ? FP : SP) || is_addvl) {
		insn->clobbers = BIT(rd);
	}
	return op >> 16 && (group >> 1 != 5 || insn->flow || op >> 24 == 0xd5);
}

static bool decode(void *state, const u8 *code, struct cfi_pattern *pattern)
{
	const cs_insn *raw = capstone_decode(state, code, INSN_SIZE);
	struct cfi_insn *insn = &pattern->insn;
	const cs_arm64 *detail;
	unsigned int i;

	pattern->head = INSN_SIZE;
	insn->size = INSN_SIZE;
	if (!raw)
		return decode_extension(code[0] | code[1] << 8 | code[2] << 16 | (u32)code[3] << 24,
					insn);

	detail = &raw->detail->arm64;
	for (i = 0; i < detail->op_count; i++) {
		if (detail->operands[i].type == ARM64_OP_MEM) {
			access_memory(raw, i, insn);
			return true;
		}
	}
	if (!follow_control(raw, insn) && !follow_pointers(raw, insn) && detail->op_count)
		insn->clobbers = cfi_reg_bit(reg_of(&detail->operands[0]));
	return true;
}

/* A register is written in the lowest field, or as the base or second register of an access. */
static u32 skim(const u8 *code)
{
	const u32 op = code[0] | code[1] << 8 | code[2] << 16 | (u32)code[3] << 24;
	const bool is_pair = (op & 0x3a000000) == 0x28000000;

	if ((op & 0x1c000000) == 0x14000000)	/* branches: all but bl and ret are left out */
		return op >> 26 == 0x25 || op >> 25 == 0x6b ? 0 : INSN_SIZE;
	if ((op & 0x3b000000) == 0x39000000)	/* ldr and str without writeback */
		return (op & 31) >= FP ? 0 : INSN_SIZE;
	if ((op & 0x0a000000) == 0x08000000 && (op >> 5 & 31) >= FP)
		return 0;
	return (op & 31) >= FP || (is_pair && (op >> 10 & 31) >= FP) ? 0 : INSN_SIZE;
}

static void *open_decoder(void)
{
	return capstone_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN);
}

static const struct cfi_decoder_ops decoder = { open_decoder, capstone_close, decode, skim };

static const struct cfi_signature signatures[] = {
	/* mov x8, #__NR_rt_sigreturn; svc #0 */
	{ CFI_CODE("\x68\x11\x80\xd2\x01\0\0\xd4"), .length = 8, .signal_pc = 568 },
	/* __startcontext: nop or bti c; mov x0, x19; cbnz x0, setcontext; b exit */
	{ CFI_CODE("\x1f\x20\x03\xd5\xe0\x03\x13\xaa"), .later_at = 11, .later = 0xb5,
	  .length = 16 },
	{ CFI_CODE("\x5f\x24\x03\xd5\xe0\x03\x13\xaa"), .later_at = 11, .later = 0xb5,
	  .length = 16 },
	/* swapcontext(), from where it puts an address of its own in the link register */
	{ CFI_CODE("\x1f\xf8\x0b\xa9"), .later_at = 7, .later = 0x10, .skip = 8, .length = 188,
	  .switches = true },
	{}
};

const struct cfi_arch cfi_arm64 = {
	.id = STACKPROF_ABI_ARM64,
	.abi = &sp_abi_arm64,
	.machine = EM_AARCH64,
	.preserved = 0x3ff80000,	/* x19 to x29 */
	.plt_pushes = 16,
	.eh_data = 0,
	.arguments = { 0, 1, 2 },
	.context_ra = 792,	/* after 98 registers and the CFA */
	.go_frames = true,
	.signatures = signatures,
	.syscall_reg = 8,
	.clone = 220,
	.decoder = &decoder,
};
