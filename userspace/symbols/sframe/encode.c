// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "symbols/sframe/encode.h"

#define SFRAME_VERSION 3
#define SFRAME_SORTED 0x1

#define FDE_INFO_MASK 0x10
#define FDE_INFO_SIGNAL 0x80
#define FDE_TYPE_FLEXIBLE 1

#define ROW_CFA_ON_SP 0x01
#define ROW_COUNT_SHIFT 1
#define ROW_WIDTH_SHIFT 5
#define ROW_RA_SIGNED 0x80

#define CONTROL_REGISTER 0x1
#define CONTROL_LOAD 0x2
#define CONTROL_REGISTER_SHIFT 3

struct words {
	int32_t values[6];
	int count;
	int width_log2;
};

static uint8_t *put(uint8_t *to, uint64_t value, int size)
{
	for (int i = 0; i < size; i++)
		*to++ = value >> 8 * i;
	return to;
}

static void append(struct buffer *buffer, uint64_t value, int size)
{
	put(buffer_extend(buffer, size), value, size);
}

static void add_offset(struct words *words, int32_t offset)
{
	words->values[words->count++] = offset;
	if (offset < INT16_MIN || offset > INT16_MAX)
		words->width_log2 = 2;
	else if ((offset < INT8_MIN || offset > INT8_MAX) && !words->width_log2)
		words->width_log2 = 1;
}

/* A control word is unsigned, and with 32 registers it fits any width. */
static void add_flexible_rule(const struct machine *machine,
			      struct words *words, struct rule rule)
{
	if (machine->table_numbers)
		rule.reg = machine->table_numbers[rule.reg];
	words->values[words->count++] =
		rule.reg << CONTROL_REGISTER_SHIFT |
		(rule.kind == RULE_REGISTER ? CONTROL_REGISTER : 0) |
		(rule.load ? CONTROL_LOAD : 0);
	add_offset(words, rule.offset);
}

static bool is_saved(struct rule rule)
{
	return rule.kind == RULE_CFA && rule.load;
}

static bool ra_is_implied(const struct machine *machine, struct rule ra)
{
	if (!machine->fixed_ra_offset)
		return ra.kind == RULE_SAME;
	return is_saved(ra) && ra.offset == machine->fixed_ra_offset;
}

static bool fits_default(const struct machine *machine,
			 const struct rules *rules)
{
	bool has_fp = rules->fp.kind != RULE_SAME;

	if (rules->ra.kind == RULE_UNDEFINED)
		return true;
	if (rules->cfa.load ||
	    (rules->cfa.reg != machine->sp && rules->cfa.reg != machine->fp) ||
	    (has_fp && !is_saved(rules->fp)))
		return false;
	if (machine->fixed_ra_offset)
		return ra_is_implied(machine, rules->ra);
	return is_saved(rules->ra) || (rules->ra.kind == RULE_SAME && !has_fp);
}

static struct words row_words(const struct machine *machine,
			      const struct rules *rules, bool flexible)
{
	bool has_ra = !ra_is_implied(machine, rules->ra);
	bool has_fp = rules->fp.kind != RULE_SAME;
	struct words words = {};

	if (rules->ra.kind == RULE_UNDEFINED)
		return words;
	if (!flexible) {
		add_offset(&words, rules->cfa.offset);
		if (has_ra)
			add_offset(&words, rules->ra.offset);
		if (has_fp)
			add_offset(&words, rules->fp.offset);
		return words;
	}
	add_flexible_rule(machine, &words, rules->cfa);
	if (has_ra)
		add_flexible_rule(machine, &words, rules->ra);
	else if (has_fp)
		words.count++; /* a lone 0 holds its place */
	if (has_fp)
		add_flexible_rule(machine, &words, rules->fp);
	return words;
}

static bool is_flexible(enum fde_kind kind)
{
	return kind == FDE_FLEXIBLE || kind == FDE_SIGNAL;
}

static void add_row(struct encoder *encoder, uint32_t start,
		    const struct rules *rules)
{
	struct encoded_row *row = &encoder->open_rows[encoder->nr_open_rows];
	bool flexible = is_flexible(encoder->kind);
	struct words words = row_words(encoder->machine, rules, flexible);
	bool on_sp = !flexible && rules->cfa.reg == encoder->machine->sp;
	uint8_t *to = row->bytes;

	*to++ = (on_sp ? ROW_CFA_ON_SP : 0) | words.count << ROW_COUNT_SHIFT |
		words.width_log2 << ROW_WIDTH_SHIFT |
		(rules->ra_is_signed ? ROW_RA_SIGNED : 0);
	for (int i = 0; i < words.count; i++)
		to = put(to, words.values[i], 1 << words.width_log2);
	row->start = start;
	row->size = to - row->bytes;

	/* Many rows of .eh_frame differ only in registers that SFrame lacks. */
	if (!encoder->nr_open_rows || row->size != row[-1].size ||
	    memcmp(row->bytes, row[-1].bytes, row->size) != 0)
		encoder->nr_open_rows++;
}

