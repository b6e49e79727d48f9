/* SPDX-License-Identifier: GPL-2.0 */
/* What the SFrame reader shares with the ELF reader and the walker. */
#ifndef _SCHEDFLOW_UNWIND_SFRAME_TABLE_H
#define _SCHEDFLOW_UNWIND_SFRAME_TABLE_H

#include "unwind/sframe/sframe.h"

/* Rows can only be scanned. Code behind so many counts as badly described. */
#define SF_SFRAME_MAX_SCAN 4096
#define SF_MAX_SEGMENTS 8

/* DWARF's numbers. */
#define SF_RESULT_REGISTER 0
enum {
	SF_X86_FP = 6,
	SF_X86_SP = 7
};
enum {
	SF_ARM64_FP = 29,
	SF_ARM64_LR = 30,
	SF_ARM64_SP = 31
};

struct sf_sframe_header {
	u16 magic;
	u8 version;
	u8 flags;
	u8 abi;
	s8 fixed_fp;
	s8 fixed_ra;
	u8 aux_size;
	u32 nr_functions;
	u32 nr_rows;
	u32 rows_size;
	u32 functions_offset;
	u32 rows_offset;
} __packed;

/* How file offsets become the addresses that a table uses. */
struct sf_layout {
	u64 table_address;
	u64 entry; /* where the program starts, or 0 */
	u32 nr_segments;
	struct sf_segment {
		u64 offset;
		u64 size;
		u64 address;
	} segments[SF_MAX_SEGMENTS];
};

struct sf_sframe {
	struct sf_memo_set *memo;
	u8 *data;
	const u8 *functions;
	const u8 *rows;
	u32 function_size; /* of one descriptor */
	struct sf_sframe_header header;
	struct sf_layout layout;
};

enum sf_base {
	SF_BASE_UNCHANGED, /* the frame pointer, or the link register */
	SF_BASE_CFA,
	SF_BASE_SP,
	SF_BASE_FP,
	SF_BASE_REGISTER, /* any other */
};

/* A value is base + @offset; or with @load, the word at that address. */
struct sf_rule {
	s32 offset;
	u32 reg;
	enum sf_base base;
	bool load;
};

enum sf_row_kind {
	SF_ROW_RULES,
	SF_ROW_UNCOVERED,
	SF_ROW_OUTERMOST,
	SF_ROW_SIGNAL,
	SF_ROW_OUT_OF_REACH,
};

/* One form for every version and ABI. Only SF_ROW_RULES has rules. */
struct sf_sframe_row {
	enum sf_row_kind kind;
	struct sf_rule cfa, ra, fp;
};

/* The length of the table that begins so, or 0 if that is none for @abi. */
size_t sf_sframe_length(const struct sf_sframe_header *header, enum sf_abi abi);

/* As sf_sframe_adopt(), for a table with addresses of its own. */
int sf_sframe_adopt_at(void *data, size_t size, enum sf_abi abi,
		       const struct sf_layout *layout,
		       struct sf_sframe **table);

/* Finds the row for the code at a file offset. */
void sf_sframe_lookup(const struct sf_sframe *table, u64 offset,
		      struct sf_sframe_row *row);

static __always_inline struct sf_rule sf_saved_at(s32 offset)
{
	return (struct sf_rule){ .base = SF_BASE_CFA,
				 .offset = offset,
				 .load = true };
}

#endif /* _SCHEDFLOW_UNWIND_SFRAME_TABLE_H */
