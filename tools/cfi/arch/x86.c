// SPDX-License-Identifier: GPL-2.0
/* x86-64 and i386. */
#include "tools/cfi/arch/list.h"
#include "tools/cfi/arch/zydis.h"

/* The same in both numberings. */
#define AX	0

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
	.red_zone = 128,
	.syscall_reg = AX,
	.clone = 56,
	.decoder = CFI_ZYDIS_64,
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
	.syscall_reg = AX,
	.clone = 120,
	.decoder = CFI_ZYDIS_32,
};
