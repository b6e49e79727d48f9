// SPDX-License-Identifier: GPL-2.0
/* Converts an ELF file's .eh_frame. The module has to accept whatever results. */
#include "input.h"
#include "symbols/sframe/convert.h"

bool module_accepts(const void *table, size_t size, int abi);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct conversion result;
	struct image image;

	store_input(data, size);
	if (image_open(&image, INPUT_FD))
		return 0;
	if (!convert(&image, &result)) {
		assert(!result.from_cache);
		assert(module_accepts(result.table.data, result.table.size,
				      machine_of(&image)->sframe_abi));
		puts(result.coverage.covered.functions ? "covered" : "empty");
		buffer_free(&result.table);
	}
	image_close(&image);
	return 0;
}
