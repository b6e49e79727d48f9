// SPDX-License-Identifier: GPL-2.0
/*
 * Steps from frame to frame: by a table's row, across a signal frame, or by a
 * guess.
 */
#include "unwind/capture/walk.h"

#include "unwind/capture/walk_known.h"
#include "unwind/capture/walk_signal.h"
#include "unwind/capture/walker.h"
#include "unwind/sframe/memo.h"

/* Only they can move the stack pointer back, and so form a loop. */
#define MAX_SIGNAL_FRAMES 16
#define MAX_SWITCHES 4

/*
 * On arm64 a function without a frame record has its caller only in the link
 * register. One with a record can have a stale address there, but that lies in
 * the function itself, which no table covers.
 */
static bool caller_is_in_link_register(struct walker *w, u64 ra_in_record)
{
	const struct sf_code *code;
	struct sf_sframe_row row;
	u64 lr;

	if (w->walk->abi != SF_ABI_ARM64 || !w->regs)
		return false;
	lr = w->regs[SF_ARM64_LR] & ~w->walk->pac_mask;
	if (lr == (ra_in_record & ~w->walk->pac_mask))
		return false;
	if (w->walk->has_probed_returns)
		lr = sf_walk_real_return(w->walk, lr, w->sp) &
		     ~w->walk->pac_mask;
	code = find_code(w, lr - 1);
	if (code != w->code)
		return code;
	find_row(code, lr - 1, &row);
	return row.kind != SF_ROW_UNCOVERED;
}

static enum sf_stack_end guess(struct walker *w)
{
	struct sf_walk *walk = w->walk;
	u64 next_fp = 0, ra = 0;
	bool has_record;

	if (!load_fp(w))
		return w->code->why_uncovered;
	/* Anywhere but in a chain of records, a zero is just a number. */
	if (!w->fp && w->chain_frame == walk->nr_frames)
		return SF_END_FRAME_POINTER;
	has_record = w->fp >= w->sp && !(w->fp % 8) &&
		     sf_walk_read_stack(walk, w->fp, &next_fp) &&
		     sf_walk_read_stack(walk, w->fp + 8, &ra);

	if (caller_is_in_link_register(w, has_record ? ra : 0)) {
		if (!return_to(w, w->regs[SF_ARM64_LR], w->sp))
			return w->code->why_uncovered;
	} else if (has_record && return_to(w, ra, w->fp + 16)) {
		w->fp = next_fp;
		w->chain_frame = walk->nr_frames + 1;
	} else if (has_record && !ra && !next_fp &&
		   w->chain_frame == walk->nr_frames) {
		return SF_END_FRAME_POINTER;
	} else {
		return w->code->why_uncovered;
	}
	w->sp_is_lower_bound = walk->abi == SF_ABI_ARM64;
	w->has_guessed = true;
	return STEPPED;
}

/*
 * If @row saves a frame record, the frame pointer points at it. That gives the
 * CFA, and with it the stack pointer that a guess has lost.
 */
static bool recover_sp(struct walker *w, const struct sf_sframe_row *row)
{
	u64 sp;

	if (row->cfa.base == SF_BASE_FP)
		return true;
	if (row->cfa.base != SF_BASE_SP || row->cfa.load ||
	    row->fp.base != SF_BASE_CFA || row->ra.base != SF_BASE_CFA ||
	    row->ra.offset != row->fp.offset + 8LL || !load_fp(w))
		return false;
	sp = w->fp - row->fp.offset - row->cfa.offset;
	if (sp < w->sp)
		return false;
	w->sp = sp;
	return true;
}

static enum sf_stack_end cross_signal_frame(struct walker *w)
{
	struct sf_walk *walk = w->walk;
	u64 sp = w->sp, pc;

	/* No call comes before a trampoline. */
	walk->frames[walk->nr_frames - 1] &= ~SF_FRAME_RETURN;
	if (w->sp_is_lower_bound &&
	    !(load_fp(w) && sf_find_arm64_signal_frame(walk, w->fp, &sp)))
		return guess(w);
	if (++w->nr_signals > MAX_SIGNAL_FRAMES)
		return SF_END_TOO_DEEP;
	if (!sf_read_signal_context(walk, sp, &pc) ||
	    !start_at(w, pc, walk->interrupted_regs))
		return SF_END_UNREADABLE;
	return STEPPED;
}

static bool at_trampoline(struct walker *w)
{
	const struct sf_pattern *pattern = w->walk->abi == SF_ABI_ARM64 ?
						   &sf_arm64_trampoline :
						   &sf_x86_trampoline;

	if (w->regs)
		return sf_pattern_holds(w->walk, w->code, w->pc, pattern);
	return sf_pattern_starts_at(w->walk, w->code, w->pc, pattern);
}

/*
 * glibc leaves the end of clone() undescribed, because two threads run it: the
 * caller, and a new one with an empty stack. The result tells them apart.
 */
static void find_row_in_clone(struct walker *w, struct sf_sframe_row *row)
{
	if (w->walk->abi != SF_ABI_X86_64 || !w->regs ||
	    !sf_pattern_holds(w->walk, w->code, w->pc, &sf_x86_clone))
		return;
	*row = (struct sf_sframe_row){
		.kind = w->regs[SF_RESULT_REGISTER] ? SF_ROW_RULES :
						      SF_ROW_OUTERMOST,
		.cfa = { .base = SF_BASE_SP, .offset = 8 },
		.ra = sf_saved_at(-8),
	};
}

