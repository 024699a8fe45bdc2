// SPDX-License-Identifier: GPL-2.0
/* s390x: the instructions that start files and linkers use. */
#include "tools/cfi/arch/list.h"
#include "tools/cfi/machine.h"

#define LINK		14
#define NR_GPRS		16
#define WORD		8
#define MASK_ALWAYS	15

/* The fields that most formats share, as nibbles from the left. */
struct fields {
	u8 r1;
	u8 r2;
	u8 base;
	s64 displacement;
};

/* Register 0 in an address stands for none. */
static struct cfi_value address(const struct cfi_machine *machine, const struct fields *f,
				u8 index, s64 addend)
{
	return index || !f->base ? cfi_unknown :
	       cfi_get(machine, f->base, f->displacement + addend);
}

static bool clobber(struct cfi_machine *machine, u8 reg)
{
	cfi_set(machine, reg, cfi_unknown);
	return true;
}

static bool jump(struct cfi_insn *insn, enum cfi_flow flow, u8 mask)
{
	insn->flow = mask ? flow : CFI_FLOW_NOP;
	insn->conditional = mask && mask != MASK_ALWAYS;
	return true;
}

/* The formats RI and RIL, whose operations are numbered alike as far as they branch. */
static bool decode_relative(struct cfi_insn *insn, const struct fields *f, s64 halfwords)
{
	insn->direct = true;
	insn->distance = halfwords * 2;
	if (f->r2 == 4)		/* brc, brcl */
		return jump(insn, CFI_FLOW_JUMP, f->r1);
	insn->flow = CFI_FLOW_CALL;	/* bras, brasl */
	return f->r2 == 5 && f->r1 == LINK;
}

static bool decode_short(struct cfi_machine *machine, u8 opcode, const struct fields *f,
			 struct cfi_insn *insn)
{
	switch (opcode) {
	case 0x07:	/* bcr */
		return jump(insn, cfi_get(machine, f->r2, 0).kind == CFI_VALUE_SLOT ?
			    CFI_FLOW_RETURN : CFI_FLOW_JUMP, f->r2 ? f->r1 : 0);
	case 0x0a:
		insn->flow = CFI_FLOW_SYSCALL;
		return true;
	case 0x0d:	/* basr */
		if (!f->r2)
			return clobber(machine, f->r1);
		insn->flow = CFI_FLOW_CALL;
		return f->r1 == LINK;
	case 0x12:	/* ltr, lr */
	case 0x18:
		return clobber(machine, f->r1);
	default:
		return false;
	}
}

static bool decode_two_registers(struct cfi_machine *machine, u8 operation, u8 r1, u8 r2)
{
	switch (operation) {
	case 0x02:	/* ltgr, lgr */
	case 0x04:
		cfi_set(machine, r1, cfi_get(machine, r2, 0));
		return true;
	case 0x08 ... 0x09:	/* agr, sgr, lgfr */
	case 0x14:
		return clobber(machine, r1);
	case 0x20 ... 0x21:	/* cgr, clgr */
		return true;
	default:
		return false;
	}
}

static bool move_multiple(struct cfi_machine *machine, const struct fields *f, bool loads)
{
	const struct cfi_machine before = *machine;
	unsigned int i;

	for (i = 0; i <= (f->r2 - f->r1 + NR_GPRS) % NR_GPRS; i++) {
		const struct cfi_value at = address(&before, f, 0, (s64)i * WORD);
		const u8 reg = (f->r1 + i) % NR_GPRS;

		if (loads)
			cfi_set(machine, reg, cfi_fetch(&before, at));
		else
			cfi_store(machine, at, WORD, cfi_get(&before, reg, 0));
	}
	return true;
}

static bool decode_long_displacement(struct cfi_machine *machine, u16 opcode,
				     const struct fields *f)
{
	const struct cfi_value at = address(machine, f, f->r2, 0);

	switch (opcode) {
	case 0xe302:	/* ltg, lg */
	case 0xe304:
		cfi_set(machine, f->r1, cfi_fetch(machine, at));
		return true;
	case 0xe324:	/* stg */
		cfi_store(machine, at, WORD, cfi_get(machine, f->r1, 0));
		return true;
	case 0xe371:	/* lay */
		cfi_set(machine, f->r1, at);
		return true;
	case 0xe314:	/* lgf, srag, srlg, sllg */
	case 0xeb0a:
	case 0xeb0c ... 0xeb0d:
		return clobber(machine, f->r1);
	case 0xeb04:	/* lmg, stmg */
	case 0xeb24:
		return move_multiple(machine, f, opcode == 0xeb04);
	default:
		return false;
	}
}

static bool decode(struct cfi_machine *machine, struct cursor *code, struct cfi_insn *insn)
{
	const u8 opcode = cursor_byte(code), second = cursor_byte(code);
	/* The top two bits give the length. */
	const u16 middle = opcode >= 0x40 ? cursor_unsigned(code, 2) : 0;
	const u16 last = opcode >= 0xc0 ? cursor_unsigned(code, 2) : 0;
	struct fields f = { second >> 4, second & 15, middle >> 12, middle & 0xfff };

	switch (opcode) {
	case 0x41:	/* la */
		cfi_set(machine, f.r1, address(machine, &f, f.r2, 0));
		return true;
	case 0x92:	/* mvi, mvc, xc */
	case 0xd2:
	case 0xd7:
		cfi_store(machine, address(machine, &f, 0, 0), opcode == 0x92 ? 1 : second + 1,
			  cfi_unknown);
		return true;
	case 0x95:	/* cli */
		return true;
	case 0xa7:
		if (f.r2 == 0xb)	/* aghi */
			cfi_set(machine, f.r1, cfi_get(machine, f.r1, (s16)middle));
		else if (f.r2 == 0x8 || f.r2 == 0x9)	/* lhi, lghi */
			clobber(machine, f.r1);
		else if (f.r2 < 0xe)	/* not chi or cghi */
			return decode_relative(insn, &f, (s16)middle);
		return true;
	case 0xb9:
		return decode_two_registers(machine, second, middle >> 4 & 15, middle & 15);
	case 0xc0:
		if (f.r2 <= 1)		/* larl, lgfi */
			return clobber(machine, f.r1);
		return decode_relative(insn, &f, (s32)((u32)middle << 16 | last));
	case 0xc4:	/* lgrl */
		return f.r2 == 8 && clobber(machine, f.r1);
	case 0xe3:
	case 0xeb:
		f.displacement += sign_extend(last >> 8, 8) * 4096;
		return decode_long_displacement(machine, opcode << 8 | (last & 0xff), &f);
	default:
		return decode_short(machine, opcode, &f, insn);
	}
}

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
	.decode = decode,
};
