// SPDX-License-Identifier: GPL-2.0
/* Walks 32-bit code: by frame pointer, and on x86 by a registered table too. */
#include "unwind/capture/walk_code.h"
#include "unwind/capture/walker.h"

#define WORD 4

/*
 * The parts of __kernel_vsyscall(), and how many words it has on the stack at
 * each instruction. ebp is the third, since the kernel's fast entries need it.
 */
static const struct vsyscall_part {
	struct sf_pattern code;
	u8 pushed[6];
} vsyscall_parts[] = {
	/* int $0x80, pop ebp, pop edx, pop ecx, ret */
	{ { { 0xcd, 0x80, 0x5d, 0x5a, 0x59, 0xc3 }, 6, 0x3d },
	  { 3, 0, 3, 2, 1, 0 } },
	/* push ecx, push edx, push ebp, mov to ebp, sysenter or syscall */
	{ { { 0x51, 0x52, 0x55, 0x89 }, 4, 0x2f }, { 0, 1, 2, 3, 0, 3 } },
	/* int $0x80, ret */
	{ { { 0xcd, 0x80, 0xc3 }, 3, 0x05 }, {} },
};

static int words_pushed_in_vsyscall(struct walker *w)
{
	const struct vsyscall_part *part = vsyscall_parts;
	u32 i;

	for (; part < vsyscall_parts + ARRAY_SIZE(vsyscall_parts); part++)
		for (i = 0; i < ARRAY_SIZE(part->pushed); i++)
			if (part->code.instructions & BIT(i) &&
			    sf_pattern_starts_at(w->walk, w->code, w->pc - i,
						 &part->code))
				return part->pushed[i];
	return -1;
}

/* It stands for one instruction of 64-bit code, so it gets no frame. */
static void leave_vsyscall(struct walker *w)
{
	int pushed = words_pushed_in_vsyscall(w);
	u64 sp = w->sp, ra;

	if (pushed < 0 || !read_word(w, sp + pushed * WORD, &ra) ||
	    !return_to(w, ra, sp + (pushed + 1) * WORD))
		return;
	if (pushed == 3) {
		w->fp = sp;
		w->fp_state = FP_SAVED;
	}
}

static enum sf_stack_end guess(struct walker *w)
{
	bool arm = w->walk->abi == SF_ABI_ARM64;
	enum sf_stack_end failure = arm ? SF_END_COMPAT :
					  w->code->why_uncovered;
	u64 record, next_fp, ra;

	if (!load_fp(w))
		return failure;
	if (!w->fp && w->chain_frame == w->walk->nr_frames)
		return SF_END_FRAME_POINTER;
	record = w->fp;
	if (record < w->sp || !read_word(w, record, &next_fp))
		return failure;
	/*
	 * On Arm, gcc points at the record's second word, and clang at its first.
	 * The stack of an old program is executable too.
	 */
	if (arm && next_fp && !read_word(w, next_fp, &ra) &&
	    find_code(w, next_fp - 1)) {
		record -= WORD;
		if (!read_word(w, record, &next_fp))
			return failure;
	}
	if (!read_word(w, record + WORD, &ra) ||
	    !return_to(w, ra, record + 2 * WORD))
		return failure;
	/* The lowest bit says that the caller is Thumb code. */
	w->pc &= ~(u64)arm;
	w->fp = next_fp;
	w->chain_frame = w->walk->nr_frames + 1;
	w->has_guessed = true;
	return STEPPED;
}

static enum sf_stack_end step(struct walker *w)
{
	struct sf_sframe_row row;

	if (w->walk->abi == SF_ABI_ARM64)
		return guess(w);
	find_current_row(w, &row);
	if (row.kind == SF_ROW_OUTERMOST)
		return end_at_outermost(w);
	return row.kind == SF_ROW_RULES ? follow_row(w, &row) : guess(w);
}

enum sf_stack_end sf_walk_32(struct sf_walk *walk)
{
	struct walker w = { .walk = walk, .word = WORD };
	enum sf_stack_end end = STEPPED;
	bool has_stack;

	walk->nr_frames = 0;
	if (!start_at(&w, walk->pc, walk->regs))
		return SF_END_UNREADABLE;
	has_stack = sf_walk_enter_stack(walk, w.sp);
	if (has_stack && walk->abi == SF_ABI_X86_64 && w.code->is_vdso)
		leave_vsyscall(&w);
	while (end == STEPPED) {
		if (walk->nr_frames == SF_MAX_USER_FRAMES)
			return SF_END_TOO_DEEP;
		walk->frames[walk->nr_frames++] =
			sf_frame(w.code->file, file_offset(w.code, w.pc)) |
			(w.regs ? 0 : SF_FRAME_RETURN);
		end = has_stack ? step(&w) : SF_END_UNREADABLE;
	}
	return end;
}
