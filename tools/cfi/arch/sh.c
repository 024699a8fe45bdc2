// SPDX-License-Identifier: GPL-2.0
/* SuperH. Most of its code has no CFI and is scanned, so start files get no rules either. */
#include "tools/cfi/arch/list.h"

/* mov.w with the number that follows; trapa; five times or r0, r0 */
#define SIGRETURN(number) \
	CFI_CODE("\x05\x93\x10\xc3\x0b\x20\x0b\x20\x0b\x20\x0b\x20\x0b\x20" number "\0")

static const struct cfi_signature signatures[] = {
	{ SIGRETURN("\xad"), .length = 6, .signal_pc = 216 },
	{ SIGRETURN("\x77"), .length = 6, .signal_pc = 68 },
	{}
};

const struct cfi_arch cfi_sh = {
	.id = STACKPROF_ABI_SH,
	.abi = &sp_abi_sh,
	.machine = EM_SH,
	.preserved = 0x7f00,	/* r8 to r14 */
	.eh_data = SP_NO_REG,
	.signatures = signatures,
};
