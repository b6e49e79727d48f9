// SPDX-License-Identifier: GPL-2.0
/* Measures what the engine really allocates, and can refuse it. */
#include <malloc.h>

#include "host.h"

size_t memory_in_use;
long allocations_until_failure = -1;

/* Under AddressSanitizer, a block's usable size is just what was asked for. */
void *counted_alloc(size_t size)
{
	void *block;

	if (!allocations_until_failure-- ||
	    posix_memalign(&block, CACHE_LINE, size))
		return NULL;
	memory_in_use += malloc_usable_size(block);
	return memset(block, 0, size);
}

void counted_free(void *block)
{
	memory_in_use -= malloc_usable_size(block);
	free(block);
}
