/* SPDX-License-Identifier: GPL-2.0 */
/*
 * x86-64: it copies the sp by a sum with a word in memory, so only CFI can tell where its return
 * address is. That is in .debug_frame, which stripping removes.
 */
	.cfi_sections .debug_frame
	.text
	.globl unprovable
unprovable:
	.cfi_startproc
	push %rbx
	.cfi_def_cfa_offset 16
	.cfi_offset %rbx, -16
	mov zero(%rip), %rbx
	add %rsp, %rbx
	.cfi_def_cfa_register %rbx
	sub $264, %rsp
	and $-16, %rsp
	call *%rdi
	mov %rbx, %rsp
	.cfi_def_cfa_register %rsp
	pop %rbx
	.cfi_def_cfa_offset 8
	ret
	.cfi_endproc

	.data
zero:	.quad 0

	.section .note.GNU-stack, "", @progbits
