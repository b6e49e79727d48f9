/* SPDX-License-Identifier: GPL-2.0 */
/* Small helpers. */
#ifndef _SCHEDFLOW_STORE_UTIL_H
#define _SCHEDFLOW_STORE_UTIL_H

#include "compat/base.h"

/* As memset() to zero, kvcalloc() and sort(), but these sleep to let others in. */
void sf_clear(void *memory, size_t size);
void *sf_alloc_array(size_t count, size_t size);
void sf_sort(void *array, size_t count, size_t size, cmp_func_t compare);

static __always_inline u64 sf_hash_pointer(const void *pointer, u32 shift)
{
	return (unsigned long)pointer * GOLDEN_RATIO_64 >> shift;
}

/* Both are arrays of u64. */
static inline void sf_add_words(void *to, const void *from, size_t size)
{
	size_t i;

	for (i = 0; i < size / sizeof(u64); i++)
		((u64 *)to)[i] += ((const u64 *)from)[i];
}

/* For sf_sort(): puts the larger first. */
static inline int sf_descending(u64 a, u64 b)
{
	return (a < b) - (a > b);
}

/* Sums that were read one after another may be a sample apart. */
static inline u64 sf_less(u64 sum, u64 part)
{
	return sum > part ? sum - part : 0;
}

static __always_inline u64 sf_mix(u64 hash, u64 word)
{
	hash = (hash ^ word) * GOLDEN_RATIO_64;
	return hash ^ hash >> 29;
}

#endif /* _SCHEDFLOW_STORE_UTIL_H */
