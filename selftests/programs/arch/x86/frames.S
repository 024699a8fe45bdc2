/* SPDX-License-Identifier: GPL-2.0 */
/* Frames that no compiler makes. frames.h says what each is for. */

.macro function name
	.globl \name
	.type \name, @function
\name:
.endm

.macro end name
	.size \name, . - \name
.endm

/* An emulator takes interrupts only after a branch. */
.macro step instruction:vararg
	\instruction
	jmp 1f
1:
.endm

/* The same, for an instruction that moves the stack pointer down by some bytes. */
.macro grow bytes, instruction:vararg
	\instruction
	.cfi_adjust_cfa_offset \bytes
	step nop
.endm

	.text
function stepwise
	.cfi_startproc
	grow 8, push %rbx
	.cfi_offset %rbx, -16
	grow 8, push %rbp
	.cfi_offset %rbp, -24
	step mov 16(%rsp), %rbp
	grow 8, push %rbp
	grow 64, sub $64, %rsp
	grow -72, add $72, %rsp
	grow -8, pop %rbp
	.cfi_restore %rbp
	grow -8, pop %rbx
	.cfi_restore %rbx
	ret
	.cfi_endproc
end stepwise

function chained
	push %rbp
	mov %rsp, %rbp
	call *%rdi
	pop %rbp
	ret
end chained

function unchained
	push %rbp
	xor %ebp, %ebp
	push %rbp
	push %rbp
	call *%rdi
	add $16, %rsp
	pop %rbp
	ret
end unchained

function bad_sp
	.cfi_startproc
	mov %rdi, %rsp
1:	jmp 1b
	.cfi_endproc
end bad_sp

function bad_fp
	.cfi_startproc
	mov %rdi, %rbp
	.cfi_def_cfa %rbp, 16
	.cfi_offset %rbp, -16
1:	jmp 1b
	call *%rax
	.globl in_bad_fp
in_bad_fp:
	ud2
	.cfi_endproc
end bad_fp

function bad_both
	mov %rdi, %rbp
	mov %rdi, %rsp
1:	jmp 1b
	call *%rax
	.globl in_bad_both
in_bad_both:
	ud2
end bad_both

	.section .note.GNU-stack, "", @progbits
