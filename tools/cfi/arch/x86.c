// SPDX-License-Identifier: GPL-2.0
/* x86-64 and i386: the integer instructions that start files and linkers use. */
#include "tools/cfi/arch/list.h"
#include "tools/cfi/machine.h"

/* As instructions number them. */
enum { AX, CX, DX, BX, SP, BP };
enum { ALU_ADD = 0, ALU_SUB = 5, ALU_CMP = 7 };

#define REX_B	0x01
#define REX_X	0x02
#define REX_R	0x04
#define REX_W	0x08

/**
 * struct decoder - one instruction
 * @machine: what it acts on
 * @code: its bytes
 * @insn: its description
 * @rex: its REX prefix, or 0
 * @size: bytes in its operands
 * @reg: the reg field of its ModRM byte
 * @in_memory: the other operand is at @address, rather than in @rm
 * @rm: see @in_memory
 * @address: see @in_memory
 */
struct decoder {
	struct cfi_machine *machine;
	struct cursor *code;
	struct cfi_insn *insn;
	u8 rex;
	u8 size;
	u8 reg;
	bool in_memory;
	u8 rm;
	struct cfi_value address;
};

static u8 word(const struct decoder *d)
{
	return d->machine->abi->word;
}

static unsigned int dwarf_number(const struct decoder *d, u8 reg)
{
	static const u8 first_eight[] = { 0, 2, 1, 3, 7, 6, 4, 5 };

	return word(d) == 8 && reg < 8 ? first_eight[reg] : reg;
}

static struct cfi_value get(const struct decoder *d, u8 reg, s64 addend)
{
	return cfi_get(d->machine, dwarf_number(d, reg), addend);
}

static void set(struct decoder *d, u8 reg, struct cfi_value value)
{
	/* ah, ch, dh and bh */
	if (d->size == 1 && !d->rex)
		reg &= 3;
	cfi_set(d->machine, dwarf_number(d, reg), d->size == word(d) ? value : cfi_unknown);
}

static u8 extend(const struct decoder *d, u8 field, u8 rex_bit)
{
	return (field & 7) | (d->rex & rex_bit ? 8 : 0);
}

static void read_modrm(struct decoder *d)
{
	const u8 modrm = cursor_byte(d->code), mod = modrm >> 6;
	bool indexed = false;
	u8 base = modrm;
	s64 offset = 0;

	d->reg = extend(d, modrm >> 3, REX_R);
	d->rm = extend(d, modrm, REX_B);
	d->in_memory = mod != 3;
	if (!d->in_memory)
		return;

	if ((modrm & 7) == SP) {
		base = cursor_byte(d->code);
		indexed = extend(d, base >> 3, REX_X) != SP;
	}
	if (!mod && (base & 7) == BP) {
		cursor_skip(d->code, 4);
		return;
	}
	if (mod)
		offset = cursor_signed(d->code, mod == 1 ? 1 : 4);
	if (!indexed)
		d->address = get(d, extend(d, base, REX_B), offset);
}

static struct cfi_value get_operand(const struct decoder *d)
{
	return d->in_memory ? cfi_fetch(d->machine, d->address) : get(d, d->rm, 0);
}

static void set_operand(struct decoder *d, struct cfi_value value)
{
	if (d->in_memory)
		cfi_store(d->machine, d->address, d->size,
			  d->size == word(d) ? value : cfi_unknown);
	else
		set(d, d->rm, value);
}

/* The low bit of many opcodes chooses between bytes and full operands. */
static void size_by_opcode(struct decoder *d, u8 opcode)
{
	if (!(opcode & 1))
		d->size = 1;
}

static s64 immediate(struct decoder *d)
{
	return cursor_signed(d->code, MIN(d->size, 4));
}

static bool push(struct decoder *d, struct cfi_value value)
{
	cfi_set(d->machine, d->machine->abi->sp, get(d, SP, -word(d)));
	cfi_store(d->machine, get(d, SP, 0), word(d), value);
	return d->size != 2;
}

static bool pop(struct decoder *d, u8 reg)
{
	struct cfi_value value = cfi_fetch(d->machine, get(d, SP, 0));

	cfi_set(d->machine, d->machine->abi->sp, get(d, SP, word(d)));
	cfi_set(d->machine, dwarf_number(d, reg), value);
	return d->size != 2;
}

static bool flow(struct decoder *d, enum cfi_flow kind)
{
	d->insn->flow = kind;
	return true;
}

/* The distance is from the end of the instruction, until decode() corrects it. */
static bool branch(struct decoder *d, enum cfi_flow kind, unsigned int size, bool conditional)
{
	d->insn->distance = cursor_signed(d->code, size);
	/* A call to the next instruction only fetches the pc. */
	if (kind == CFI_FLOW_CALL && !d->insn->distance)
		return push(d, cfi_unknown);
	d->insn->direct = true;
	d->insn->conditional = conditional;
	return flow(d, kind) && d->size != 2;
}

