/* SPDX-License-Identifier: GPL-2.0 */
/* The entry point of native.c, with the CFI that a libc gives its own. */
	.text
	.globl _start
	.type _start, %function
_start:
	.cfi_startproc
#ifdef __x86_64__
	.cfi_undefined rip
	xor %ebp, %ebp
	call main
#else
	.cfi_undefined x30
	mov x29, 0
	mov x30, 0
	bl main
#endif
	nop
	.cfi_endproc
	.size _start, . - _start

/* These make the table so long that no read-ahead brings it into memory. */
	.rept 8000
	.cfi_startproc
	ret
	.cfi_endproc
	.endr

	.section .note.GNU-stack, "", %progbits
