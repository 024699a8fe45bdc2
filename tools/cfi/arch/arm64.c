// SPDX-License-Identifier: GPL-2.0
/* arm64: the instructions that start files and linkers use. */
#include "tools/cfi/arch/list.h"
#include "tools/cfi/machine.h"

/* In most operands this number is the zero register instead. */
#define SP	31

static u32 field(u32 insn, unsigned int low, unsigned int bits)
{
	return insn >> low & (BIT(bits) - 1);
}

static s64 signed_field(u32 insn, unsigned int low, unsigned int bits)
{
	return sign_extend(field(insn, low, bits), bits);
}

static unsigned int or_zero(unsigned int reg)
{
	return reg == SP ? SP_NO_REG : reg;
}

static bool branch(struct cfi_insn *insn, enum cfi_flow flow, s64 words, bool conditional)
{
	*insn = (struct cfi_insn){
		.flow = flow,
		.conditional = conditional,
		.direct = true,
		.distance = words * 4,
	};
	return true;
}

static bool decode_control(u32 op, struct cfi_insn *insn)
{
	if ((op & 0x7c000000) == 0x14000000)	/* b, bl */
		return branch(insn, op >> 31 ? CFI_FLOW_CALL : CFI_FLOW_JUMP,
			      signed_field(op, 0, 26), false);
	if ((op & 0xff000000) == 0x54000000 || (op & 0x7e000000) == 0x34000000)	/* b.cond, cbz */
		return branch(insn, CFI_FLOW_JUMP, signed_field(op, 5, 19), true);
	if ((op & 0x7e000000) == 0x36000000)	/* tbz */
		return branch(insn, CFI_FLOW_JUMP, signed_field(op, 5, 14), true);

	if ((op & 0xfffffc1f) == 0xd61f0000)
		insn->flow = CFI_FLOW_JUMP;
	else if ((op & 0xfffffc1f) == 0xd63f0000)
		insn->flow = CFI_FLOW_CALL;
	else if (op == 0xd65f03c0 || (op & 0xfffffbff) == 0xd65f0bff)
		insn->flow = CFI_FLOW_RETURN;
	else if (op == 0xd4000001)
		insn->flow = CFI_FLOW_SYSCALL;
	else if ((op & 0xffe0001f) == 0xd4200000)
		insn->flow = CFI_FLOW_TRAP;
	else if (op == 0xd503201f)
		insn->flow = CFI_FLOW_NOP;
	else	/* Barriers and other hints: bti, and signing, which the walker undoes. */
		return (op & 0xffffe01f) == 0xd503201f;
	return true;
}

enum indexing { INDEX_NONE = 0, INDEX_AFTER = 1, INDEX_BEFORE = 3 };

struct transfer {
	bool loads;
	bool vector;
	u32 size;
	unsigned int nr_regs;
	s64 offset;
	enum indexing indexing;
};

static bool transfer(struct cfi_machine *machine, u32 op, struct transfer how)
{
	const unsigned int regs[] = {
		how.vector ? SP_NO_REG : or_zero(field(op, 0, 5)),
		how.vector ? SP_NO_REG : or_zero(field(op, 10, 5)),
	};
	const unsigned int base = field(op, 5, 5);
	const s64 first = how.indexing == INDEX_AFTER ? 0 : how.offset;
	const struct cfi_value at[] = {
		cfi_get(machine, base, first), cfi_get(machine, base, first + how.size),
	};
	const struct cfi_value moved = cfi_get(machine, base, how.offset);
	unsigned int i;

	for (i = 0; i < how.nr_regs; i++) {
		if (how.loads)
			cfi_set(machine, regs[i],
				how.size == 8 ? cfi_fetch(machine, at[i]) : cfi_unknown);
		else
			cfi_store(machine, at[i], how.size,
				  how.size == 8 ? cfi_get(machine, regs[i], 0) : cfi_unknown);
	}
	if (how.indexing & INDEX_AFTER)
		cfi_set(machine, base, moved);
	return true;
}

static bool decode_memory(struct cfi_machine *machine, u32 op)
{
	struct transfer how = { .loads = op & BIT(22), .size = 1U << (op >> 30), .nr_regs = 1 };

	how.vector = (op & 0xfe000000) == 0x6c000000;	/* a pair of d registers */
	if (how.vector || (op & 0x7e000000) == 0x28000000) {	/* ldp, stp */
		how.size = op >> 30 ? 8 : 4;
		how.nr_regs = 2;
		how.offset = signed_field(op, 15, 7) * how.size;
		how.indexing = field(op, 23, 2);
	} else if ((op & 0x3f800000) == 0x39000000) {	/* ldr, str */
		how.offset = (s64)field(op, 10, 12) * how.size;
	} else if ((op & 0x3fa00000) == 0x38000000) {	/* the same, unscaled or indexed */
		how.offset = signed_field(op, 12, 9);
		how.indexing = field(op, 10, 2);
	} else {
		return false;
	}
	return transfer(machine, op, how);
}

/* Loads that bring nothing of interest: ldar, by register offset, signed, literal; and mrs. */
static bool only_loads(u32 op)
{
	return (op & 0x3ffffc00) == 0x08dffc00 || (op & 0x3f600c00) == 0x38600800 ||
	       (op & 0xffc00000) == 0xb9800000 || (op & 0xffe00c00) == 0xb8a00800 ||
	       (op & 0xbf000000) == 0x18000000 || (op & 0xfff00000) == 0xd5300000;
}

static bool decode(struct cfi_machine *machine, struct cursor *code, struct cfi_insn *insn)
{
	const u32 op = cursor_unsigned(code, 4);
	const unsigned int rd = field(op, 0, 5);

	if ((op & 0xbf800000) == 0x91000000) {		/* add and sub of a constant */
		s64 value = (s64)field(op, 10, 12) << (op & BIT(22) ? 12 : 0);

		cfi_set(machine, rd,
			cfi_get(machine, field(op, 5, 5), op & BIT(30) ? -value : value));
	} else if ((op & 0xffe0ffe0) == 0xaa0003e0) {	/* mov */
		cfi_set(machine, or_zero(rd), cfi_get(machine, or_zero(field(op, 16, 5)), 0));
	} else if ((op & 0x1c000000) == 0x10000000 || (op & 0x0e000000) == 0x0a000000) {
		/* Of all other arithmetic, only these can write the sp. */
		bool to_sp = (op & 0x3f000000) == 0x11000000 || (op & 0x3fe00000) == 0x0b200000 ||
			     ((op & 0x1f800000) == 0x12000000 && field(op, 29, 2) != 3);

		cfi_set(machine, to_sp ? rd : or_zero(rd), cfi_unknown);
	} else if (only_loads(op)) {
		cfi_set(machine, or_zero(rd), cfi_unknown);
	} else {
		return decode_control(op, insn) || decode_memory(machine, op);
	}
	return true;
}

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
	.decode = decode,
};