void encode_end_of_function(struct encoder *encoder)
{
	uint8_t bytes[5 + sizeof(encoder->open_rows)], *to;
	bool is_plt = encoder->kind == FDE_PLT;
	int count = encoder->nr_open_rows;
	uint32_t last_start;
	int width_log2;

	if (!count)
		return;
	last_start = encoder->open_rows[count - 1].start;
	width_log2 = (last_start > UINT8_MAX) + (last_start > UINT16_MAX);

	to = put(bytes, encoder->start, 8);
	to = put(to, encoder->end - encoder->start, 4);
	to = put(to, encoder->row_area.size, 4);
	buffer_append(&encoder->index, bytes, to - bytes);

	to = put(bytes, count, 2);
	*to++ = width_log2 | (is_plt ? FDE_INFO_MASK : 0) |
		(encoder->kind == FDE_SIGNAL ? FDE_INFO_SIGNAL : 0);
	*to++ = is_flexible(encoder->kind) ? FDE_TYPE_FLEXIBLE : 0;
	*to++ = is_plt ? PLT_STUB_SIZE : 0;
	for (int i = 0; i < count; i++) {
		const struct encoded_row *row = &encoder->open_rows[i];

		to = put(to, row->start, 1 << width_log2);
		to = mempcpy(to, row->bytes, row->size);
	}
	buffer_append(&encoder->row_area, bytes, to - bytes);

	encoder->nr_fdes++;
	encoder->nr_rows += count;
	encoder->nr_open_rows = 0;
}

static void add_plt_rows(struct encoder *encoder, const struct rules *plt)
{
	const struct machine *machine = encoder->machine;
	struct rules rules = *plt;

	rules.cfa = register_rule(machine, machine->sp,
				  -machine->fixed_ra_offset, false);
	add_row(encoder, 0, &rules);
	rules.cfa.offset *= 2;
	if ((uint64_t)plt->cfa.offset < encoder->end - encoder->start)
		add_row(encoder, plt->cfa.offset, &rules);
}

void encode_range(struct encoder *encoder, uint64_t start, uint64_t end,
		  const struct rules *rules, bool is_signal_frame)
{
	enum fde_kind kind = FDE_FLEXIBLE;

	if (is_signal_frame)
		kind = FDE_SIGNAL;
	else if (rules->cfa.kind == RULE_PLT)
		kind = FDE_PLT;
	else if (fits_default(encoder->machine, rules))
		kind = FDE_DEFAULT;

	if (kind != encoder->kind || kind == FDE_PLT || start != encoder->end ||
	    encoder->nr_open_rows == MAX_FDE_ROWS)
		encode_end_of_function(encoder);
	if (!encoder->nr_open_rows) {
		encoder->kind = kind;
		encoder->start = start;
	}
	encoder->end = end;
	if (kind == FDE_PLT)
		add_plt_rows(encoder, rules);
	else
		add_row(encoder, start - encoder->start, rules);
}

void encode_finish(struct encoder *encoder, struct buffer *table)
{
	encode_end_of_function(encoder);
	append(table, SFRAME_MAGIC, 2);
	append(table, SFRAME_VERSION, 1);
	append(table, SFRAME_SORTED, 1);
	append(table, encoder->machine->sframe_abi, 1);
	append(table, 0, 1); /* FP has no fixed offset */
	append(table, (uint8_t)encoder->machine->fixed_ra_offset, 1);
	append(table, 0, 1); /* no auxiliary header */
	append(table, encoder->nr_fdes, 4);
	append(table, encoder->nr_rows, 4);
	append(table, encoder->row_area.size, 4);
	append(table, 0, 4); /* the index comes first */
	append(table, encoder->index.size, 4);
	buffer_append(table, encoder->index.data, encoder->index.size);
	buffer_append(table, encoder->row_area.data, encoder->row_area.size);
	buffer_free(&encoder->index);
	buffer_free(&encoder->row_area);
}
