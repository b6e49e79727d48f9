/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the numbers of DWARF. Once it is bad, a cursor stays at its end. */
#ifndef SCHEDFLOW_SYMBOLS_SFRAME_CURSOR_H
#define SCHEDFLOW_SYMBOLS_SFRAME_CURSOR_H

#include <dwarf.h>
#include <stdbool.h>
#include <stdint.h>

struct cursor {
	const uint8_t *at;
	const uint8_t *end;
	uint64_t bias; /* added to @at, gives its address in the program */
	bool bad;
};

static inline uint64_t cursor_fail(struct cursor *cursor)
{
	cursor->at = cursor->end;
	cursor->bad = true;
	return 0;
}

static inline uint64_t take_unsigned(struct cursor *cursor, int size)
{
	uint64_t value = 0;

	if (cursor->end - cursor->at < size)
		return cursor_fail(cursor);
	for (int i = 0; i < size; i++)
		value |= (uint64_t)*cursor->at++ << 8 * i;
	return value;
}

static inline uint64_t take_leb(struct cursor *cursor, bool is_signed)
{
	uint64_t value = 0;

	for (int shift = 0; shift < 64 && cursor->at < cursor->end;) {
		uint8_t byte = *cursor->at++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		shift += 7;
		if (byte & 0x80)
			continue;
		if (is_signed && byte & 0x40 && shift < 64)
			value |= ~0ULL << shift;
		return value;
	}
	return cursor_fail(cursor);
}

static inline uint64_t take_uleb(struct cursor *cursor)
{
	return take_leb(cursor, false);
}

/* In two's complement, so that arithmetic on it wraps as addresses do. */
static inline uint64_t take_sleb(struct cursor *cursor)
{
	return take_leb(cursor, true);
}

/* Takes a length and as many bytes. */
static inline struct cursor take_block(struct cursor *cursor)
{
	uint64_t size = take_uleb(cursor);
	struct cursor block = *cursor;

	if (size > (uint64_t)(cursor->end - cursor->at))
		cursor_fail(cursor);
	else
		cursor->at += size;
	block.end = cursor->at;
	return block;
}

/* Takes a number in the format that a DW_EH_PE_ @encoding names. */
static inline uint64_t take_encoded(struct cursor *cursor, uint8_t encoding)
{
	switch (encoding & 0x0f) {
	case DW_EH_PE_absptr:
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return take_unsigned(cursor, 8);
	case DW_EH_PE_udata4:
		return take_unsigned(cursor, 4);
	case DW_EH_PE_sdata4:
		return (int32_t)take_unsigned(cursor, 4);
	case DW_EH_PE_udata2:
		return take_unsigned(cursor, 2);
	case DW_EH_PE_sdata2:
		return (int16_t)take_unsigned(cursor, 2);
	case DW_EH_PE_uleb128:
		return take_uleb(cursor);
	case DW_EH_PE_sleb128:
		return take_sleb(cursor);
	default:
		return cursor_fail(cursor);
	}
}

static inline uint64_t take_address(struct cursor *cursor, uint8_t encoding)
{
	uint64_t here = (uintptr_t)cursor->at + cursor->bias;

	switch (encoding & 0xf0) {
	case DW_EH_PE_absptr:
		return take_encoded(cursor, encoding);
	case DW_EH_PE_pcrel:
		return here + take_encoded(cursor, encoding);
	default:
		return cursor_fail(cursor);
	}
}

#endif /* SCHEDFLOW_SYMBOLS_SFRAME_CURSOR_H */
