// SPDX-License-Identifier: GPL-2.0
#include "tools/cfi/arch/capstone.h"

struct capstone {
	csh handle;
	cs_insn *insn;
};

void *capstone_open(cs_arch arch, cs_mode mode)
{
	struct capstone *capstone = g_new(struct capstone, 1);
	const cs_err error = cs_open(arch, mode, &capstone->handle);

	if (error)
		g_error("cannot start Capstone: %s", cs_strerror(error));
	cs_option(capstone->handle, CS_OPT_DETAIL, CS_OPT_ON);
	capstone->insn = cs_malloc(capstone->handle);
	if (!capstone->insn)
		g_error("cannot start Capstone: out of memory");
	return capstone;
}

void capstone_close(void *state)
{
	struct capstone *capstone = state;

	cs_free(capstone->insn, 1);
	cs_close(&capstone->handle);
	g_free(capstone);
}

const cs_insn *capstone_decode(void *state, const u8 *code, size_t size)
{
	struct capstone *capstone = state;
	uint64_t address = 0;

	return cs_disasm_iter(capstone->handle, &code, &size, &address, capstone->insn) ?
	       capstone->insn : NULL;
}
