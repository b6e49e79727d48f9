/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Log-linear buckets: each power of two is split in 8, so the middle of a
 * bucket is within 6.25% of every value in it. Values under 16 are exact. The
 * last bucket also takes all that is beyond 2^44 ns, nearly five hours.
 */
#ifndef _UAPI_SCHEDFLOW_HIST_H
#define _UAPI_SCHEDFLOW_HIST_H

#include "records.h"

#define SF_HIST_SUB_BITS 3
#define SF_HIST_SUBS (1U << SF_HIST_SUB_BITS)
#define SF_HIST_MAX_BITS 44
#define SF_HIST_BUCKETS \
	((SF_HIST_MAX_BITS - SF_HIST_SUB_BITS + 1) << SF_HIST_SUB_BITS)

static inline __u64 sf_hist_bucket(__u64 ns)
{
	__u64 shift;

	if (__builtin_expect(ns >> SF_HIST_MAX_BITS, 0))
		return SF_HIST_BUCKETS - 1;
	shift = (63 ^ __builtin_clzll(ns | SF_HIST_SUBS)) - SF_HIST_SUB_BITS;
	return (shift << SF_HIST_SUB_BITS) + (ns >> shift);
}

/* The least value in a bucket. Takes up to SF_HIST_BUCKETS, for upper ends. */
static inline __u64 sf_hist_low(__u32 bucket)
{
	__u64 sub = bucket & (SF_HIST_SUBS - 1);

	if (bucket < SF_HIST_SUBS)
		return bucket;
	return (SF_HIST_SUBS + sub) << ((bucket >> SF_HIST_SUB_BITS) - 1);
}

static inline __u64 sf_hist_middle(__u32 bucket)
{
	return (sf_hist_low(bucket) + sf_hist_low(bucket + 1)) / 2;
}

/* A record lists the buckets that are not empty, in rising order. */
#define SF_ENTRY_BUCKET_BITS 10

static inline __u64 sf_hist_entry(__u32 bucket, __u64 count)
{
	return count << SF_ENTRY_BUCKET_BITS | bucket;
}

static inline __u32 sf_entry_bucket(__u64 entry)
{
	return entry & ((1U << SF_ENTRY_BUCKET_BITS) - 1);
}

static inline __u64 sf_entry_count(__u64 entry)
{
	return entry >> SF_ENTRY_BUCKET_BITS;
}

/* The nearest-rank percentile of a histogram that is not empty. */
static inline __u64 sf_hist_percentile(const struct sf_hist_record *hist,
				       __u32 percent)
{
	__u64 rank = (hist->count * percent + 99) / 100;
	__u64 seen = 0;
	__u32 i;

	for (i = 0; i + 1 < hist->nr_entries; i++) {
		seen += sf_entry_count(hist->entries[i]);
		if (seen >= rank)
			break;
	}
	return sf_hist_middle(sf_entry_bucket(hist->entries[i]));
}

#endif /* _UAPI_SCHEDFLOW_HIST_H */
