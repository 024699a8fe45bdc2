/* SPDX-License-Identifier: GPL-2.0 */
/*
 * x86-64 functions as people write them, with no CFI or with wrong CFI. assembly.c reaches them
 * only through a table. Most call the function that it is given.
 */
.macro visit name
	.pushsection .data.rel.ro, "aw"
	.quad \name
	.popsection
\name:
.endm

	.section .data.rel.ro, "aw"
	.globl visits
visits:
	.text

/* Scratch space, with stale return addresses in it. */
visit scratch
	sub $264, %rsp
	call *%rdi
	add $264, %rsp
	ret

/* As in OpenBLAS: a large, aligned frame, and the old sp in a preserved register. */
visit copy_in_register
	sub $40, %rsp
	mov %rbx, (%rsp)
	mov %rbp, 8(%rsp)
	mov %rsp, %rbx
	xor %ebp, %ebp
	sub $0x7080, %rsp
	and $-4096, %rsp
	call *%rdi
	mov %rbx, %rsp
	mov (%rsp), %rbx
	mov 8(%rsp), %rbp
	add $40, %rsp
	ret

/* As in x264 and FFmpeg: the old sp is kept in the aligned frame. */
visit copy_in_frame
	push %rbp
	mov %rsp, %rax
	and $-32, %rsp
	sub $96, %rsp
	mov %rax, 64(%rsp)
	mov $1, %ebp
	call *%rdi
	mov 64(%rsp), %rsp
	pop %rbp
	ret

/* As in x264: it stays in a scratch register, which a helper leaves alone. */
visit copy_in_scratch
	mov %rsp, %rcx
	and $-32, %rsp
	sub $96, %rsp
	call 1f
	mov %rcx, %rsp
	ret
1:	xor %eax, %eax
	ret

/* Constants among the code, which start as a function might. */
	.byte 0x55, 0x53, 0x48, 0x83, 0xec, 0x18, 0xe8, 1, 0, 0, 0, 0x06, 0xb8

	.p2align 4
visit probed
	lea -0x5000(%rsp), %r11
1:	sub $0x1000, %rsp
	orq $0, (%rsp)
	cmp %r11, %rsp
	jne 1b
	push %rax
	call *%rdi
	add $0x5008, %rsp
	ret

/* No return can be reached but through the table, and the first case only leads to another. */
visit jump_table
	push %rbx
	lea 3f(%rip), %rbx
	movslq (%rbx), %rax
	add %rbx, %rax
	jmp *%rax
1:	call *%rdi
	movslq 4(%rbx), %rax
	add %rbx, %rax
	jmp *%rax
2:	pop %rbx
	ret
	.pushsection .rodata
3:	.long 1b - 3b, 2b - 3b
	.popsection

visit tail_call
	push %rbx
	xor %ebx, %ebx
	pop %rbx
	jmp 1f
	ud2
1:	push %rbp
	call *%rdi
	pop %rbp
	ret

/* The next function starts right after a call that never returns. */
visit ends_in_abort
	sub $24, %rsp
	test %rdi, %rdi
	jz 1f
	call *%rdi
	add $24, %rsp
	ret
1:	call abort@PLT
visit after_abort
	push %rbx
	call *%rdi
	pop %rbx
	ret

visit red_zone
	mov %rbp, -8(%rsp)
	xor %ebp, %ebp
	mov -8(%rsp), %rbp
	ret

visit empty_fde
	.cfi_startproc
	sub $56, %rsp
	call *%rdi
	add $56, %rsp
	ret
	.cfi_endproc

/* The CFA is right, but the caller's frame pointer is not where the CFI leaves it. */
visit unannounced_save
	.cfi_startproc
	push %rbp
	.cfi_adjust_cfa_offset 8
	xor %ebp, %ebp
	call *%rdi
	pop %rbp
	.cfi_adjust_cfa_offset -8
	ret
	.cfi_endproc

/* As in OpenSSL's AES-XTS. */
visit unannounced_alloca
	.cfi_startproc
	push %rbp
	.cfi_adjust_cfa_offset 8
	.cfi_offset %rbp, -16
	mov %rsp, %rbp
	mov %edi, %eax
	and $0x70, %eax
	add $32, %rax
	sub %rax, %rsp
	call *%rdi
	mov %rbp, %rsp
	pop %rbp
	.cfi_adjust_cfa_offset -8
	.cfi_restore %rbp
	ret
	.cfi_endproc

/* The CFI of the first way out stays in force for the second. */
visit forgotten_state
	.cfi_startproc
	sub $24, %rsp
	.cfi_adjust_cfa_offset 24
	test %rdi, %rdi
	jnz 2f
1:	add $24, %rsp
	.cfi_adjust_cfa_offset -24
	ret
2:	call *%rdi
	jmp 1b
	.cfi_endproc

/* As in LuaJIT: one row, that of the interpreter's loop, for its entry and its helpers too. */
	.cfi_startproc
	.cfi_def_cfa_offset 48
	.cfi_offset %rbx, -16
1:	call 2f
	call *%rbx
	add $32, %rsp
	pop %rbx
	ret
2:	xor %eax, %eax
	ret
visit interpreter
	push %rbx
	sub $32, %rsp
	mov %rdi, %rbx
	lea 1b(%rip), %rax
	jmp *%rax
	.cfi_endproc

	.section .data.rel.ro, "aw"
	.quad 0

	.section .note.GNU-stack, "", @progbits
