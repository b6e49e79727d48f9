/* SPDX-License-Identifier: GPL-2.0 */
/* A histogram with all of its buckets, for adding up several. */
#ifndef SCHEDFLOW_ANALYSIS_SPREAD_H
#define SCHEDFLOW_ANALYSIS_SPREAD_H

#include "reader/recording/snapshot.h"

struct spread {
	__u64 sum_ns;
	__u64 buckets[SF_HIST_BUCKETS];
};

/* Has room for any histogram. */
union packed_spread {
	struct sf_hist_record hist;
	__u64 room[sizeof(struct sf_hist_record) / sizeof(__u64) +
		   SF_HIST_BUCKETS];
};

static inline void spread_add(struct spread *spread,
			      const struct sf_hist_record *hist)
{
	spread->sum_ns += hist->sum_ns;
	for (__u32 i = 0; i < hist->nr_entries; i++)
		spread->buckets[sf_entry_bucket(hist->entries[i])] +=
			sf_entry_count(hist->entries[i]);
}

/* Of all roles but housekeeping. */
static inline void spread_add_wakeups(struct spread *spread,
				      const struct snapshot *snapshot)
{
	for_each_entry(entry, snapshot, SF_TABLE_ROLES)
		if (!entry->role->is_housekeeping)
			spread_add(spread, entry->role->hists[SF_HIST_WAKEUP]);
}

/* Returns @spread as a record, which lies in @packed. */
static inline const struct sf_hist_record *
spread_pack(const struct spread *spread, union packed_spread *packed)
{
	struct sf_hist_record *hist = &packed->hist;

	*hist = (struct sf_hist_record){ .sum_ns = spread->sum_ns };
	for (__u32 i = 0; i < SF_HIST_BUCKETS; i++) {
		if (!spread->buckets[i])
			continue;
		hist->entries[hist->nr_entries++] =
			sf_hist_entry(i, spread->buckets[i]);
		hist->count += spread->buckets[i];
	}
	return hist;
}

#endif /* SCHEDFLOW_ANALYSIS_SPREAD_H */
