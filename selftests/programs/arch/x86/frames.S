/* SPDX-License-Identifier: GPL-2.0 */
/* Frames that no compiler makes. frames.h says what each is for. */
#include <sys/syscall.h>

.macro function name
	.globl \name
	.type \name, @function
\name:
.endm

.macro end name
	.size \name, . - \name
.endm

/* As in programs/trigger.h. The pointer is to a word that a sample clears. */
.macro sample_here armed
	movl $1, (\armed)
1:	cmpl $0, (\armed)
	jne 1b
.endm

.macro sample_and_exit
	sample_here %rsi
	xor %edi, %edi
	mov $SYS_exit, %eax
	syscall
.endm

/* An instruction, and a sample after it. */
.macro step instruction:vararg
	\instruction
	sample_here %rdi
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
	step nop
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
	sub %rsi, %rsp
	push %rbp
	mov %rsp, %rbp
	call *%rdi
	pop %rbp
	ret
end chained

function unchained
	sub %rsi, %rsp
	push %rbp
	xor %ebp, %ebp
	push %rbp
	push %rbp
	call *%rdi
	add $16, %rsp
	pop %rbp
	ret
end unchained

function realigned
	push %rbx
	mov %rsp, %rbx
	sub $0x7080, %rsp
	and $-4096, %rsp
	call *%rdi
	mov %rbx, %rsp
	pop %rbx
	ret
end realigned

/* Its CFI starts after the switch, where nothing shows that it is wrong. */
function bad_sp
	mov %rdi, %rsp
	.cfi_startproc
	sample_and_exit
	.cfi_endproc
end bad_sp

function bad_fp
	.cfi_startproc
	mov %rdi, %rbp
	.cfi_def_cfa %rbp, 16
	.cfi_offset %rbp, -16
	sample_and_exit
	call *%rax
	.globl in_bad_fp
in_bad_fp:
	ud2
	.cfi_endproc
end bad_fp

function bad_both
	mov %rdi, %rbp
	mov %rdi, %rsp
	sample_and_exit
	call *%rax
	.globl in_bad_both
in_bad_both:
	ud2
end bad_both

	.section .note.GNU-stack, "", @progbits
