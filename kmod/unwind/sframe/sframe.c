// SPDX-License-Identifier: GPL-2.0
/*
 * Validates and searches SFrame tables. Both use the same decoders, which check
 * every bound. Tables are little-endian, as is the machine, and unaligned.
 */
#include "unwind/sframe/format.h"
#include "unwind/sframe/memo.h"

/* How many empty functions in a row may hide the one before them. */
#define MAX_EMPTY_FUNCTIONS 64

struct function {
	u32 size;
	u32 next_row; /* as an offset in the row area */
	u32 nr_rows;
	u8 start_width;
	u8 repeat_size; /* or 0 */
	bool is_flexible;
	bool is_signal;
};

/* A row whose words are not yet decoded. */
struct raw_row {
	const u8 *words;
	u32 start;
	u8 nr_words;
	u8 width;
	bool cfa_from_sp;
};

static u32 read_unsigned(const u8 *at, u8 width)
{
	if (width == 1)
		return at[0];
	if (width == 2)
		return at[0] | at[1] << 8;
	return at[0] | at[1] << 8 | at[2] << 16 | (u32)at[3] << 24;
}

static const void *descriptor(const struct sf_sframe *table, u32 index)
{
	return table->functions + (size_t)index * table->function_size;
}

/* Relative to the table. */
static s64 function_start(const struct sf_sframe *table, u32 index)
{
	const struct descriptor_v2 *v2 = descriptor(table, index);
	const struct descriptor_v3 *v3 = descriptor(table, index);
	u64 start = table->header.version == 3 ? v3->start : v2->start;

	if (table->header.flags & HEADER_PC_RELATIVE)
		start += (const u8 *)v2 - table->data;
	return start;
}

static bool rows_hold(const struct sf_sframe *table, u64 offset, u64 size)
{
	return offset + size <= table->header.rows_size;
}

static bool read_function(const struct sf_sframe *table, u32 index,
			  struct function *function)
{
	u8 info, repeat_size, type = 0;

	if (table->header.version == 3) {
		const struct descriptor_v3 *v3 = descriptor(table, index);
		const struct attributes_v3 *attributes;

		if (!rows_hold(table, v3->attributes, sizeof(*attributes)))
			return false;
		attributes = (const void *)(table->rows + v3->attributes);
		function->size = v3->size;
		function->next_row = v3->attributes + sizeof(*attributes);
		function->nr_rows = attributes->nr_rows;
		info = attributes->info;
		type = attributes->type & FUNCTION_TYPE;
		repeat_size = attributes->repeat_size;
	} else {
		const struct descriptor_v2 *v2 = descriptor(table, index);

		function->size = v2->size;
		function->next_row = v2->rows;
		function->nr_rows = v2->nr_rows;
		info = v2->info & ~FUNCTION_SIGNAL;
		repeat_size = table->header.version == 1 ? V1_REPEAT_SIZE :
							   v2->repeat_size;
	}
	if ((info & FUNCTION_START_WIDTH) > 2 || type > TYPE_FLEXIBLE)
		return false;
	function->start_width = 1 << (info & FUNCTION_START_WIDTH);
	function->repeat_size = info & FUNCTION_REPEATS ? repeat_size : 0;
	function->is_flexible = type == TYPE_FLEXIBLE;
	function->is_signal = info & FUNCTION_SIGNAL;
	return repeat_size || !(info & FUNCTION_REPEATS);
}

static __always_inline bool read_next_row(const struct sf_sframe *table,
					  struct function *function,
					  struct raw_row *raw)
{
	u32 size = function->start_width + 1;
	const u8 *at;
	u8 info;

	if (!rows_hold(table, function->next_row, size))
		return false;
	at = table->rows + function->next_row;
	info = at[function->start_width];
	raw->start = read_unsigned(at, function->start_width);
	raw->words = at + size;
	raw->cfa_from_sp = info & ROW_CFA_FROM_SP;
	raw->nr_words = info >> 1 & 0xf;
	raw->width = 1 << (info >> 5 & 0x3);
	size += raw->nr_words * raw->width;
	if (raw->width > 4 || !rows_hold(table, function->next_row, size))
		return false;
	function->next_row += size;
	return true;
}

static u32 take_unsigned(struct raw_row *raw)
{
	raw->nr_words--;
	raw->words += raw->width;
	return read_unsigned(raw->words - raw->width, raw->width);
}

static s32 take_signed(struct raw_row *raw)
{
	u32 sign = 1U << (8 * raw->width - 1);

	return (take_unsigned(raw) ^ sign) - sign;
}

static enum sf_base base_of_register(enum sf_abi abi, u32 reg)
{
	if (reg == (abi == SF_ABI_ARM64 ? SF_ARM64_SP : SF_X86_SP))
		return SF_BASE_SP;
	if (reg == (abi == SF_ABI_ARM64 ? SF_ARM64_FP : SF_X86_FP))
		return SF_BASE_FP;
	return SF_BASE_REGISTER;
}