static bool decode_alu(struct decoder *d, u8 opcode)
{
	const bool writes = opcode >> 3 != ALU_CMP;

	size_by_opcode(d, opcode);
	if (opcode & 4) {
		immediate(d);
		d->rm = AX;
	} else {
		read_modrm(d);
	}
	if (writes && (opcode & 2))
		set(d, d->reg, cfi_unknown);
	else if (writes)
		set_operand(d, cfi_unknown);
	return true;
}

static bool decode_alu_immediate(struct decoder *d, u8 opcode)
{
	s64 value;
	u8 op;

	size_by_opcode(d, opcode);
	read_modrm(d);
	op = d->reg & 7;
	value = opcode == 0x83 ? cursor_signed(d->code, 1) : immediate(d);
	if (!d->in_memory && (op == ALU_ADD || op == ALU_SUB))
		set(d, d->rm, get(d, d->rm, op == ALU_ADD ? value : -value));
	else if (op != ALU_CMP)
		set_operand(d, cfi_unknown);
	return true;
}

static bool decode_group_f6(struct decoder *d)
{
	switch (d->reg & 7) {
	case 0:		/* test */
		immediate(d);
		return true;
	case 2 ... 3:	/* not, neg */
		set_operand(d, cfi_unknown);
		return true;
	case 4 ... 7:	/* mul, div */
		set(d, AX, cfi_unknown);
		set(d, DX, cfi_unknown);
		return true;
	default:
		return false;
	}
}

static bool decode_group_ff(struct decoder *d)
{
	switch (d->reg & 7) {
	case 0 ... 1:	/* inc, dec */
		set_operand(d, cfi_unknown);
		return true;
	case 2:
		return flow(d, CFI_FLOW_CALL);
	case 4:
		return flow(d, CFI_FLOW_JUMP);
	case 6:
		return push(d, get_operand(d));
	default:
		return false;
	}
}

static bool decode_with_modrm(struct decoder *d, u8 opcode)
{
	size_by_opcode(d, opcode);
	read_modrm(d);

	switch (opcode) {
	case 0x84 ... 0x85:	/* test */
		return true;
	case 0x88 ... 0x89:	/* mov */
		set_operand(d, get(d, d->reg, 0));
		return true;
	case 0x8a ... 0x8b:
		set(d, d->reg, get_operand(d));
		return true;
	case 0x8d:		/* lea */
		set(d, d->reg, d->address);
		return true;
	case 0xc0 ... 0xc1:	/* shifts */
		cursor_byte(d->code);
		set_operand(d, cfi_unknown);
		return true;
	case 0xd0 ... 0xd3:
		set_operand(d, cfi_unknown);
		return true;
	case 0xc6 ... 0xc7:	/* mov of a constant */
		immediate(d);
		set_operand(d, cfi_unknown);
		return !(d->reg & 7);
	case 0xf6 ... 0xf7:
		return decode_group_f6(d);
	case 0xff:
		return decode_group_ff(d);
	default:
		return false;
	}
}

static bool decode_escaped(struct decoder *d)
{
	const u8 opcode = cursor_byte(d->code);

	switch (opcode) {
	case 0x05:
		d->size = word(d);
		set(d, CX, cfi_unknown);
		set(d, 11, cfi_unknown);
		return flow(d, CFI_FLOW_SYSCALL);
	case 0x0b:		/* ud2 */
		return flow(d, CFI_FLOW_TRAP);
	case 0x1e:		/* endbr64 and endbr32 */
		return (cursor_byte(d->code) | 1) == 0xfb;
	case 0x1f:
		read_modrm(d);
		return flow(d, CFI_FLOW_NOP);
	case 0x40 ... 0x4f:	/* cmov */
	case 0xaf:		/* imul */
	case 0xb6 ... 0xb7:	/* movzx */
	case 0xbe ... 0xbf:	/* movsx */
		read_modrm(d);
		set(d, d->reg, cfi_unknown);
		return true;
	case 0xba:		/* bt */
		read_modrm(d);
		return cursor_skip(d->code, 1) && (d->reg & 7) == 4;
	case 0x80 ... 0x8f:
		return branch(d, CFI_FLOW_JUMP, 4, true);
	default:
		return false;
	}
}

