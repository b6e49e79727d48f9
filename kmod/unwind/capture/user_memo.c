// SPDX-License-Identifier: GPL-2.0
#include <linux/minmax.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include "unwind/capture/user_memo.h"

static struct sf_user_memo_set *set_of(struct sf_user_memo *memo,
				       const struct sf_walk_origin *origin)
{
	return &memo->sets[hash_64(origin->pc + origin->sp,
				   SF_USER_MEMO_SET_BITS)];
}

static bool starts_alike(const struct sf_user_memo_entry *entry,
			 const struct sf_walk_origin *origin)
{
	const struct sf_walk_origin *kept = &entry->origin;

	return kept->sp == origin->sp && kept->epoch == origin->epoch &&
	       kept->pc == origin->pc && kept->owner == origin->owner &&
	       kept->link == origin->link &&
	       (!entry->needs_fp || kept->fp == origin->fp);
}

static bool reads_alike(const struct sf_user_memo_entry *entry)
{
	const void __user *stack = u64_to_user_ptr(entry->origin.sp);
	const struct sf_reads *reads = &entry->reads;
	unsigned long left = reads->count;
	u64 word;

	if (!user_read_access_begin(stack, entry->span))
		return false;
	for (; left; left--) {
		const u64 __user *from = stack + reads->offsets[left - 1];

		unsafe_get_user(word, from, out);
		if (word != reads->words[left - 1])
			break;
	}
out:
	user_read_access_end();
	return !left;
}

u32 sf_user_memo_find(struct sf_user_memo *memo,
		      const struct sf_walk_origin *origin)
{
	const struct sf_user_memo_entry *entry = set_of(memo, origin)->ways;
	const struct sf_user_memo_entry *end = entry + SF_USER_MEMO_WAYS;
	u32 id = 0;

	pagefault_disable();
	for (; entry < end; entry++) {
		if (starts_alike(entry, origin) && reads_alike(entry)) {
			id = entry->id;
			break;
		}
	}
	pagefault_enable();
	return id;
}

void sf_user_memo_add(struct sf_user_memo *memo,
		      const struct sf_walk_origin *origin, bool needs_fp,
		      const struct sf_reads *reads, u32 id)
{
	struct sf_user_memo_set *set = set_of(memo, origin);
	struct sf_user_memo_entry *entry;
	u32 i, last = 0;

	if (reads->count > SF_USER_MEMO_READS)
		return;
	entry = &set->ways[set->next_way++ % SF_USER_MEMO_WAYS];
	entry->origin = *origin;
	entry->needs_fp = needs_fp;
	entry->id = id;
	entry->reads.count = reads->count;
	for (i = 0; i < reads->count; i++) {
		entry->reads.offsets[i] = reads->offsets[i];
		entry->reads.words[i] = reads->words[i];
		last = max(last, reads->offsets[i]);
	}
	entry->span = last + sizeof(u64);
}
