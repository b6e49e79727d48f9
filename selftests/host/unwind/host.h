/* SPDX-License-Identifier: GPL-2.0 */
/* What the host programs put around the reader and the walker. */
#ifndef _SCHEDFLOW_HOST_UNWIND_H
#define _SCHEDFLOW_HOST_UNWIND_H

#include "../engine/host.h"
#include "unwind/capture/walk.h"
#include "unwind/sframe/memo.h"

struct bytes {
	const u8 *data;
	size_t size;
};

/* load.c */
extern size_t reserve_limit;

struct bytes read_file(const char *path); /* the caller frees the data */
bool copy_part(struct bytes from, u64 offset, void *to, size_t size);
int load_table(struct bytes file, enum sf_abi abi, struct sf_sframe **table);
int load_elf(struct bytes file, enum sf_abi abi, struct sf_sframe **table);
const char *end_name(enum sf_stack_end end);

/* machine.c: a made-up process for the walker. */
#define MAX_MAPPINGS 32

struct machine {
	u32 nr_codes, nr_areas;
	struct sf_code codes[MAX_MAPPINGS];
	/* The contents of stacks and of code. */
	struct area {
		u64 start;
		struct bytes bytes;
	} areas[MAX_MAPPINGS];
	const struct area *stack;
	u32 nr_code_searches;
	struct sf_walk walk;
};

extern struct machine machine;

#endif /* _SCHEDFLOW_HOST_UNWIND_H */
