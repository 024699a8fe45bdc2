/* SPDX-License-Identifier: GPL-2.0 */
/* The little machine code that has to be understood in order to name it. */
#ifndef _STACKPROF_SYMBOLS_ARCH_H
#define _STACKPROF_SYMBOLS_ARCH_H

#include "tools/elf/elf.h"

/* A decoder may read this many bytes; past the end of the code they are zero. */
#define CODE_LOOKAHEAD	32

/**
 * struct code - a place in a file's machine code
 * @file: the file
 * @bytes: the code from there on
 * @address: its link-time address
 * @got: the address that position-independent code keeps in a register
 */
struct code {
	const struct elf_file *file;
	const u8 *bytes;
	u64 address;
	u64 got;
};

/**
 * struct plt_stub - what a PLT entry leads to
 * @size: its length, or the most that it can be
 * @slot: address of the word that it jumps through; 0 if it only asks ld.so to bind
 * @relocation: in that case, the index of its relocation
 */
struct plt_stub {
	u32 size;
	u64 slot;
	u32 relocation;
};

/**
 * struct code_reader - one instruction set
 * @stub_alignment: every PLT entry starts at a multiple of this
 * @plt_stub: whether a PLT entry starts at @code
 * @jump_target: where @code goes if it is a bare jump, else 0; may be NULL
 */
struct code_reader {
	u32 stub_alignment;
	bool (*plt_stub)(const struct code *code, struct plt_stub *stub);
	u64 (*jump_target)(const struct code *code);
};

extern const struct code_reader x86_code_reader, arm64_code_reader, s390_code_reader,
	sh_code_reader;

/* NULL for a machine that these tools do not know. */
const struct code_reader *code_reader_for(const struct elf_file *file);

#endif /* _STACKPROF_SYMBOLS_ARCH_H */