/* Leaves @rule alone where the row asks for the default. */
static bool take_flexible_rule(enum sf_abi abi, struct raw_row *raw,
			       struct sf_rule *rule)
{
	u32 control = raw->nr_words ? take_unsigned(raw) : 0;

	if (!control)
		return true;
	if (!raw->nr_words || control & CONTROL_RESERVED)
		return false;
	rule->reg = control >> CONTROL_REGISTER_SHIFT;
	rule->base = control & CONTROL_REGISTER ?
			     base_of_register(abi, rule->reg) :
			     SF_BASE_CFA;
	rule->load = control & CONTROL_LOAD;
	rule->offset = take_signed(raw);
	return true;
}

/* Uses up @raw's words. */
static bool decode_row(const struct sf_sframe *table,
		       const struct function *function, struct raw_row *raw,
		       struct sf_sframe_row *row)
{
	const struct sf_sframe_header *header = &table->header;

	if (!raw->nr_words) {
		*row = (struct sf_sframe_row){ .kind = SF_ROW_OUTERMOST };
		return header->version > 1;
	}
	*row = (struct sf_sframe_row){ .kind = SF_ROW_RULES };
	if (header->fixed_ra)
		row->ra = sf_saved_at(header->fixed_ra);
	if (header->fixed_fp)
		row->fp = sf_saved_at(header->fixed_fp);

	if (function->is_flexible)
		return take_flexible_rule(header->abi, raw, &row->cfa) &&
		       take_flexible_rule(header->abi, raw, &row->ra) &&
		       take_flexible_rule(header->abi, raw, &row->fp) &&
		       row->cfa.base != SF_BASE_UNCHANGED &&
		       row->cfa.base != SF_BASE_CFA && !raw->nr_words;

	row->cfa.base = raw->cfa_from_sp ? SF_BASE_SP : SF_BASE_FP;
	row->cfa.offset = take_signed(raw);
	if (raw->nr_words && !header->fixed_ra)
		row->ra = sf_saved_at(take_signed(raw));
	if (raw->nr_words)
		row->fp = sf_saved_at(take_signed(raw));
	return !raw->nr_words;
}

static bool rows_are_valid(const struct sf_sframe *table,
			   struct function *function)
{
	/* Assemblers do write a row at the very end of a function. */
	u32 last = function->repeat_size ? function->repeat_size - 1U :
					   function->size;
	u32 previous = 0, i;
	struct raw_row raw;
	struct sf_sframe_row row;

	for (i = 0; i < function->nr_rows; i++) {
		if (!read_next_row(table, function, &raw) ||
		    raw.start < previous || raw.start > last ||
		    !decode_row(table, function, &raw, &row))
			return false;
		previous = raw.start;
		if (i % SZ_1K == SZ_1K - 1)
			sf_give_way();
	}
	return true;
}

/* Functions may share rows, up to a total of one row for each byte. */
static bool functions_are_valid(const struct sf_sframe *table, size_t rows_left)
{
	struct function function;
	u32 i;

	for (i = 0; i < table->header.nr_functions; i++) {
		if (i &&
		    function_start(table, i) < function_start(table, i - 1))
			return false;
		if (!read_function(table, i, &function) ||
		    function.nr_rows > rows_left ||
		    !rows_are_valid(table, &function))
			return false;
		rows_left -= function.nr_rows;
		sf_give_way();
	}
	return true;
}

static u32 descriptor_size(u8 version)
{
	if (version == 1)
		return offsetof(struct descriptor_v2, repeat_size);
	return version == 2 ? sizeof(struct descriptor_v2) :
			      sizeof(struct descriptor_v3);
}

size_t sf_sframe_length(const struct sf_sframe_header *header, enum sf_abi abi)
{
	u8 known_flags = HEADER_SORTED | HEADER_KEEPS_FP |
			 (header->version > 1 ? HEADER_PC_RELATIVE : 0);
	u64 functions_end =
		header->functions_offset +
		(u64)header->nr_functions * descriptor_size(header->version);
	u64 rows_end = (u64)header->rows_offset + header->rows_size;
	u64 length = sizeof(*header) + header->aux_size + rows_end;

	if (header->magic != SFRAME_MAGIC || header->version < 1 ||
	    header->version > 3 || header->flags & ~known_flags ||
	    header->abi != abi)
		return 0;
	/* x86 has no link register to fall back on. */
	if (abi == SF_ABI_X86_64 && !header->fixed_ra)
		return 0;
	if (functions_end > rows_end || length > SF_SFRAME_MAX_SIZE)
		return 0;
	return length;
}

