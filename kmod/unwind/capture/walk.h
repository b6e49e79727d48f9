/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Walks one user stack. It knows no task: memory and tables come through the
 * functions at the end, so it also runs on the host.
 */
#ifndef _SCHEDFLOW_UNWIND_CAPTURE_WALK_H
#define _SCHEDFLOW_UNWIND_CAPTURE_WALK_H

#include "unwind/tables/code.h"

#define SF_NR_REGS 32
#define SF_KEPT_CODES 8

struct sf_walk {
	/* Set by the caller. */
	enum sf_abi abi;
	u64 pc;
	u64 regs[SF_NR_REGS]; /* of the top frame, by DWARF number */
	u64 pac_mask; /* the bits to clear in a return address */
	bool has_probed_returns; /* see sf_walk_real_return() */

	/* The result, innermost first, as sf_frame() makes them. */
	u32 nr_frames;
	u64 frames[SF_MAX_USER_FRAMES];
	/* Which registers it took, beside the stack pointer and link register. */
	bool used_fp;
	bool used_others;

	/* The walker's own, here to spare the kernel stack. Need no clearing. */
	struct sf_code codes[SF_KEPT_CODES];
	u64 interrupted_regs[SF_NR_REGS];
};

/* Takes bounded time, whatever the stack and the tables hold. */
enum sf_stack_end sf_walk(struct sf_walk *walk);

/*
 * The same for 32-bit code. Its stack and frame pointers, and on x86 all its
 * registers, have the numbers of their 64-bit counterparts.
 */
enum sf_stack_end sf_walk_32(struct sf_walk *walk);

/* Whoever embeds the walker defines these. They may sleep. */

/* False if @pc is in no executable mapping. Slow: the walker keeps results. */
bool sf_walk_find_code(struct sf_walk *walk, u64 pc, struct sf_code *code);

/* Brings @code up to date once its tables are there, or no longer expected. */
void sf_walk_await_tables(struct sf_walk *walk, struct sf_code *code);

/*
 * What a tracer has replaced with @ra, in the call that will return with @sp. On
 * arm64 @sp can be a lower bound. Any other address is returned as it is.
 */
u64 sf_walk_real_return(struct sf_walk *walk, u64 ra, u64 sp);

/*
 * Confines reads to the mapping that holds @sp. Called before the first read,
 * and again behind a signal frame or a switch of stacks. False if there is none.
 */
bool sf_walk_enter_stack(struct sf_walk *walk, u64 sp);

bool sf_walk_read_stack(struct sf_walk *walk, u64 address, u64 *word);

/* To know a signal trampoline by its instructions. Fails on a cold page. */
bool sf_walk_read_code(struct sf_walk *walk, const struct sf_code *code,
		       u64 address, void *buf, size_t size);

#endif /* _SCHEDFLOW_UNWIND_CAPTURE_WALK_H */