/* On arm64 it is described, but as the caller alone sees it. */
static noinline bool is_new_arm64_thread(struct walker *w)
{
	u64 call = w->regs[SF_ARM64_CALL_REGISTER];

	return (call == SF_ARM64_CLONE || call == SF_ARM64_CLONE3) &&
	       !w->regs[SF_RESULT_REGISTER] &&
	       sf_pattern_holds(w->walk, w->code, w->pc, &sf_arm64_clone);
}

static bool returns_from_fiber(struct walker *w)
{
	return w->walk->abi == SF_ABI_X86_64 && !w->regs &&
	       sf_pattern_starts_at(w->walk, w->code, w->pc, &sf_x86_fiber_end);
}

/* Go's runtime does much of a goroutine's work on the thread's own stack. */
static bool return_to_other_stack(struct walker *w)
{
	struct sf_sframe_row row;

	find_row(w->code, SF_SWITCH_ROWS + current_address(w), &row);
	if (row.kind == SF_ROW_UNCOVERED || !load_fp(w) ||
	    ++w->nr_switches > MAX_SWITCHES ||
	    !sf_walk_enter_stack(w->walk, w->fp))
		return false;
	w->sp = w->fp;
	return guess(w) == STEPPED;
}

static enum sf_stack_end step_without_row(struct walker *w)
{
	enum sf_stack_end end;

	if (at_trampoline(w))
		return cross_signal_frame(w);
	end = guess(w);
	if (end == STEPPED || return_to_other_stack(w))
		return STEPPED;
	return returns_from_fiber(w) ? end_at_outermost(w) : end;
}

static noinline enum sf_stack_end step_slowly(struct walker *w)
{
	enum sf_stack_end end;
	struct sf_sframe_row row;

	find_current_row(w, &row);
	if (row.kind == SF_ROW_UNCOVERED)
		find_row_in_clone(w, &row);
	if (row.kind == SF_ROW_OUTERMOST)
		return end_at_outermost(w);
	if (row.kind == SF_ROW_OUT_OF_REACH)
		return SF_END_BAD_TABLE;
	if (row.kind == SF_ROW_SIGNAL)
		return cross_signal_frame(w);
	if (row.kind == SF_ROW_UNCOVERED ||
	    (w->sp_is_lower_bound && !recover_sp(w, &row)))
		return step_without_row(w);

	end = follow_row(w, &row);
	if (end == STEPPED)
		w->sp_is_lower_bound = false;
	/* Before version 3, a trampoline can seem part of a plain function. */
	else if (at_trampoline(w))
		return cross_signal_frame(w);
	return end;
}

static __always_inline bool recall(const struct sf_code *code, u64 offset,
				   union sf_memo *memo)
{
	const struct sf_sframe *table = code->tables[0] ?: code->tables[1];

	return table && sf_sframe_recall(table, offset, memo);
}

/*
 * follow_row() for the common case, straight from the memo, at half the cost.
 * Whatever goes wrong here, step_slowly() meets again and names.
 */
static __always_inline bool step_from_memo(struct walker *w, union sf_memo memo)
{
	u64 cfa = w->sp, ra;

	/* Only a row with rules has a depth. */
	if (!memo.ra_depth || w->sp_is_lower_bound)
		return false;
	if (memo.cfa_from_fp) {
		if (!load_fp(w))
			return false;
		cfa = w->fp;
	}
	cfa += 8 * memo.cfa_words;
	if (cfa % 8 || cfa <= w->sp ||
	    !sf_walk_read_stack(w->walk, cfa - 8 * memo.ra_depth, &ra) ||
	    !return_to(w, ra, cfa))
		return false;
	if (memo.fp_depth) {
		w->fp = cfa - 8 * memo.fp_depth;
		w->fp_state = FP_SAVED;
	}
	return true;
}

enum sf_stack_end sf_walk(struct sf_walk *walk)
{
	struct walker w = { .walk = walk, .word = 8 };

	walk->nr_frames = 0;
	walk->used_fp = false;
	walk->used_others = false;
	if (!start_at(&w, walk->pc, walk->regs))
		return SF_END_UNREADABLE;
	while (walk->nr_frames < SF_MAX_USER_FRAMES) {
		u64 offset = file_offset(w.code, w.pc);
		u64 frame = sf_frame(w.code->file, offset);
		enum sf_stack_end end;
		union sf_memo memo;

		if (likely(!w.regs)) {
			walk->frames[walk->nr_frames++] = frame |
							  SF_FRAME_RETURN;
			offset--;
		} else {
			walk->frames[walk->nr_frames++] = frame;
			if (walk->abi == SF_ABI_ARM64 &&
			    is_new_arm64_thread(&w))
				return end_at_outermost(&w);
			if (!sf_walk_enter_stack(walk, w.sp))
				return SF_END_UNREADABLE;
		}
		if (likely(recall(w.code, offset, &memo))) {
			if (likely(step_from_memo(&w, memo)))
				continue;
			if (memo.kind == SF_ROW_OUTERMOST)
				return end_at_outermost(&w);
		}
		end = step_slowly(&w);
		if (end != STEPPED)
			return end;
	}
	return SF_END_TOO_DEEP;
}
