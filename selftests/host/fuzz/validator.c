// SPDX-License-Identifier: GPL-2.0
/* Apart from converter.c, since the module's headers and the command's clash. */
#include "unwind/sframe/sframe.h"

bool module_accepts(const void *table, size_t size, int abi)
{
	void *copy = memcpy(kvmalloc(size), table, size);
	struct sf_sframe *adopted;

	if (sf_sframe_adopt(copy, size, abi, &adopted))
		return false;
	sf_sframe_free(adopted);
	return true;
}
