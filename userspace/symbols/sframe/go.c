// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "symbols/names/go.h"
#include "symbols/sframe/go.h"

#define WORD 8

/* The last two start the scheduler afresh, on the thread's own stack. */
static const char *const first_frames[] = {
	"runtime.goexit", "runtime.mstart",    "runtime.rt0_go",
	"runtime.mcall",  "runtime.morestack",
};

/* A signal handler fakes calls of these, which on arm64 takes extra stack. */
static const char *const injected[] = {
	"runtime.asyncPreempt",
	"runtime.sigpanic",
};

static bool is_among(const char *name, const char *const *names, size_t count)
{
	while (name && count--)
		if (!strcmp(name, names[count]))
			return true;
	return false;
}

static void put(struct buffer *out, uint64_t value, size_t size)
{
	buffer_append(out, &value, size);
}

static void put_uleb(struct buffer *out, uint64_t value)
{
	for (; value > 0x7f; value >>= 7)
		put(out, value | 0x80, 1);
	put(out, value, 1);
}

/* Fills in the length of the entry that begins at @start. */
static void end_entry(struct buffer *out, size_t start)
{
	uint32_t length = out->size - start - sizeof(length);

	memcpy(out->data + start, &length, sizeof(length));
}

static void put_saved(struct buffer *out, uint8_t reg, uint64_t depth)
{
	put(out, DW_CFA_offset | reg, 1);
	put_uleb(out, depth);
}

static void put_cie(const struct machine *machine, struct buffer *out)
{
	/* Version 1, no augmentation, and factors of 1 and -1. */
	static const uint8_t head[] = { 1, 0, 1, 0x7f };

	put(out, 0, 4);
	put(out, DW_CIE_ID_32, 4);
	buffer_append(out, head, sizeof(head));
	put(out, machine->ra, 1);
	put(out, DW_CFA_def_cfa, 1);
	put_uleb(out, machine->sp);
	put_uleb(out, -machine->fixed_ra_offset);
	if (machine->fixed_ra_offset)
		put_saved(out, machine->ra, WORD);
	end_entry(out, 0);
}

/* The frame pointer lies below the return address; on arm64 that is at SP. */
static void put_row(const struct machine *machine, struct buffer *out,
		    uint32_t frame_size)
{
	uint64_t ra_depth = machine->fixed_ra_offset ? WORD : frame_size;

	put(out, DW_CFA_def_cfa_offset, 1);
	put_uleb(out, (int64_t)frame_size - machine->fixed_ra_offset);
	if (frame_size) {
		put_saved(out, machine->ra, ra_depth);
		put_saved(out, machine->fp, ra_depth + WORD);
	} else {
		put(out, DW_CFA_restore | machine->ra, 1);
		put(out, DW_CFA_restore | machine->fp, 1);
	}
}

static bool is_full(const struct buffer *out)
{
	return out->size > (size_t)MAX_PIECE_MB << 20;
}

/*
 * Returns how much code they cover. Go has pairs: a change in the frame's size, and for
 * how much code that holds.
 */
static uint64_t put_rows(const struct machine *machine, struct buffer *out,
			 const struct go_table *table, uint64_t offset)
{
	const uint8_t *bytes = (const uint8_t *)table->bytes;
	struct cursor sizes = { .end = bytes + table->size };
	uint32_t frame_size = -1, change;
	uint64_t covered = 0;

	if (!offset || offset > table->size)
		return 0;
	sizes.at = bytes + offset;
	while ((change = take_uleb(&sizes)) && !is_full(out)) {
		uint32_t length = take_uleb(&sizes) * table->instruction_size;

		frame_size += -(change & 1) ^ change >> 1;
		put_row(machine, out, frame_size);
		put(out, DW_CFA_advance_loc4, 1);
		put(out, length, 4);
		covered += length;
	}
	return covered;
}

static void put_undefined(struct buffer *out, uint8_t reg)
{
	put(out, DW_CFA_undefined, 1);
	put_uleb(out, reg);
}

static void put_function(const struct machine *machine, struct buffer *out,
			 const struct go_table *table,
			 const struct go_function *function)
{
	bool is_first = function->flags & (GO_TOP_FRAME | GO_WRITES_SP) &&
			is_among(function->name, first_frames,
				 ARRAY_SIZE(first_frames));
	uint64_t size = function->size;
	size_t start = out->size, size_at;

	if (!machine->fixed_ra_offset &&
	    is_among(function->name, injected, ARRAY_SIZE(injected)))
		return;
	put(out, 0, 4);
	put(out, 0, 4); /* where the CIE is */
	put(out, function->address, WORD);
	size_at = out->size;
	put(out, 0, WORD);
	if (is_first)
		put_undefined(out, machine->ra);
	else if (function->flags & GO_WRITES_SP)
		put_undefined(out, machine->sp);
	else
		size = put_rows(machine, out, table, function->frame_sizes);
	memcpy(out->data + size_at, &size, sizeof(size));
	end_entry(out, start);
}

void go_describe_frames(struct image *image, const struct machine *machine,
			struct buffer *debug_frame)
{
	const Elf64_Shdr *section =
		image_section(image, GO_SECTION) ?:
			image_section(image, GO_SECTION_IN_PIE);
	const Elf64_Shdr *text = image_section(image, ".text");
	struct go_table table;
	void *data;

	if (!section || !text || image->is_32_bit)
		return;
	data = image_read(image, section->sh_offset, section->sh_size);
	if (!data)
		return;
	table = go_table_of(data, section->sh_size, text->sh_addr,
			    image->header.e_entry);
	if (table.word_size == WORD) {
		put_cie(machine, debug_frame);
		for (uint64_t i = 0;
		     i < table.nr_functions && !is_full(debug_frame); i++) {
			struct go_function function = go_function(&table, i);

			put_function(machine, debug_frame, &table, &function);
		}
	}
	if (is_full(debug_frame))
		buffer_free(debug_frame);
	free(data);
}
