// SPDX-License-Identifier: GPL-2.0
#include "store/util.h"

void sf_clear(void *memory, size_t size)
{
	size_t at;

	for (at = 0; at < size; at += SZ_16K) {
		memset(memory + at, 0, min_t(size_t, size - at, SZ_16K));
		sf_give_way();
	}
}

void *sf_alloc_array(size_t count, size_t size)
{
	size_t total;
	void *array;

	if (check_mul_overflow(count, size, &total) || total > INT_MAX)
		return NULL;
	array = kvmalloc(total, GFP_KERNEL);
	if (array)
		sf_clear(array, total);
	return array;
}

static int compare_and_give_way(const void *a, const void *b, const void *data)
{
	const cmp_func_t *compare = data;

	sf_give_way();
	return (*compare)(a, b);
}

void sf_sort(void *array, size_t count, size_t size, cmp_func_t compare)
{
	sort_r(array, count, size, compare_and_give_way, NULL, &compare);
}
