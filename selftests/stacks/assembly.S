/* SPDX-License-Identifier: GPL-2.0 */
/* What no compiler writes; chains.h has the prototypes. */
#include <sys/syscall.h>

.macro function name
	.globl \name
	.type \name, %function
\name:
.endm

.macro end name
	.size \name, . - \name
.endm

	.text
	.globl jit_start, jit_end

#ifdef __x86_64__

/* The rules of the first epilogue wrongly stay in force behind it. */
function two_epilogues
	.cfi_startproc
	push %rdi
	.cfi_def_cfa_offset 16
	test %rsi, %rsi
	jnz 1f
	pop %rdi
	.cfi_def_cfa_offset 8
	ret
1:	call *%rsi
	pop %rdi
	ret
	.cfi_endproc
end two_epilogues

function without_cfi
	push %rax
	call *%rdi
	pop %rax
	ret
end without_cfi

jit_start:
	push %rbp
	mov %rsp, %rbp
	call *%rdi
	pop %rbp
	ret
jit_end:

.macro nap_with_registers
	mov %rsp, %r8
	mov %rbp, %r9
	mov %rdi, %rsp
	mov %rsi, %rbp
	mov %rcx, %rdi
	xor %esi, %esi
	mov $SYS_nanosleep, %eax
	syscall
	mov %r8, %rsp
	mov %r9, %rbp
	ret
.endm

#else

function two_epilogues
	.cfi_startproc
	stp x29, x30, [sp, -16]!
	.cfi_def_cfa_offset 16
	.cfi_offset x29, -16
	.cfi_offset x30, -8
	cbnz x1, 1f
	ldp x29, x30, [sp], 16
	.cfi_restore x30
	.cfi_restore x29
	.cfi_def_cfa_offset 0
	ret
1:	blr x1
	ldp x29, x30, [sp], 16
	ret
	.cfi_endproc
end two_epilogues

function without_cfi
	str x30, [sp, -16]!
	blr x0
	ldr x30, [sp], 16
	ret
end without_cfi

jit_start:
	stp x29, x30, [sp, -16]!
	mov x29, sp
	blr x0
	ldp x29, x30, [sp], 16
	ret
jit_end:

.macro nap_with_registers
	mov x9, sp
	mov x10, x29
	mov x11, x30
	mov sp, x0
	mov x29, x1
	mov x30, x2
	mov x0, x3
	mov x1, 0
	mov x8, SYS_nanosleep
	svc 0
	mov sp, x9
	mov x29, x10
	ret x11
.endm

#endif

function nap_as_leaf
	.cfi_startproc
	nap_with_registers
	.cfi_endproc
end nap_as_leaf

function nap_bare
	nap_with_registers
end nap_bare

	.section .note.GNU-stack, "", %progbits