static bool decode_opcode(struct decoder *d, u8 opcode)
{
	if (opcode < 0x40 && (opcode & 7) < 6)
		return decode_alu(d, opcode);

	switch (opcode) {
	case 0x0f:
		return decode_escaped(d);
	case 0x50 ... 0x57:
		return push(d, get(d, extend(d, opcode, REX_B), 0));
	case 0x58 ... 0x5f:
		return pop(d, extend(d, opcode, REX_B));
	case 0x68:
	case 0x6a:
		cursor_skip(d->code, opcode == 0x68 ? 4 : 1);
		return push(d, cfi_unknown);
	case 0x70 ... 0x7f:
		return branch(d, CFI_FLOW_JUMP, 1, true);
	case 0x80 ... 0x81:
	case 0x83:
		return decode_alu_immediate(d, opcode);
	case 0x90:
		return flow(d, CFI_FLOW_NOP) && !(d->rex & REX_B);
	case 0xa1:		/* mov, from and to an absolute address */
	case 0xa3:
		set(d, AX, cfi_unknown);
		return cursor_skip(d->code, word(d));
	case 0xb8 ... 0xbf:
		set(d, extend(d, opcode, REX_B), cfi_unknown);
		return cursor_skip(d->code, d->size);
	case 0xc3:
		return flow(d, CFI_FLOW_RETURN);
	case 0xc9:		/* leave */
		cfi_set(d->machine, d->machine->abi->sp, get(d, BP, 0));
		return pop(d, BP);
	case 0xcc:		/* int3, hlt */
	case 0xf4:
		return flow(d, CFI_FLOW_TRAP);
	case 0xcd:
		return flow(d, CFI_FLOW_SYSCALL) && cursor_byte(d->code) == 0x80;
	case 0xe8:
		return branch(d, CFI_FLOW_CALL, 4, false);
	case 0xe9:
	case 0xeb:
		return branch(d, CFI_FLOW_JUMP, opcode == 0xe9 ? 4 : 1, false);
	default:
		return decode_with_modrm(d, opcode);
	}
}

static bool decode(struct cfi_machine *machine, struct cursor *code, struct cfi_insn *insn)
{
	struct decoder d = { .machine = machine, .code = code, .insn = insn, .size = 4 };
	const u8 *const start = code->at;
	u8 opcode;

	/* Operand size; and what serves as padding, notrack, bnd and part of endbr. */
	while ((opcode = cursor_byte(code)) && strchr("\x66\x2e\x3e\xf2\xf3", opcode))
		if (opcode == 0x66)
			d.size = 2;
	/* A linker shortens a call through the GOT, and fills up with an address size. */
	if (opcode == 0x67 && cursor_more(code) && *code->at == 0xe8)
		opcode = cursor_byte(code);
	if (word(&d) == 8 && (opcode & 0xf0) == 0x40) {
		d.rex = opcode;
		d.size = d.rex & REX_W ? 8 : d.size;
		opcode = cursor_byte(code);
	}

	if (!decode_opcode(&d, opcode))
		return false;
	insn->distance += code->at - start;
	return true;
}

static const struct cfi_signature signatures_64[] = {
	/* rt_sigreturn, with the number moved to rax or to eax */
	{ CFI_CODE("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"), .length = 10, .signal_pc = 168 },
	{ CFI_CODE("\xb8\x0f\0\0\0\x0f\x05"), .length = 8, .signal_pc = 168 },
	/* __start_context: the sp comes from rbx, and there is the next context */
	{ CFI_CODE("\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff"), .length = 25 },
	{ CFI_CODE("\xf3\x0f\x1e\xfa\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff"), .length = 29 },
	/* swapcontext() and setcontext(), from where they load rsp and rbx */
	{ CFI_CODE("\x48\x8b\xa2\xa0\0\0\0\x48\x8b\x9a\x80\0\0\0"), .length = 75,
	  .switches = true },
	{}
};

const struct cfi_arch cfi_x86_64 = {
	.id = STACKPROF_ABI_X86_64,
	.abi = &sp_abi_x86_64,
	.machine = EM_X86_64,
	.preserved = 0xf048,	/* rbx, rbp, r12 to r15 */
	.eh_data = AX,
	.go_frames = true,
	.signatures = signatures_64,
	.decode = decode,
};

static const struct cfi_signature signatures_32[] = {
	/* rt_sigreturn; sigreturn, before and after it pops the signal's number */
	{ CFI_CODE("\xb8\xad\0\0\0\xcd\x80"), .length = 7, .signal_pc = 216 },
	{ CFI_CODE("\x58\xb8\x77\0\0\0\xcd\x80"), .length = 1, .signal_pc = 60 },
	{ CFI_CODE("\x58\xb8\x77\0\0\0\xcd\x80"), .skip = 1, .length = 7, .signal_pc = 56 },
	/* The end of makecontext(): drop the arguments, and look for the next context */
	{ CFI_CODE("\x8d\x24\x9c\x83\x3c\x24\0"), .length = 30 },
	/* swapcontext() and setcontext(), from where they load esp and eip */
	{ CFI_CODE("\x8b\x48\x4c\x8b\x60\x30\x51"), .length = 29, .switches = true },
	{ CFI_CODE("\x8b\x60\x30\x8b\x48\x4c\x51"), .length = 29, .switches = true },
	{}
};

const struct cfi_arch cfi_i386 = {
	.id = STACKPROF_ABI_I386,
	.abi = &sp_abi_i386,
	.machine = EM_386,
	.preserved = 0xe8,	/* ebx, ebp, esi, edi */
	.eh_data = AX,
	.go_frames = true,
	.signatures = signatures_32,
	.decode = decode,
};
