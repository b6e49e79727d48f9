/* SPDX-License-Identifier: GPL-2.0 */
/*
 * SFrame tables, versions 1 to 3. Every byte is any user's input. All of this
 * runs in task context, and may sleep.
 */
#ifndef _SCHEDFLOW_UNWIND_SFRAME_H
#define _SCHEDFLOW_UNWIND_SFRAME_H

#include "compat/base.h"

#define SF_SFRAME_MAX_SIZE SZ_64M

/* As the SFrame header numbers them. */
enum sf_abi {
	SF_ABI_ARM64 = 2,
	SF_ABI_X86_64 = 3
};

/* Valid, and safe to share between any number of walks without a lock. */
struct sf_sframe;

/*
 * Validates a table whose addresses are file offsets, and which counts as lying
 * at offset 0. On success it owns @data, which came from kvmalloc(). Returns 0,
 * -EINVAL or -ENOMEM.
 */
int sf_sframe_adopt(void *data, size_t size, enum sf_abi abi,
		    struct sf_sframe **table);

/* How sf_sframe_from_elf() reaches the file, and pays for the table. */
struct sf_elf_source {
	/* Reads exactly @size bytes. */
	bool (*read)(struct sf_elf_source *source, u64 offset, void *buf,
		     size_t size);
	/*
	 * Called once, before the table is allocated, with all the memory that it
	 * will take. The caller undoes it after a failure.
	 */
	bool (*reserve)(struct sf_elf_source *source, size_t size);
};

/*
 * Finds, reads and validates an ELF file's own table. Returns 0, -ENODATA if it
 * has none, -EINVAL for a bad one, -EIO, -ENOSPC if refused, or -ENOMEM.
 */
int sf_sframe_from_elf(struct sf_elf_source *source, enum sf_abi abi,
		       struct sf_sframe **table);

/* All the memory that a table of @size bytes takes. */
size_t sf_sframe_memory(size_t size);

/* Takes NULL too. */
void sf_sframe_free(struct sf_sframe *table);

#endif /* _SCHEDFLOW_UNWIND_SFRAME_H */
