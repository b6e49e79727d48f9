/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a walk stands, and the step by a table's row. A step that fails leaves
 * the walker where it was. Only for walk.c and walk32.c.
 */
#ifndef _SCHEDFLOW_UNWIND_CAPTURE_WALKER_H
#define _SCHEDFLOW_UNWIND_CAPTURE_WALKER_H

#include "unwind/capture/walk.h"
#include "unwind/sframe/table.h"

#define NR_X86_REGS 16
#define X86_RBX 3

/* What a step returns if the stack does not end. */
#define STEPPED SF_NR_STACK_ENDS

/* Most frames never need the frame pointer, so it is read on demand. */
enum fp_state {
	FP_KNOWN,
	FP_IN_REGISTER, /* known too, but not yet used */
	FP_SAVED,
	FP_LOST
};

struct walker {
	struct sf_walk *walk;
	struct sf_code *code;
	/* Of the top frame or an interrupted one. NULL at a return address. */
	const u64 *regs;
	u64 pc;
	u64 sp;
	u64 fp; /* with FP_SAVED, its address */
	enum fp_state fp_state;
	u32 word; /* its size */
	/* An arm64 frame record can lie anywhere in its frame. */
	bool sp_is_lower_bound;
	bool has_guessed;
	/* The latest frame, counting from 1, that a frame record led to. */
	u32 chain_frame;
	u32 nr_signals;
	u32 nr_switches;
	u32 nr_codes;
	u32 next_code;
};

static __always_inline bool holds(const struct sf_code *code, u64 address)
{
	return address >= code->start && address < code->end;
}

/* Never evicts the current frame's mapping. */
static noinline struct sf_code *find_code(struct walker *w, u64 address)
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
static inline u64 current_address(const struct walker *w)
{
	return w->pc - !w->regs;
}

static inline void find_row(const struct sf_code *code, u64 address,
			    struct sf_sframe_row *row)
{
	u32 i;

	row->kind = SF_ROW_UNCOVERED;
	for (i = 0; i < ARRAY_SIZE(code->tables); i++)
		if (code->tables[i] && row->kind == SF_ROW_UNCOVERED)
			sf_sframe_lookup(code->tables[i],
					 file_offset(code, address), row);
}

/* A walk waits for a file's second table only where the first fails it. */
static inline void find_current_row(struct walker *w, struct sf_sframe_row *row)
{
	find_row(w->code, current_address(w), row);
	if (row->kind == SF_ROW_UNCOVERED &&
	    w->code->why_uncovered == SF_END_TABLE_PENDING) {
		sf_walk_await_tables(w->walk, w->code);
		find_row(w->code, current_address(w), row);
	}
}

static inline bool start_at(struct walker *w, u64 pc, const u64 *regs)
{
	bool arm64 = w->walk->abi == SF_ABI_ARM64;
	struct sf_code *code = find_code(w, pc);

	if (!code)
		return false;
	w->code = code;
	w->regs = regs;
	w->pc = pc;
	w->sp = regs[arm64 ? SF_ARM64_SP : SF_X86_SP];
	w->fp = regs[arm64 ? SF_ARM64_FP : SF_X86_FP];
	w->fp_state = FP_IN_REGISTER;
	w->sp_is_lower_bound = false;
	return true;
}

/* Returns @ra, or the address that it stands for; or 0 if that is no code. */
static noinline u64 leave_mapping(struct walker *w, u64 ra, u64 sp)
{
	struct sf_walk *walk = w->walk;
	struct sf_code *code;

	if (unlikely(walk->has_probed_returns))
		ra = sf_walk_real_return(walk, ra, sp) & ~walk->pac_mask;
	code = find_code(w, ra - 1);
	if (!code)
		return 0;
	w->code = code;
	return ra;
}

static __always_inline bool return_to(struct walker *w, u64 ra, u64 sp)
{
	ra &= ~w->walk->pac_mask;
	/* A probe's trampoline can be what starts at the end of this mapping. */
	if (ra <= w->code->start || ra >= w->code->end) {
		ra = leave_mapping(w, ra, sp);
		if (!ra)
			return false;
	}
	w->regs = NULL;
	w->pc = ra;
	w->sp = sp;
	return true;
}

static __always_inline bool read_word(struct walker *w, u64 address, u64 *word)
{
	if (likely(w->word == 8))
		return sf_walk_read_stack(w->walk, address, word);
	/* So that the read stays within the page. */
	if (address % 4 || !sf_walk_read_stack(w->walk, address & ~7ULL, word))
		return false;
	*word = (u32)(*word >> 8 * (address % 8));
	return true;
}

static __always_inline bool load_fp(struct walker *w)
{
	u64 fp;

	if (w->fp_state == FP_SAVED && read_word(w, w->fp, &fp)) {
		w->fp = fp;
		w->fp_state = FP_KNOWN;
	} else if (w->fp_state == FP_IN_REGISTER) {
		w->walk->used_fp = true;
		w->fp_state = FP_KNOWN;
	}
	return w->fp_state == FP_KNOWN;
}

