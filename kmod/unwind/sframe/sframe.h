/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads SFrame tables, versions 1 to 3.
 *
 * A table has a row for each stretch of code in which the frame looks the same.
 * The row says where the caller's stack pointer (the CFA), frame pointer and
 * return address are. After "push %rbp" in a function at 0x1130, it reads
 *
 *	from 0x1131:	CFA = SP + 16, FP at CFA - 16, return address at CFA - 8
 *
 * Every byte is any user's input. So a table is checked once, whole, and from
 * then on is constant. All of this runs in task context, and may sleep.
 */
#ifndef _SCHEDFLOW_UNWIND_SFRAME_SFRAME_H
#define _SCHEDFLOW_UNWIND_SFRAME_SFRAME_H

#include "compat/base.h"

#define SF_SFRAME_MAX_SIZE SZ_64M

/* As the SFrame header numbers them. */
enum sf_abi {
	SF_ABI_ARM64 = 2,
	SF_ABI_X86_64 = 3
};

#ifdef CONFIG_X86_64
#define SF_NATIVE_ABI SF_ABI_X86_64
#else
#define SF_NATIVE_ABI SF_ABI_ARM64
#endif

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

/* Where some memory lies, seen from the next mapping of a file. */
struct sf_copy_place {
	u64 size;
	u64 distance; /* from its start to that mapping's */
	u64 next_offset; /* of that mapping in the file */
	bool next_is_code;
};

/* The text that belongs into such memory. It never reaches beyond that. */
struct sf_text_part {
	u64 skip; /* from the memory's start */
	u64 size;
	u64 offset; /* in the file */
	u64 fingerprint;
};

/* False if the file has no text for @place. It reserves nothing. */
bool sf_text_from_elf(struct sf_elf_source *source, enum sf_abi abi,
		      const struct sf_copy_place *place,
		      struct sf_text_part *text);

/* Reads only a few samples. False if one fails, or @size is too small. */
bool sf_fingerprint(struct sf_elf_source *source, u64 start, u64 size,
		    u64 *fingerprint);

/* All the memory that a table of @size bytes takes. */
size_t sf_sframe_memory(size_t size);

/* Takes NULL too. */
void sf_sframe_free(struct sf_sframe *table);

#endif /* _SCHEDFLOW_UNWIND_SFRAME_SFRAME_H */
