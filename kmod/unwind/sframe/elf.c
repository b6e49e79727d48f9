// SPDX-License-Identifier: GPL-2.0
/* Finds a file's own SFrame table, through its program headers. */
#include "unwind/sframe/table.h"

#define SEGMENT_SFRAME 0x6474e554 /* PT_GNU_SFRAME, which older headers lack */
#define MAX_PROGRAM_HEADERS 256

/* No file is this long, so a source need not fear negative offsets. */
#define MAX_FILE_OFFSET (1ULL << 62)

static bool is_program_for(const Elf64_Ehdr *file, enum sf_abi abi)
{
	return !memcmp(file->e_ident, ELFMAG, SELFMAG) &&
	       file->e_ident[EI_CLASS] == ELFCLASS64 &&
	       file->e_ident[EI_DATA] == ELFDATA2LSB &&
	       file->e_machine ==
		       (abi == SF_ABI_ARM64 ? EM_AARCH64 : EM_X86_64);
}

/* Code in segments beyond the first few is left uncovered. */
static void add_segment(struct sf_layout *layout, const Elf64_Phdr *header)
{
	if (layout->nr_segments < SF_MAX_SEGMENTS)
		layout->segments[layout->nr_segments++] = (struct sf_segment){
			.offset = header->p_offset,
			.size = header->p_filesz,
			.address = header->p_vaddr,
		};
}

static int find_table(struct sf_elf_source *source, enum sf_abi abi,
		      struct sf_layout *layout, struct sf_segment *table)
{
	Elf64_Phdr header;
	Elf64_Ehdr file;
	u32 i;

	if (!source->read(source, 0, &file, sizeof(file)))
		return -EIO;
	if (!is_program_for(&file, abi) || !file.e_phnum)
		return -ENODATA;
	if (file.e_phentsize != sizeof(header) ||
	    file.e_phnum > MAX_PROGRAM_HEADERS ||
	    file.e_phoff > MAX_FILE_OFFSET)
		return -EINVAL;

	layout->entry = file.e_entry;
	for (i = 0; i < file.e_phnum; i++) {
		if (!source->read(source, file.e_phoff + i * sizeof(header),
				  &header, sizeof(header)))
			return -EIO;
		if (header.p_type == PT_LOAD && header.p_flags & PF_X) {
			add_segment(layout, &header);
		} else if (header.p_type == SEGMENT_SFRAME) {
			table->offset = header.p_offset;
			table->size = header.p_filesz;
			layout->table_address = header.p_vaddr;
		}
	}
	if (!table->size)
		return -ENODATA;
	return table->offset > MAX_FILE_OFFSET ? -EINVAL : 0;
}

int sf_sframe_from_elf(struct sf_elf_source *source, enum sf_abi abi,
		       struct sf_sframe **table)
{
	struct sf_sframe_header header;
	struct sf_segment segment = {};
	struct sf_layout layout = {};
	size_t size;
	void *data;
	int err;

	err = find_table(source, abi, &layout, &segment);
	if (err)
		return err;
	if (segment.size < sizeof(header))
		return -EINVAL;
	if (!source->read(source, segment.offset, &header, sizeof(header)))
		return -EIO;
	/* GNU ld overstates the segment's size, so that is only a bound. */
	size = sf_sframe_length(&header, abi);
	if (!size || size > segment.size)
		return -EINVAL;

	if (!source->reserve(source, sf_sframe_memory(size)))
		return -ENOSPC;
	data = kvmalloc(size, GFP_KERNEL | __GFP_NOWARN);
	if (!data)
		return -ENOMEM;
	/* The header is checked anew, as the file can change between reads. */
	if (source->read(source, segment.offset, data, size))
		err = sf_sframe_adopt_at(data, size, abi, &layout, table);
	else
		err = -EIO;
	if (err)
		kvfree(data);
	return err;
}
