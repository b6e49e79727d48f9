/* SPDX-License-Identifier: GPL-2.0 */
/* Go's runtime needs its functions' names, so even a stripped program has them. */
#ifndef SCHEDFLOW_SYMBOLS_NAMES_GO_H
#define SCHEDFLOW_SYMBOLS_NAMES_GO_H

#include <gelf.h>
#include <linux/types.h>

/* Zero is one without functions. */
struct go_table {
	const char *bytes;
	size_t size;
	__u64 nr_functions;
	__u64 text; /* the address that entries count from */
	__u64 names; /* an offset in bytes */
	__u64 functions; /* likewise */
};

/* Reads the .gopclntab of Go 1.18 and later. */
struct go_table go_table_of(Elf *elf);

/* Returns the name of the function at @address, or NULL. */
const char *go_function_at(const struct go_table *table, __u64 address);

#endif /* SCHEDFLOW_SYMBOLS_NAMES_GO_H */
