/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An ELF file that any user may have written, and may be changing. Pieces of it
 * are copied, each under a limit. A mapping would raise SIGBUS once the file is
 * cut, and elf_begin() allocates for as many sections as the file claims.
 */
#ifndef SCHEDFLOW_SYMBOLS_SFRAME_IMAGE_H
#define SCHEDFLOW_SYMBOLS_SFRAME_IMAGE_H

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

#define VDSO_NAME "[vdso]"
#define MAX_PIECE_MB 64

struct image {
	int fd;
	struct stat status;
	unsigned long checksum; /* of all that was read so far */
	bool is_32_bit; /* its headers are widened */
	Elf64_Ehdr header;
	Elf64_Phdr *segments;
	Elf64_Shdr *sections;
	size_t nr_sections;
	char *section_names;
	size_t section_names_size;
	Elf64_Dyn *dynamic;
	size_t nr_dynamic;
};

/* Opens @path to read, but no device or FIFO, where that can have effects. */
int open_regular(const char *path);

/* Returns a descriptor of a copy of this process's vDSO. */
int open_vdso(void);

/* Borrows @fd. Fails with ENODATA for all but x86 and arm64 code. */
int image_open(struct image *image, int fd);
void image_close(struct image *image);

/* Reads only the header. EM_NONE for a file that image_open() refuses by it. */
Elf64_Half peek_machine(int fd);

/* Returns an allocated copy with a NUL behind it, or NULL. */
void *image_read(struct image *image, Elf64_Off offset, size_t size);
bool image_has_changed(const struct image *image);

/* Each returns the first that matches, or NULL. */
const Elf64_Phdr *image_segment(const struct image *image, Elf64_Word type);
const Elf64_Phdr *image_segment_at(const struct image *image,
				   Elf64_Addr address);
const Elf64_Shdr *image_section(const struct image *image, const char *name);

bool image_has_dynamic(const struct image *image, Elf64_Sxword tag);

/* The allocated text of entry @index of the dynamic section, or NULL. */
char *image_dynamic_text(struct image *image, size_t index);

/* Likewise, of the first entry with @tag. */
char *image_find_dynamic_text(struct image *image, Elf64_Sxword tag);

static inline Elf64_Off segment_offset(const Elf64_Phdr *segment,
				       Elf64_Addr address)
{
	return segment->p_offset + (address - segment->p_vaddr);
}

/* How much of @segment the file holds from @address on. */
static inline size_t segment_rest(const Elf64_Phdr *segment, Elf64_Addr address)
{
	return segment->p_filesz - (address - segment->p_vaddr);
}

#endif /* SCHEDFLOW_SYMBOLS_SFRAME_IMAGE_H */
