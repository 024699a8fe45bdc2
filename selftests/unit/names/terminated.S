/* SPDX-License-Identifier: GPL-2.0 */
/* x86-64, with .eh_frame as BOLT writes it: a terminator, and then more entries. */
	.text
	.globl _start, first, second
_start:
first:	nop
	ret
second:	sub (%rdi), %rsp
	jmp *%rax
	nop
	ret
end:

.macro frames start, end
0:	.long 2f - 1f
1:	.long 0
	.byte 1
	.asciz "zR"
	.byte 1, 0x78, 16, 1, 0x1b	/* factors, the return address, and pc-relative addresses */
	.byte 0x0c, 7, 8, 0x90, 1	/* the CFA is rsp + 8, and the return address below it */
	.balign 8, 0
2:	.long 4f - 3f
3:	.long 3b - 0b
	.long \start - .
	.long \end - \start
	.byte 0
	.balign 8, 0
4:	.long 0, 0
.endm

	.section .frames, "a"
	frames first, second
	frames second, end
