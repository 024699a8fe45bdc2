/* SPDX-License-Identifier: GPL-2.0 */
/* Symbols of every awkward shape, in code that any architecture can assemble. */
#define FUNCTION(name)	.type name, %function; name:
#define END(name)	.size name, . - name

	.text
	.globl __read, __libc_read, free, old_free, memcmp, unsized, after
	.weak read, bcmp
FUNCTION(__GI___libc_read) FUNCTION(__libc_read) FUNCTION(__read) FUNCTION(read) FUNCTION(rd)
	.skip 16
END(__GI___libc_read); END(__libc_read); END(__read); END(read); END(rd)

	.symver old_free, fr@V1, remove
FUNCTION(old_free) FUNCTION(free)
	.skip 16
END(old_free); END(free)

FUNCTION(bcmp) FUNCTION(memcmp)
	.skip 16
END(bcmp); END(memcmp)
	/* Belongs to no function. */
	.skip 16

FUNCTION(outer)
	.skip 8
label:
	.skip 8
FUNCTION(nested)
	.skip 8
END(nested)
	.skip 8
END(outer)

FUNCTION(unsized)
	.cfi_startproc
	.skip 16
	.cfi_endproc
	/* A function whose symbol is lost. */
	.cfi_startproc
	.skip 16
	.cfi_endproc

	.globl new_call
	.symver new_call, call@@V2, remove
FUNCTION(new_call)
	.skip 16
END(new_call)

FUNCTION(after)
	.skip 16
END(after)
	.section .note.GNU-stack, "", %progbits
