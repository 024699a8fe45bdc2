// SPDX-License-Identifier: GPL-2.0
/* x86-64 and i386. Zydis tells all that an instruction writes, so few need a word of their own. */
#include "tools/cfi/arch/zydis.h"

#ifdef HAVE_ZYDIS

#include <Zydis/Zydis.h>

/* The same in both numberings. */
#define AX	0

struct decoded {
	const struct sp_abi *abi;
	ZydisDecodedInstruction raw;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	struct cfi_pattern *pattern;
	struct cfi_insn *insn;
};

/* The general register that @reg is a part of, or SP_NO_REG. */
static u8 number_of(const struct decoded *d, ZydisRegister reg)
{
	static const u8 first_eight[] = { 0, 2, 1, 3, 7, 6, 4, 5 };
	const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64,
								     reg);
	const unsigned int id = whole - ZYDIS_REGISTER_RAX;

	if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15)
		return SP_NO_REG;
	return d->abi->word == 8 && id < 8 ? first_eight[id] : id;
}

static u8 reg_of(const struct decoded *d, const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? number_of(d, operand->reg.value) :
	       SP_NO_REG;
}

/* The same, if it is as wide as a pointer. */
static u8 pointer_of(const struct decoded *d, const ZydisDecodedOperand *operand)
{
	return operand->size == d->abi->word * 8 ? reg_of(d, operand) : SP_NO_REG;
}

/* The register of an address that is a register plus a constant, or SP_NO_REG. */
static u8 base_of(const struct decoded *d, const ZydisDecodedOperand *operand)
{
	if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.index ||
	    operand->mem.segment == ZYDIS_REGISTER_FS ||
	    operand->mem.segment == ZYDIS_REGISTER_GS || d->raw.address_width != d->abi->word * 8)
		return SP_NO_REG;
	return number_of(d, operand->mem.base);
}

static void use_field(struct decoded *d, u8 at, u8 bits, int scale, u8 use)
{
	d->pattern->field_at = at;
	d->pattern->field_size = bits / 8;
	d->pattern->field_scale = (s8)scale;
	d->pattern->field_use = use;
}

static bool at_address(struct decoded *d, enum cfi_operation operation, u8 reg,
		       const ZydisDecodedOperand *memory, u8 extra)
{
	/* A short displacement of AVX-512 counts in operands. */
	const bool scaled = d->raw.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX &&
			    d->raw.raw.disp.size == 8;

	if (reg == SP_NO_REG || base_of(d, memory) == SP_NO_REG)
		return false;
	use_field(d, d->raw.raw.disp.offset, d->raw.raw.disp.size, scaled ? memory->size / 8 : 1,
		  d->insn->nr_effects);
	cfi_add_effect(d->insn, operation, reg, base_of(d, memory), extra, 0);
	return true;
}

static bool with_immediate(struct decoded *d, enum cfi_operation operation, u8 reg, u8 base,
			   int sign)
{
	if (reg == SP_NO_REG || d->operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE ||
	    d->raw.raw.imm[0].size > 32)
		return false;
	use_field(d, d->raw.raw.imm[0].offset, d->raw.raw.imm[0].size, sign, d->insn->nr_effects);
	cfi_add_effect(d->insn, operation, reg, base, 0, 0);
	return true;
}

static bool copy(struct decoded *d, u8 to, u8 from, s32 addend)
{
	if (to == SP_NO_REG || from == SP_NO_REG)
		return false;
	cfi_add_effect(d->insn, CFI_ADD, to, from, 0, addend);
	return true;
}

static bool move(struct decoded *d)
{
	const ZydisDecodedOperand *to = &d->operands[0], *from = &d->operands[1];

	/* As in "xor %eax, %eax; mov $NUMBER, %al" */
	if (to->type == ZYDIS_OPERAND_TYPE_REGISTER && to->reg.value == ZYDIS_REGISTER_AL)
		return with_immediate(d, CFI_INSERT, AX, SP_NO_REG, 1);
	return copy(d, pointer_of(d, to), pointer_of(d, from), 0) ||
	       at_address(d, CFI_LOAD, pointer_of(d, to), from, 1) ||
	       at_address(d, CFI_STORE, pointer_of(d, from), to, 1) ||
	       (to->size >= 32 && with_immediate(d, CFI_ADD, reg_of(d, to), SP_NO_REG, 1));
}

static bool add(struct decoded *d, int sign)
{
	const u8 reg = pointer_of(d, &d->operands[0]), other = pointer_of(d, &d->operands[1]);

	if (reg != d->abi->sp || other == SP_NO_REG)
		return with_immediate(d, CFI_ADD, reg, reg, sign);
	cfi_add_effect(d->insn, CFI_ADD_REG, reg, reg, other, sign);
	return true;
}

