/* SPDX-License-Identifier: GPL-2.0 */
/* What the table compiler knows of an architecture, beyond its struct sp_abi. */
#ifndef _STACKPROF_CFI_ARCH_H
#define _STACKPROF_CFI_ARCH_H

#include "module/walker/abi.h"
#include "tools/elf/elf.h"

struct cfi_decoder_ops;

/**
 * struct cfi_signature - a signal trampoline, the start of a fiber, or a switch between fibers
 * @code: its first bytes
 * @size: how many
 * @later_at: if not 0, the place of one more byte to match, after some that vary
 * @later: that byte
 * @skip: bytes of @code before those that the rule is for
 * @length: bytes that the rule is for
 * @switches: it is a switch, in the middle of a function
 * @signal_pc: for a trampoline, where the interrupted pc is above the sp
 */
struct cfi_signature {
	const char *code;
	u8 size;
	u8 later_at;
	u8 later;
	u8 skip;
	u8 length;
	bool switches;
	u16 signal_pc;
};

#define CFI_CODE(bytes)	.code = bytes, .size = sizeof(bytes) - 1

/**
 * struct cfi_arch - one ABI; registers are DWARF numbers
 * @id: its number in tables
 * @abi: as the walker sees it
 * @machine: e_machine of its files
 * @big_endian: their byte order
 * @preserved: mask of the registers that a function restores for its caller
 * @saves_sp: functions save the sp like any register, so its rule adds nothing
 * @plt_is_leaf: no PLT code touches the sp or the link register
 * @plt_pushes: bytes that the PLT pushes, the link last, and the lazy resolver's CFI leaves out
 * @eh_data: a scratch register that few functions save but those that throw exceptions
 * @arguments: the registers of the first three; needed only with @context_ra
 * @context_ra: optional. Where the return address is in libgcc's struct _Unwind_Context
 * @go_frames: the layout of Go's frames is known
 * @signatures: ends with an empty one
 * @red_zone: bytes below the sp that a signal leaves alone
 * @syscall_reg: holds the number of a system call
 * @clone: the number of the system call that starts a thread
 * @decoder: optional
 */
struct cfi_arch {
	enum stackprof_abi id;
	const struct sp_abi *abi;
	u16 machine;
	bool big_endian;
	u32 preserved;
	bool saves_sp;
	bool plt_is_leaf;
	u8 plt_pushes;
	u8 eh_data;
	u8 arguments[3];
	u16 context_ra;
	bool go_frames;
	const struct cfi_signature *signatures;
	u8 red_zone;
	u8 syscall_reg;
	u8 clone;
	const struct cfi_decoder_ops *decoder;
};

/* NULL for a machine that is not known. */
const struct cfi_arch *cfi_arch_of(const struct elf_file *file);

#endif /* _STACKPROF_CFI_ARCH_H */
