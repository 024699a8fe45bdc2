/* SPDX-License-Identifier: GPL-2.0 */
/* x86-64, as NASM leaves it: no CFI, and exported symbols that have no type or size. */
	.text
	.globl exported
exported:
	test %edi, %edi
	jz 1f
	jmp jumped_to
1:	nop
exported_end:
	ret

	.p2align 4
jumped_to:
	xor %eax, %eax
	ret
pointed_to:
	push %rbx
	call called
	pop %rbx
	ret
called:
	dec %edi
	jnz called
	ret

	.section .note.GNU-stack, "", @progbits
