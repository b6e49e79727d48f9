// SPDX-License-Identifier: GPL-2.0
#include "symbols/names/spans.h"
#include "util/memory.h"
#include "util/sort.h"

void spans_add(struct spans *spans, struct span span)
{
	if (span.start < span.end)
		*ARRAY_PUSH(spans->items, spans->count) = span;
}

/* The search goes backwards, so the best comes last. */
static int compare_spans(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return compare_numbers(a->start, b->start) ?:
		       compare_numbers(b->rank, a->rank);
}

void spans_sort(struct spans *spans)
{
	__u64 reach = 0;

	ARRAY_SORT(spans->items, spans->count, compare_spans);
	for (size_t i = 0; i < spans->count; i++) {
		if (spans->items[i].end > reach)
			reach = spans->items[i].end;
		spans->items[i].reach = reach;
	}
}

static size_t count_started(const struct spans *spans, __u64 address)
{
	size_t low = 0, high = spans->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (spans->items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct span *spans_find(const struct spans *spans, __u64 address)
{
	size_t low = count_started(spans, address);

	while (low-- && spans->items[low].reach > address)
		if (spans->items[low].end > address)
			return &spans->items[low];
	return NULL;
}

const struct span *spans_find_best(const struct spans *spans, __u64 address)
{
	size_t low = count_started(spans, address);
	const struct span *best = NULL;

	while (low-- && spans->items[low].reach > address)
		if (spans->items[low].end > address &&
		    (!best || spans->items[low].rank < best->rank))
			best = &spans->items[low];
	return best;
}

bool spans_start_within(const struct spans *spans, __u64 first, __u64 last)
{
	size_t count = count_started(spans, last);

	return count && spans->items[count - 1].start >= first;
}
