/* SPDX-License-Identifier: GPL-2.0 */
/* In a few bytes, what only a large C library or Go program would bring to a seed. */
	.text
text:
	.cfi_startproc
	.cfi_remember_state
	nop
	/* CFA = *(rsp + 8) + 8 */
	.cfi_escape 0x0f, 5, 0x77, 8, 0x06, 0x23, 8
	nop
	/* CFA = rsp, by way of a branch and a rotation */
	.cfi_escape 0x0f, 10, 0x77, 0, 0x31, 0x28, 0, 0, 0x32, 0x30, 0x17, 0x13
	nop
	.cfi_restore_state
	mov	$56, %eax
	.cfi_endproc
	syscall
	test	%eax, %eax
	jz	child
	ret
child:
	.cfi_startproc
	.cfi_undefined rip
	call	*%rax
	.cfi_endproc

	.cfi_startproc
	push	%rbx
	pop	%rbx
	ret
	.cfi_endproc

	nop
	mov	$15, %rax
	syscall

	.section .gopclntab, "a"
go:
	.long	0xfffffff1
	.byte	0, 0, 1, 8
	.quad	1, 0, 0, names - go, values - go, values - go, values - go, functions - go
names:
	.asciz	"runtime.sigtramp"
values:
	.byte	0, 2, 1, 16, 2, 0
functions:
	.long	0, record - functions, 3
record:
	.long	0, 0, 0, 0, 1, 0, 0, 0, 0, 0
	.byte	0, 5, 0, 0
end:

	/* The module data, through which the table is found. */
	.macro	slice start, length
	.quad	\start, \length, \length
	.endm
	.data
	.balign	8
	.quad	go
	slice	names, values-names
	slice	values, 0
	slice	values, 0
	slice	values, functions-values
	slice	functions, end-functions
	slice	functions, 2
	.quad	0, text, text + 3, text

	.section .note.GNU-stack, ""
