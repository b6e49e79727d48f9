// SPDX-License-Identifier: GPL-2.0
/*
 * Steps from frame to frame: by a table's row, across a signal frame, or by a
 * guess. A step that fails leaves the walker where it was.
 */
#include "unwind/capture/walk.h"

#include "unwind/capture/walk_code.h"
#include "unwind/capture/walk_signal.h"
#include "unwind/sframe/memo.h"

/* Only they can move the stack pointer back, and so form a loop. */
#define MAX_SIGNAL_FRAMES 16
#define NR_X86_REGS 16

/* What a step returns if the stack does not end. */
#define STEPPED SF_NR_STACK_ENDS

/* Most frames never need the frame pointer, so it is read on demand. */
enum fp_state {
	FP_KNOWN,
	FP_SAVED,
	FP_LOST
};

struct walker {
	struct sf_walk *walk;
	const struct sf_code *code;
	/* Of the top frame or an interrupted one. NULL at a return address. */
	const u64 *regs;
	u64 pc;
	u64 sp;
	u64 fp; /* with FP_SAVED, its address */
	enum fp_state fp_state;
	/* An arm64 frame record can lie anywhere in its frame. */
	bool sp_is_lower_bound;
	bool has_guessed;
	/* The latest frame, counting from 1, that a frame record led to. */
	u32 chain_frame;
	u32 nr_signals;
	u32 nr_codes;
	u32 next_code;
};

static __always_inline bool holds(const struct sf_code *code, u64 address)
{
	return address >= code->start && address < code->end;
}

/* Never evicts the current frame's mapping. */
static noinline const struct sf_code *find_code(struct walker *w, u64 address)
{
	struct sf_code *codes = w->walk->codes, *code;

	for (code = codes; code < codes + w->nr_codes; code++)
		if (holds(code, address))
			return code;
	do
		code = &codes[w->next_code++ % SF_KEPT_CODES];
	while (code == w->code);
	if (w->nr_codes < SF_KEPT_CODES)
		w->nr_codes++;
	if (sf_walk_find_code(w->walk, address, code))
		return code;
	code->end = 0;
	return NULL;
}

static __always_inline u64 file_offset(const struct sf_code *code, u64 address)
{
	return address - code->start + code->offset;
}

/* A call can be a function's last instruction, so look inside the call. */
static u64 current_address(const struct walker *w)
{
	return w->pc - !w->regs;
}

static void find_row(const struct sf_code *code, u64 address,
		     struct sf_sframe_row *row)
{
	u32 i;

	row->kind = SF_ROW_UNCOVERED;
	for (i = 0; i < ARRAY_SIZE(code->tables); i++)
		if (code->tables[i] && row->kind == SF_ROW_UNCOVERED)
			sf_sframe_lookup(code->tables[i],
					 file_offset(code, address), row);
}

static bool start_at(struct walker *w, u64 pc, const u64 *regs)
{
	bool arm64 = w->walk->abi == SF_ABI_ARM64;
	const struct sf_code *code = find_code(w, pc);

	if (!code)
		return false;
	w->code = code;
	w->regs = regs;
	w->pc = pc;
	w->sp = regs[arm64 ? SF_ARM64_SP : SF_X86_SP];
	w->fp = regs[arm64 ? SF_ARM64_FP : SF_X86_FP];
	w->fp_state = FP_KNOWN;
	w->sp_is_lower_bound = false;
	return true;
}

static __always_inline bool return_to(struct walker *w, u64 ra, u64 sp)
{
	ra &= ~w->walk->pac_mask;
	if (!holds(w->code, ra - 1)) {
		const struct sf_code *code = find_code(w, ra - 1);

		if (!code)
			return false;
		w->code = code;
	}
	w->regs = NULL;
	w->pc = ra;
	w->sp = sp;
	return true;
}

static __always_inline bool load_fp(struct walker *w)
{
	u64 fp;

	if (w->fp_state == FP_SAVED &&
	    sf_walk_read_stack(w->walk, w->fp, &fp)) {
		w->fp = fp;
		w->fp_state = FP_KNOWN;
	}
	return w->fp_state == FP_KNOWN;
}

/* A rule's base plus its offset. False if the base is lost. */
static bool locate(struct walker *w, const struct sf_rule *rule, u64 cfa,
		   u64 *value)
{
	bool arm64 = w->walk->abi == SF_ABI_ARM64;

	if (rule->base == SF_BASE_CFA)
		*value = cfa;
	else if (rule->base == SF_BASE_SP)
		*value = w->sp;
	else if (rule->base == SF_BASE_FP && load_fp(w))
		*value = w->fp;
	else if (rule->base == SF_BASE_UNCHANGED && w->regs)
		*value = w->regs[SF_ARM64_LR];
	else if (rule->base == SF_BASE_REGISTER && w->regs &&
		 rule->reg < (arm64 ? SF_NR_REGS : NR_X86_REGS))
		*value = w->regs[rule->reg];
	else
		return false;
	*value += rule->offset;
	return true;
}

static enum sf_stack_end follow_row(struct walker *w,
				    const struct sf_sframe_row *row)
{
	u64 cfa, ra, word, fp = 0;
	bool has_fp;

	if (!locate(w, &row->cfa, 0, &cfa))
		return row->cfa.base == SF_BASE_FP && w->fp_state == FP_SAVED ?
			       SF_END_UNREADABLE :
			       SF_END_BAD_TABLE;
	if (row->cfa.load) {
		if (!sf_walk_read_stack(w->walk, cfa, &word))
			return SF_END_UNREADABLE;
		cfa = word;
	}
	/* A frame is empty only while its return address is in a register. */
	if (cfa % 8 || (cfa <= w->sp && (cfa < w->sp || row->ra.load)))
		return SF_END_BAD_TABLE;

	if (!locate(w, &row->ra, cfa, &ra))
		return SF_END_BAD_TABLE;
	if (row->ra.load) {
		if (!sf_walk_read_stack(w->walk, ra, &word))
			return SF_END_UNREADABLE;
		ra = word;
	} else if (!w->regs) {
		return SF_END_BAD_TABLE;
	}

	if (row->fp.base == SF_BASE_UNCHANGED)
		return return_to(w, ra, cfa) ? STEPPED : SF_END_BAD_TABLE;
	has_fp = locate(w, &row->fp, cfa, &fp);
	if (!return_to(w, ra, cfa))
		return SF_END_BAD_TABLE;
	w->fp = fp;
	w->fp_state = !has_fp ? FP_LOST : row->fp.load ? FP_SAVED : FP_KNOWN;
	return STEPPED;
}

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

static enum sf_stack_end end_at_outermost(const struct walker *w)
{
	return w->has_guessed ? SF_END_FRAME_POINTER : SF_END_COMPLETE;
}

static noinline enum sf_stack_end step_slowly(struct walker *w)
{
	enum sf_stack_end end;
	struct sf_sframe_row row;

	find_row(w->code, current_address(w), &row);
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
		return at_trampoline(w) ? cross_signal_frame(w) : guess(w);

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
	struct walker w = { .walk = walk };

	walk->nr_frames = 0;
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
