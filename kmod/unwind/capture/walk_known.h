/* SPDX-License-Identifier: GPL-2.0 */
/* The 64-bit code that walk.c knows by its bytes. */
#ifndef _SCHEDFLOW_UNWIND_CAPTURE_WALK_KNOWN_H
#define _SCHEDFLOW_UNWIND_CAPTURE_WALK_KNOWN_H

#include "unwind/capture/walk_code.h"

/* Load the number of rt_sigreturn, and enter the kernel. */
static const struct sf_pattern sf_x86_trampoline = {
	.bytes = { 0x48, 0xc7, 0xc0, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05 },
	.size = 9,
	.instructions = BIT(0) | BIT(7),
};

static const struct sf_pattern sf_arm64_trampoline = {
	.bytes = { 0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4 },
	.size = 8,
	.instructions = BIT(0) | BIT(4),
};

/* The end of glibc's clone() and clone3(): syscall, test, jl, jz, ret. */
static const struct sf_pattern sf_x86_clone = {
	.bytes = { 0x0f, 0x05, 0x48, 0x85, 0xc0, 0x7c, 0x00, 0x74, 0x01, 0xc3 },
	.size = 10,
	.instructions = BIT(0) | BIT(2) | BIT(5) | BIT(7) | BIT(9),
	.varying = BIT(6),
};

/* The same on arm64: svc, cmp, b.eq. */
static const struct sf_pattern sf_arm64_clone = {
	.bytes = { 0x01, 0x00, 0x00, 0xd4, 0x1f, 0x00, 0x00, 0xf1, 0x00, 0x00,
		   0x00, 0x54 },
	.size = 12,
	.instructions = BIT(0) | BIT(4) | BIT(8),
	.varying = BIT(8),
};

/* What Boost.Context gives a fiber to return to: xor, call _exit, hlt. */
static const struct sf_pattern sf_x86_fiber_end = {
	.bytes = { 0x48, 0x31, 0xff, 0xe8, 0x00, 0x00, 0x00, 0x00, 0xf4 },
	.size = 9,
	.varying = BIT(4) | BIT(5) | BIT(6) | BIT(7),
};

/* arm64's numbers of those calls, which stay in a register. */
#define SF_ARM64_CALL_REGISTER 8
#define SF_ARM64_CLONE 220
#define SF_ARM64_CLONE3 435

#endif /* _SCHEDFLOW_UNWIND_CAPTURE_WALK_KNOWN_H */