/*
 * The lazy binder keeps its CFA in rbx. Its callee has either saved that, or is
 * the frame whose registers are known.
 */
static inline bool find_rbx(struct walker *w, u64 *rbx)
{
	const struct sf_walk *walk = w->walk;
	u64 callee = walk->frames[walk->nr_frames - 2];
	bool is_return = callee & SF_FRAME_RETURN;
	struct sf_sframe_row row;

	if (!w->code->tables[0] || sf_frame_file(callee) != w->code->file)
		return false;
	sf_sframe_lookup(w->code->tables[0],
			 SF_RBX_ROWS + sf_frame_offset(callee) - is_return,
			 &row);
	if (row.kind != SF_ROW_RULES)
		return false;
	if (row.fp.base == SF_BASE_CFA && row.fp.load)
		return read_word(w, w->sp + row.fp.offset, rbx);
	if (row.fp.base != SF_BASE_UNCHANGED || is_return)
		return false;
	*rbx = (w->nr_signals ? walk->interrupted_regs : walk->regs)[X86_RBX];
	return true;
}

static inline bool find_register(struct walker *w, u32 reg, u64 *value)
{
	bool arm64 = w->walk->abi == SF_ABI_ARM64;

	w->walk->used_others = true;
	if (!w->regs)
		return !arm64 && reg == X86_RBX && w->walk->nr_frames > 1 &&
		       find_rbx(w, value);
	if (reg >= (arm64 ? SF_NR_REGS : NR_X86_REGS))
		return false;
	*value = w->regs[reg];
	return true;
}

/* A rule's base plus its offset. False if the base is lost. */
static inline bool locate(struct walker *w, const struct sf_rule *rule, u64 cfa,
			  u64 *value)
{
	if (rule->base == SF_BASE_CFA)
		*value = cfa;
	else if (rule->base == SF_BASE_SP)
		*value = w->sp;
	else if (rule->base == SF_BASE_FP && load_fp(w))
		*value = w->fp;
	else if (rule->base == SF_BASE_UNCHANGED && w->regs)
		*value = w->regs[SF_ARM64_LR];
	else if (rule->base != SF_BASE_REGISTER ||
		 !find_register(w, rule->reg, value))
		return false;
	*value += rule->offset;
	return true;
}

static inline enum sf_stack_end end_at_outermost(const struct walker *w)
{
	return w->has_guessed ? SF_END_FRAME_POINTER : SF_END_COMPLETE;
}

/*
 * A coroutine's first function can be given a return address of 0. A wrong table
 * finds zeros too, but not where the stack's mapping has no room for a caller.
 */
static inline enum sf_stack_end end_without_caller(struct walker *w, u64 ra,
						   u64 cfa)
{
	u64 word;

	return ra || read_word(w, cfa + 16, &word) ? SF_END_BAD_TABLE :
						     end_at_outermost(w);
}

static inline enum sf_stack_end follow_row(struct walker *w,
					   const struct sf_sframe_row *row)
{
	u64 cfa, ra, word, fp = 0;
	bool has_fp;

	if (!locate(w, &row->cfa, 0, &cfa))
		return row->cfa.base == SF_BASE_FP && w->fp_state == FP_SAVED ?
			       SF_END_UNREADABLE :
			       SF_END_BAD_TABLE;
	if (row->cfa.load) {
		if (!read_word(w, cfa, &word))
			return SF_END_UNREADABLE;
		cfa = word;
	}
	/* A frame is empty only while its return address is in a register. */
	if (cfa & (w->word - 1) ||
	    (cfa <= w->sp && (cfa < w->sp || row->ra.load)))
		return SF_END_BAD_TABLE;

	if (!locate(w, &row->ra, cfa, &ra))
		return SF_END_BAD_TABLE;
	if (row->ra.load) {
		if (!read_word(w, ra, &word))
			return SF_END_UNREADABLE;
		ra = word;
	} else if (!w->regs) {
		return SF_END_BAD_TABLE;
	}

	has_fp = row->fp.base != SF_BASE_UNCHANGED &&
		 locate(w, &row->fp, cfa, &fp);
	if (!return_to(w, ra, cfa))
		return row->ra.load ? end_without_caller(w, ra, cfa) :
				      SF_END_BAD_TABLE;
	if (row->fp.base == SF_BASE_UNCHANGED)
		return STEPPED;
	w->fp = fp;
	w->fp_state = !has_fp ? FP_LOST : row->fp.load ? FP_SAVED : FP_KNOWN;
	return STEPPED;
}

#endif /* _SCHEDFLOW_UNWIND_CAPTURE_WALKER_H */
