/* SPDX-License-Identifier: GPL-2.0 */
/* Sorting and searching, also of arrays that are still NULL. */
#ifndef SCHEDFLOW_UTIL_SORT_H
#define SCHEDFLOW_UTIL_SORT_H

#include <linux/types.h>
#include <stdlib.h>

#define ARRAY_SORT(array, count, compare) \
	array_sort(array, count, sizeof(*(array)), compare)

/* For an array of structures that start with a __u64, sorted by compare_keys. */
#define ARRAY_FIND(array, count, key) \
	array_find(array, count, sizeof(*(array)), key)

static inline int compare_numbers(__u64 a, __u64 b)
{
	return (a > b) - (a < b);
}

static inline int compare_keys(const void *left, const void *right)
{
	return compare_numbers(*(const __u64 *)left, *(const __u64 *)right);
}

static inline void array_sort(void *array, size_t count, size_t element_size,
			      int (*compare)(const void *, const void *))
{
	if (count)
		qsort(array, count, element_size, compare);
}

static inline void *array_find(const void *array, size_t count,
			       size_t element_size, __u64 key)
{
	/* From glibc 2.43 on, the result is as const as the array. */
	return count ? (void *)bsearch(&key, array, count, element_size,
				       compare_keys) :
		       NULL;
}

/* Sorts @keys and drops the repeats. Returns how many are left. */
static inline size_t sort_distinct(__u64 *keys, size_t count)
{
	size_t kept = 0;

	ARRAY_SORT(keys, count, compare_keys);
	for (size_t i = 0; i < count; i++)
		if (!kept || keys[i] != keys[kept - 1])
			keys[kept++] = keys[i];
	return kept;
}

#endif /* SCHEDFLOW_UTIL_SORT_H */
