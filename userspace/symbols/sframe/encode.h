/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a table in SFrame version 3. */
#ifndef SCHEDFLOW_SYMBOLS_SFRAME_ENCODE_H
#define SCHEDFLOW_SYMBOLS_SFRAME_ENCODE_H

#include "symbols/sframe/rules.h"
#include "util/memory.h"

#define SFRAME_MAGIC 0xdee2
#define PLT_STUB_SIZE 16

/* Rows can only be searched one by one, so a long function gets several FDEs. */
#define MAX_FDE_ROWS 32

enum fde_kind {
	FDE_DEFAULT,
	FDE_FLEXIBLE,
	FDE_SIGNAL,
	FDE_PLT
};

struct encoded_row {
	uint32_t start;
	uint8_t size;
	uint8_t bytes[1 + 6 * sizeof(int32_t)]; /* the info byte and the words */
};

/* Starts zeroed, but for @machine. */
struct encoder {
	const struct machine *machine;
	struct buffer index;
	struct buffer row_area;
	uint32_t nr_fdes;
	uint32_t nr_rows;

	/* The FDE that is still open, if it has rows. */
	enum fde_kind kind;
	uint64_t start;
	uint64_t end;
	int nr_open_rows;
	struct encoded_row open_rows[MAX_FDE_ROWS];
};

/*
 * Ranges are file offsets, and come in rising order. @rules have to be ones that
 * SFrame can hold; an undefined return address marks the outermost frame.
 */
void encode_range(struct encoder *encoder, uint64_t start, uint64_t end,
		  const struct rules *rules, bool is_signal_frame);
void encode_end_of_function(struct encoder *encoder);

/* Appends the table to @table, and frees all else. */
void encode_finish(struct encoder *encoder, struct buffer *table);

#endif /* SCHEDFLOW_SYMBOLS_SFRAME_ENCODE_H */
