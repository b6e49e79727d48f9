// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "symbols/sframe/go.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/* Offsets in a function's record. Go 1.20 put a word before the flags. */
#define FUNCTION_NAME 4
#define FUNCTION_SIZES 16
#define FUNCTION_FLAGS_1_18 37
#define FUNCTION_FLAGS_1_20 41

#define FLAG_TOP_FRAME 0x1
#define FLAG_WRITES_SP 0x2

#define WORD 8

/* The last five are offsets from the start of this. */
struct header {
	uint32_t magic;
	uint16_t pad;
	uint8_t instruction_size;
	uint8_t pointer_size;
	uint64_t nr_functions;
	uint64_t nr_files;
	uint64_t text;
	uint64_t names;
	uint64_t units;
	uint64_t files;
	uint64_t values;
	uint64_t functions;
};

struct go_table {
	const struct machine *machine;
	const uint8_t *data; /* a NUL follows it */
	size_t size;
	struct header header;
	struct buffer *out;
};

struct go_function {
	uint64_t address;
	uint64_t size;
	const char *name;
	uint8_t flags;
	/* Pairs: a change in the frame's size, and for how much code it holds. */
	struct cursor frame_sizes;
};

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
	while (count--)
		if (!strcmp(name, names[count]))
			return true;
	return false;
}

static struct cursor cursor_at(const struct go_table *table, uint64_t offset)
{
	struct cursor cursor = { .at = table->data,
				 .end = table->data + table->size };

	if (offset > table->size)
		cursor_fail(&cursor);
	else
		cursor.at += offset;
	return cursor;
}

/* 0 outside the table. */
static uint64_t number_at(const struct go_table *table, uint64_t offset,
			  int size)
{
	struct cursor cursor = cursor_at(table, offset);

	return take_unsigned(&cursor, size);
}

/* The list has pairs: an offset in the text, and that of a record. */
static struct go_function function_at(const struct go_table *table,
				      uint64_t index)
{
	const struct header *header = &table->header;
	uint64_t pair = header->functions + 8 * index;
	uint64_t start = number_at(table, pair, 4);
	uint64_t record = header->functions + number_at(table, pair + 4, 4);
	uint64_t name = number_at(table, record + FUNCTION_NAME, 4);
	uint64_t sizes = number_at(table, record + FUNCTION_SIZES, 4);
	uint64_t flags = header->magic == MAGIC_1_18 ? FUNCTION_FLAGS_1_18 :
						       FUNCTION_FLAGS_1_20;

	return (struct go_function){
		.address = header->text + start,
		.size = number_at(table, pair + 8, 4) - start,
		.name = (const char *)cursor_at(table, header->names + name).at,
		.flags = number_at(table, record + flags, 1),
		.frame_sizes = cursor_at(table, sizes ? header->values + sizes :
							UINT64_MAX),
	};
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

/* Returns how much code they cover. */
static uint64_t put_rows(const struct go_table *table, struct cursor sizes)
{
	uint32_t frame_size = -1, change;
	uint64_t covered = 0;

	while ((change = take_uleb(&sizes)) && !is_full(table->out)) {
		uint32_t length =
			take_uleb(&sizes) * table->header.instruction_size;

		frame_size += -(change & 1) ^ change >> 1;
		put_row(table->machine, table->out, frame_size);
		put(table->out, DW_CFA_advance_loc4, 1);
		put(table->out, length, 4);
		covered += length;
	}
	return covered;
}

/* A function that switches stacks gets no entry, and so the frame pointer. */
static void put_function(const struct go_table *table,
			 const struct go_function *function)
{
	bool is_first = function->flags & (FLAG_TOP_FRAME | FLAG_WRITES_SP) &&
			is_among(function->name, first_frames,
				 ARRAY_SIZE(first_frames));
	struct buffer *out = table->out;
	uint64_t size = function->size;
	size_t start = out->size, size_at;

	if (!is_first &&
	    (function->flags & FLAG_WRITES_SP ||
	     (!table->machine->fixed_ra_offset &&
	      is_among(function->name, injected, ARRAY_SIZE(injected)))))
		return;
	put(out, 0, 4);
	put(out, 0, 4); /* where the CIE is */
	put(out, function->address, WORD);
	size_at = out->size;
	put(out, 0, WORD);
	if (is_first) {
		put(out, DW_CFA_undefined, 1);
		put_uleb(out, table->machine->ra);
	} else {
		size = put_rows(table, function->frame_sizes);
	}
	memcpy(out->data + size_at, &size, sizeof(size));
	end_entry(out, start);
}

/* Go's own linker starts the program in a function with this prefix. */
static bool entry_confirms_text(const struct go_table *table,
				const struct image *image)
{
	for (uint64_t i = 0; i < table->header.nr_functions; i++) {
		struct go_function function = function_at(table, i);

		if (function.address == image->header.e_entry)
			return !strncmp(function.name, "_rt0_",
					strlen("_rt0_"));
	}
	return false;
}

static bool read_header(struct go_table *table, const struct image *image)
{
	const Elf64_Shdr *text = image_section(image, ".text");
	struct header *header = &table->header;

	if (table->size < sizeof(*header))
		return false;
	memcpy(header, table->data, sizeof(*header));
	if ((header->magic != MAGIC_1_18 && header->magic != MAGIC_1_20) ||
	    header->pointer_size != WORD || image->is_32_bit ||
	    header->nr_functions > table->size / 8)
		return false;
	if (header->text || !text)
		return header->text;
	/* It can be left to a relocation. */
	header->text = text->sh_addr;
	return entry_confirms_text(table, image);
}

void go_describe_frames(struct image *image, const struct machine *machine,
			struct buffer *debug_frame)
{
	const Elf64_Shdr *section =
		image_section(image, ".gopclntab") ?:
			image_section(image, ".data.rel.ro.gopclntab");
	struct go_table table = { .machine = machine, .out = debug_frame };
	uint8_t *data;

	if (!section)
		return;
	data = image_read(image, section->sh_offset, section->sh_size);
	table.data = data;
	table.size = section->sh_size;
	if (data && read_header(&table, image)) {
		put_cie(machine, debug_frame);
		for (uint64_t i = 0;
		     i < table.header.nr_functions && !is_full(debug_frame);
		     i++) {
			struct go_function function = function_at(&table, i);

			put_function(&table, &function);
		}
	}
	if (is_full(debug_frame))
		buffer_free(debug_frame);
	free(data);
}
