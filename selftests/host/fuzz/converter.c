// SPDX-License-Identifier: GPL-2.0
/* Converts an ELF file's .eh_frame. The module has to accept whatever results. */
#include "input.h"
#include "symbols/sframe/convert.h"
#include "symbols/sframe/debug_frame.h"

bool module_accepts(const void *table, size_t size, int abi);

/* Without a child process, so only from the file itself and not packed. */
void debug_frame_fetch(struct image *image, int root, struct buffer *section)
{
	const Elf64_Shdr *header = image_section(image, ".debug_frame");

	section->data =
		header ? image_read(image, header->sh_offset, header->sh_size) :
			 NULL;
	section->size = section->data ? header->sh_size : 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct conversion result;
	struct image image;

	store_input(data, size);
	if (image_open(&image, INPUT_FD))
		return 0;
	if (!convert(&image, -1, &result)) {
		assert(!result.from_cache);
		assert(module_accepts(result.table.data, result.table.size,
				      machine_of(&image)->sframe_abi));
		puts(result.coverage.covered.functions ? "covered" : "empty");
		buffer_free(&result.table);
	}
	image_close(&image);
	return 0;
}