/* Without a @reg, the word is of no interest. */
static bool push(struct decoded *d, u8 reg)
{
	const u8 sp = d->abi->sp, word = d->abi->word;

	if (reg == SP_NO_REG)
		cfi_add_effect(d->insn, CFI_OVERWRITE, 0, sp, word, -word);
	else
		cfi_add_effect(d->insn, CFI_STORE, reg, sp, 1, -word);
	return copy(d, sp, sp, -word);
}

static bool pop(struct decoded *d, u8 reg)
{
	const u8 sp = d->abi->sp;

	if (reg != SP_NO_REG)
		cfi_add_effect(d->insn, CFI_LOAD, reg, sp, 1, 0);
	return reg == sp || copy(d, sp, sp, d->abi->word);
}

static bool load_address(struct decoded *d)
{
	if (d->operands[1].mem.base == ZYDIS_REGISTER_RIP) {
		d->insn->reference = CFI_REFERS_TO_ADDRESS;
		d->insn->distance = d->raw.length;
		use_field(d, d->raw.raw.disp.offset, d->raw.raw.disp.size, 1, CFI_MAX_EFFECTS);
	}
	return at_address(d, CFI_ADD, pointer_of(d, &d->operands[0]), &d->operands[1], 0);
}

/* False if all there is to say is what it overwrites. */
static bool follow_pointers(struct decoded *d)
{
	const u8 first = pointer_of(d, &d->operands[0]), second = pointer_of(d, &d->operands[1]);
	const u8 fp = d->abi->slot_reg[STACKPROF_SLOT_FP];
	const bool is_wide = d->raw.operand_width == d->abi->word * 8;

	switch (d->raw.mnemonic) {
	case ZYDIS_MNEMONIC_MOV:
		return move(d);
	case ZYDIS_MNEMONIC_LEA:
		return load_address(d);
	case ZYDIS_MNEMONIC_ADD:
		return add(d, 1);
	case ZYDIS_MNEMONIC_SUB:
		return add(d, -1);
	case ZYDIS_MNEMONIC_XCHG:
		return second != SP_NO_REG && copy(d, CFI_TEMP, first, 0) &&
		       copy(d, first, second, 0) && copy(d, second, CFI_TEMP, 0);
	case ZYDIS_MNEMONIC_XOR:
		if (d->raw.operand_width < 32 || reg_of(d, &d->operands[0]) != AX ||
		    reg_of(d, &d->operands[1]) != AX)
			return false;
		cfi_add_effect(d->insn, CFI_ADD, AX, SP_NO_REG, 0, 0);
		return true;
	case ZYDIS_MNEMONIC_CMP:
		if (first == d->abi->sp || second == d->abi->sp)
			cfi_add_effect(d->insn, CFI_COMPARE, first, second, 0, 0);
		return true;
	case ZYDIS_MNEMONIC_PUSH:
		return is_wide && push(d, first);
	case ZYDIS_MNEMONIC_POP:
		return is_wide && pop(d, first);
	case ZYDIS_MNEMONIC_PUSHFD:
	case ZYDIS_MNEMONIC_PUSHFQ:
		return push(d, SP_NO_REG);
	case ZYDIS_MNEMONIC_POPFD:
	case ZYDIS_MNEMONIC_POPFQ:
		return pop(d, SP_NO_REG);
	case ZYDIS_MNEMONIC_LEAVE:
		return is_wide && copy(d, d->abi->sp, fp, 0) && pop(d, fp);
	default:
		return false;
	}
}

