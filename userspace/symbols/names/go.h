/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads the .gopclntab of Go 1.18 and later. Go's runtime needs its functions' names
 * and frame sizes, so even a stripped program has them.
 */
#ifndef SCHEDFLOW_SYMBOLS_NAMES_GO_H
#define SCHEDFLOW_SYMBOLS_NAMES_GO_H

#include <linux/types.h>
#include <stddef.h>

#define GO_SECTION ".gopclntab"
#define GO_SECTION_IN_PIE ".data.rel.ro.gopclntab"

/* In go_function.flags. */
#define GO_TOP_FRAME 0x1
#define GO_WRITES_SP 0x2

/* Zero is one without functions. */
struct go_table {
	const char *bytes;
	size_t size;
	__u64 nr_functions;
	__u64 text; /* the address that entries count from */
	__u64 names, values, functions; /* offsets in @bytes */
	__u8 word_size, instruction_size;
	__u8 flags_in_function;
};

struct go_function {
	__u64 address;
	__u64 size;
	const char *name; /* NULL if the table is damaged */
	__u64 frame_sizes; /* their offset in the table, or 0 */
	__u8 flags;
};

/* @bytes have to stay. The last two are the addresses of .text and the entry point. */
struct go_table go_table_of(const void *bytes, size_t size, __u64 text,
			    __u64 entry);

struct go_function go_function(const struct go_table *table, __u64 index);

/* Returns the name of the function at @address, or NULL. */
const char *go_function_at(const struct go_table *table, __u64 address);

#endif /* SCHEDFLOW_SYMBOLS_NAMES_GO_H */