size_t sf_sframe_memory(size_t size)
{
	return size + sizeof(struct sf_sframe) +
	       SF_MEMO_SETS * sizeof(struct sf_memo_set);
}

int sf_sframe_adopt_at(void *data, size_t size, enum sf_abi abi,
		       const struct sf_layout *layout, struct sf_sframe **table)
{
	const struct sf_sframe_header *header = data;
	struct sf_sframe *new;
	const u8 *body;
	size_t length;

	if (size < sizeof(*header) || size > SF_SFRAME_MAX_SIZE)
		return -EINVAL;
	length = sf_sframe_length(header, abi);
	if (!length || length > size)
		return -EINVAL;

	new = kzalloc(sizeof(*new), GFP_KERNEL);
	if (!new)
		return -ENOMEM;
	body = (const u8 *)data + sizeof(*header) + header->aux_size;
	new->data = data;
	new->functions = body + header->functions_offset;
	new->rows = body + header->rows_offset;
	new->function_size = descriptor_size(header->version);
	new->header = *header;
	new->layout = *layout;
	if (!functions_are_valid(new, length)) {
		kfree(new);
		return -EINVAL;
	}
	new->memo = kvcalloc(SF_MEMO_SETS, sizeof(*new->memo), GFP_KERNEL);
	if (!new->memo) {
		kfree(new);
		return -ENOMEM;
	}
	*table = new;
	return 0;
}

int sf_sframe_adopt(void *data, size_t size, enum sf_abi abi,
		    struct sf_sframe **table)
{
	static const struct sf_layout file_offsets = {
		.nr_segments = 1,
		.segments[0].size = U64_MAX,
	};

	return sf_sframe_adopt_at(data, size, abi, &file_offsets, table);
}

void sf_sframe_free(struct sf_sframe *table)
{
	if (!table)
		return;
	kvfree(table->memo);
	kvfree(table->data);
	kfree(table);
}

/* Gives the place of a file offset as function_start() would. */
static bool translate(const struct sf_layout *layout, u64 offset, s64 *place)
{
	u32 i;

	for (i = 0; i < layout->nr_segments; i++) {
		const struct sf_segment *segment = &layout->segments[i];

		if (offset - segment->offset < segment->size) {
			*place = offset - segment->offset + segment->address -
				 layout->table_address;
			return true;
		}
	}
	return false;
}

/* @within is how far into the function @place lies. */
static bool find_function(const struct sf_sframe *table, s64 place,
			  struct function *function, u64 *within)
{
	u32 low = 0, high = table->header.nr_functions, nr_empty = 0;

	while (low < high) {
		u32 middle = (low + high) / 2;

		if (function_start(table, middle) <= place)
			low = middle + 1;
		else
			high = middle;
	}
	do {
		if (!low || !read_function(table, --low, function))
			return false;
	} while (!function->size && nr_empty++ < MAX_EMPTY_FUNCTIONS);
	*within = (u64)place - function_start(table, low);
	return *within < function->size;
}

/* Before version 3, assemblers describe _start as if it had a caller. */
static bool is_entry(const struct sf_sframe *table, u64 start)
{
	return table->header.version < 3 && table->layout.entry &&
	       table->layout.entry == table->layout.table_address + start;
}

static void search(const struct sf_sframe *table, u64 offset,
		   struct sf_sframe_row *row)
{
	struct raw_row raw, found = {};
	struct function function;
	u64 within;
	s64 place;
	u32 i;

	*row = (struct sf_sframe_row){ .kind = SF_ROW_UNCOVERED };
	if (!translate(&table->layout, offset, &place) ||
	    !find_function(table, place, &function, &within))
		return;
	if (function.is_signal) {
		row->kind = SF_ROW_SIGNAL;
		return;
	}
	if (is_entry(table, place - within) ||
	    (!function.nr_rows && table->header.version == 3 &&
	     !function.is_flexible)) {
		row->kind = SF_ROW_OUTERMOST;
		return;
	}
	if (function.repeat_size)
		within %= function.repeat_size;
	for (i = 0; i < function.nr_rows; i++) {
		if (!read_next_row(table, &function, &raw) ||
		    raw.start > within)
			break;
		if (i == SF_SFRAME_MAX_SCAN) {
			row->kind = SF_ROW_OUT_OF_REACH;
			return;
		}
		found = raw;
	}
	if (found.words)
		decode_row(table, &function, &found, row);
}

void sf_sframe_lookup(const struct sf_sframe *table, u64 offset,
		      struct sf_sframe_row *row)
{
	union sf_memo memo;

	if (sf_sframe_recall(table, offset, &memo)) {
		*row = sf_memo_row(memo);
		return;
	}
	search(table, offset, row);
	sf_sframe_remember(table, offset, row);
	/* A walk can make hundreds of the longest scans. */
	sf_give_way();
}