static void note_writes(struct decoded *d)
{
	unsigned int i;

	for (i = 0; i < d->raw.operand_count; i++) {
		const ZydisDecodedOperand *operand = &d->operands[i];

		if (!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			continue;
		d->insn->clobbers |= cfi_reg_bit(reg_of(d, operand));
		/* A stack probe writes back what it has read. */
		if (i < d->raw.operand_count_visible && !d->insn->nr_effects &&
		    !(operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ))
			at_address(d, CFI_OVERWRITE, 0, operand, MIN(operand->size / 8, UINT8_MAX));
	}
}

static void branch(struct decoded *d, enum cfi_flow flow)
{
	const ZydisDecodedOperand *target = &d->operands[0];

	d->insn->flow = flow;
	if (d->raw.raw.imm[0].is_relative) {
		d->insn->reference = CFI_REFERS_TO_TARGET;
		d->insn->distance = d->raw.length;
		use_field(d, d->raw.raw.imm[0].offset, d->raw.raw.imm[0].size, 1, CFI_MAX_EFFECTS);
	} else if (target->type == ZYDIS_OPERAND_TYPE_MEMORY &&
		   target->mem.base == ZYDIS_REGISTER_RIP) {
		d->insn->reference = CFI_REFERS_TO_POINTER;
	}
}

static void branch_if(struct decoded *d)
{
	branch(d, CFI_FLOW_JUMP);
	note_writes(d);
	d->insn->condition = d->raw.mnemonic == ZYDIS_MNEMONIC_JZ ? CFI_IF_EQUAL :
			     d->raw.mnemonic == ZYDIS_MNEMONIC_JNZ ? CFI_IF_UNEQUAL : CFI_IF_OTHER;
}

static void call(struct decoded *d)
{
	/* On i386 a call to the next instruction fetches the pc, so its distance is its head. */
	if (d->abi->word == 4 && d->raw.raw.imm[0].is_relative) {
		d->pattern->head = d->raw.length;
		if (!d->raw.raw.imm[0].value.s && push(d, SP_NO_REG))
			return;
	}
	branch(d, CFI_FLOW_CALL);
}

/* False if it is not one that changes the flow. */
static bool follow_control(struct decoded *d)
{
	switch (d->raw.mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
		call(d);
		return true;
	case ZYDIS_MNEMONIC_JMP:
		branch(d, CFI_FLOW_JUMP);
		return true;
	case ZYDIS_MNEMONIC_RET:
		d->insn->flow = CFI_FLOW_RETURN;
		use_field(d, d->raw.raw.imm[0].offset, d->raw.raw.imm[0].size, 1, CFI_MAX_EFFECTS);
		return true;
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_INT:
		d->insn->flow = CFI_FLOW_SYSCALL;
		note_writes(d);
		d->insn->clobbers &= ~(BIT(d->abi->sp) | BIT(AX));
		return true;
	case ZYDIS_MNEMONIC_SYSENTER:
		/* The kernel comes back to the vDSO, with the sp as it was. */
		d->insn->flow = CFI_FLOW_SYSCALL;
		return true;
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_UD0:
	case ZYDIS_MNEMONIC_UD1:
	case ZYDIS_MNEMONIC_UD2:
		d->insn->flow = CFI_FLOW_TRAP;
		return true;
	default:
		if (!d->raw.raw.imm[0].is_relative)
			return false;
		branch_if(d);
		return true;
	}
}

/* On i386, assemblers pad with moves of a register to itself. */
static bool is_padding(struct decoded *d)
{
	const u8 reg = pointer_of(d, &d->operands[0]);

	if (d->raw.mnemonic == ZYDIS_MNEMONIC_NOP)
		return true;
	if (d->abi->word == 8 || reg == SP_NO_REG)
		return false;
	if (d->raw.mnemonic == ZYDIS_MNEMONIC_MOV)
		return reg == pointer_of(d, &d->operands[1]);
	if (d->raw.mnemonic != ZYDIS_MNEMONIC_LEA || reg != base_of(d, &d->operands[1]))
		return false;
	d->pattern->head = d->raw.length;
	return !d->raw.raw.disp.value;
}

/* No program has these, so they show that the bytes are data. */
static bool is_out_of_place(const ZydisDecodedInstruction *raw)
{
	return raw->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
	       raw->meta.category == ZYDIS_CATEGORY_IOSTRINGOP ||
	       (raw->meta.category == ZYDIS_CATEGORY_RET && raw->mnemonic != ZYDIS_MNEMONIC_RET);
}

static bool decode(void *state, const u8 *code, struct cfi_pattern *pattern)
{
	const ZydisDecoder *decoder = state;
	struct decoded d;

	if (ZYAN_FAILED(ZydisDecoderDecodeFull(decoder, code, ZYDIS_MAX_INSTRUCTION_LENGTH, &d.raw,
					       d.operands)) || is_out_of_place(&d.raw))
		return false;
	d.abi = d.raw.machine_mode == ZYDIS_MACHINE_MODE_LONG_64 ? &sp_abi_x86_64 : &sp_abi_i386;
	d.pattern = pattern;
	d.insn = &pattern->insn;
	d.insn->size = d.raw.length;
	pattern->head = d.raw.raw.disp.offset ?: d.raw.raw.imm[0].offset ?: d.raw.length;

	if (is_padding(&d))
		d.insn->flow = CFI_FLOW_NOP;
	else if (!follow_control(&d) && !follow_pointers(&d))
		note_writes(&d);
	return true;
}

static void *open_decoder(ZydisMachineMode mode, ZydisStackWidth width)
{
	ZydisDecoder *decoder = g_new(ZydisDecoder, 1);

	ZydisDecoderInit(decoder, mode, width);
	return decoder;
}

static void *open_decoder_64(void)
{
	return open_decoder(ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
}

static void *open_decoder_32(void)
{
	return open_decoder(ZYDIS_MACHINE_MODE_LONG_COMPAT_32, ZYDIS_STACK_WIDTH_32);
}

const struct cfi_decoder_ops cfi_zydis_64 = { open_decoder_64, g_free, decode };
const struct cfi_decoder_ops cfi_zydis_32 = { open_decoder_32, g_free, decode };

#endif /* HAVE_ZYDIS */
