// SPDX-License-Identifier: GPL-2.0
#include <capstone/capstone.h>

#include "tools/base/error.h"
#include "tools/sink/disassembler.h"

/* Zydis knows all of x86, which Capstone does not. But it runs only there. */
#ifdef HAVE_ZYDIS
#include <Zydis/Zydis.h>
#endif

/* @step is how far to go past what cannot be decoded; 0 if its first byte tells. */
static const struct machine {
	u16 number;
	cs_arch arch;
	cs_mode mode;
	u8 step;
} machines[] = {
	{ EM_X86_64, CS_ARCH_X86, CS_MODE_64, 1 },
	{ EM_386, CS_ARCH_X86, CS_MODE_32, 1 },
	{ EM_AARCH64, CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, 4 },
	{ EM_S390, CS_ARCH_SYSZ, CS_MODE_BIG_ENDIAN, 0 },
};

struct disassembler {
	const struct machine *machine;
	csh capstone;
};

struct disassembler *disassembler_new(const struct elf_file *file, GError **error)
{
	for (size_t i = 0; i < ARRAY_SIZE(machines); i++) {
		struct disassembler made = { &machines[i] };

		if (machines[i].number != file->header.e_machine ||
		    cs_open(machines[i].arch, machines[i].mode, &made.capstone))
			continue;
		if (machines[i].arch == CS_ARCH_X86)
			cs_option(made.capstone, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
		return g_memdup2(&made, sizeof(made));
	}
	fail(error, "there is no disassembler for the machine of %s", file->name);
	return NULL;
}

void disassembler_free(struct disassembler *disassembler)
{
	if (disassembler)
		cs_close(&disassembler->capstone);
	g_free(disassembler);
}

#ifdef HAVE_ZYDIS
static size_t by_zydis(bool wide, const u8 *code, size_t size, u64 address, char *text)
{
	static const ZydisFormatterProperty unpadded[] = {
		ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_FORMATTER_PROP_DISP_PADDING,
		ZYDIS_FORMATTER_PROP_IMM_PADDING,
	};
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction instruction;
	ZydisFormatter formatter;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
			 wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_ATT);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, false);
	for (size_t i = 0; i < ARRAY_SIZE(unpadded); i++)
		ZydisFormatterSetProperty(&formatter, unpadded[i], ZYDIS_PADDING_DISABLED);
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code, size, &instruction, operands)) ||
	    ZYAN_FAILED(ZydisFormatterFormatInstruction(&formatter, &instruction, operands,
							instruction.operand_count_visible, text,
							INSTRUCTION_TEXT_MAX, address, NULL)))
		return 0;
	return instruction.length;
}
#endif

static size_t decode(const struct disassembler *disassembler, const u8 *code, size_t size,
		     u64 address, char *text)
{
	cs_insn *instruction;

#ifdef HAVE_ZYDIS
	if (disassembler->machine->arch == CS_ARCH_X86)
		return by_zydis(disassembler->machine->mode == CS_MODE_64, code, size, address,
				text);
#endif
	if (!cs_disasm(disassembler->capstone, code, size, address, 1, &instruction))
		return 0;
	g_snprintf(text, INSTRUCTION_TEXT_MAX, "%s %s", instruction->mnemonic, instruction->op_str);
	g_strchomp(text);
	size = instruction->size;
	cs_free(instruction, 1);
	return size;
}

size_t disassemble(struct disassembler *disassembler, const u8 *code, size_t size, u64 address,
		   char text[INSTRUCTION_TEXT_MAX])
{
	static const u8 s390_lengths[] = { 2, 4, 4, 6 };
	const size_t length = decode(disassembler, code, size, address, text);

	if (length)
		return length;
	g_strlcpy(text, "(unknown)", INSTRUCTION_TEXT_MAX);
	return disassembler->machine->step ?: s390_lengths[*code >> 6];
}
