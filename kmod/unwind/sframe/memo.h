/* SPDX-License-Identifier: GPL-2.0 */
/* Each table's recent lookups, which all walks share without a lock. */
#ifndef _SCHEDFLOW_UNWIND_SFRAME_MEMO_H
#define _SCHEDFLOW_UNWIND_SFRAME_MEMO_H

#include "unwind/sframe/table.h"

#define SF_MEMO_SETS 512

/*
 * The result of a recent lookup. As it is one word that names its own offset,
 * racing walks can lose an entry but never see a mixed one.
 */
union sf_memo {
	u64 word;
	struct {
		u64 kind : 3;
		u64 cfa_from_fp : 1;
		u64 cfa_words : 14;
		u64 ra_depth : 12; /* in words below the CFA; 0 is unchanged */
		u64 fp_depth : 12;
		u64 tag : 22;
	};
};

/* Words of union sf_memo. With only one, a deep stack would evict itself. */
struct sf_memo_set {
	u64 newer;
	u64 older;
};

/* Never 0, which marks an empty entry. */
static __always_inline u64 sf_memo_tag(u64 offset)
{
	return offset / SF_MEMO_SETS + 1;
}

static __always_inline bool sf_sframe_recall(const struct sf_sframe *table,
					     u64 offset, union sf_memo *memo)
{
	const struct sf_memo_set *set = &table->memo[offset % SF_MEMO_SETS];
	u64 tag = sf_memo_tag(offset);

	memo->word = READ_ONCE(set->newer);
	if (likely(memo->tag == tag))
		return true;
	memo->word = READ_ONCE(set->older);
	return memo->tag == tag;
}

static inline struct sf_rule sf_memo_rule(s32 depth)
{
	return depth ? sf_saved_at(-8 * depth) : (struct sf_rule){};
}

static inline struct sf_sframe_row sf_memo_row(union sf_memo memo)
{
	return (struct sf_sframe_row){
		.kind = memo.kind,
		.cfa.base = memo.cfa_from_fp ? SF_BASE_FP : SF_BASE_SP,
		.cfa.offset = 8 * memo.cfa_words,
		.ra = sf_memo_rule(memo.ra_depth),
		.fp = sf_memo_rule(memo.fp_depth),
	};
}

static inline bool sf_same_rule(const struct sf_rule *a,
				const struct sf_rule *b)
{
	return a->base == b->base && a->offset == b->offset &&
	       a->load == b->load;
}

/* A row that does not survive the packing is searched for each time. */
static inline void sf_sframe_remember(const struct sf_sframe *table, u64 offset,
				      const struct sf_sframe_row *row)
{
	struct sf_memo_set *set = &table->memo[offset % SF_MEMO_SETS];
	union sf_memo memo = {
		.kind = row->kind,
		.cfa_from_fp = row->cfa.base == SF_BASE_FP,
		.cfa_words = row->cfa.offset / 8,
		.ra_depth = row->ra.offset / -8,
		.fp_depth = row->fp.offset / -8,
		.tag = sf_memo_tag(offset),
	};
	struct sf_sframe_row kept = sf_memo_row(memo);

	if (memo.tag != sf_memo_tag(offset))
		return;
	if (row->kind == SF_ROW_RULES && !(sf_same_rule(&kept.cfa, &row->cfa) &&
					   sf_same_rule(&kept.ra, &row->ra) &&
					   sf_same_rule(&kept.fp, &row->fp)))
		return;
	WRITE_ONCE(set->older, READ_ONCE(set->newer));
	WRITE_ONCE(set->newer, memo.word);
}

#endif /* _SCHEDFLOW_UNWIND_SFRAME_MEMO_H */
