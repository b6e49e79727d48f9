// SPDX-License-Identifier: GPL-2.0
/* Finds a file's own SFrame table, and its text, through its program headers. */
#include "unwind/sframe/table.h"

#define SEGMENT_SFRAME 0x6474e554 /* PT_GNU_SFRAME, which older headers lack */
#define MAX_PROGRAM_HEADERS 256

/* No file is this long, so a source need not fear negative offsets. */
#define MAX_FILE_OFFSET (1ULL << 62)

/* A fingerprint is made of so many samples, spread over the text. */
#define NR_SAMPLES 8
#define SAMPLE_WORDS 8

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

static int read_file_header(struct sf_elf_source *source, enum sf_abi abi,
			    Elf64_Ehdr *file)
{
	if (!source->read(source, 0, file, sizeof(*file)))
		return -EIO;
	if (!is_program_for(file, abi) || !file->e_phnum)
		return -ENODATA;
	if (file->e_phentsize != sizeof(Elf64_Phdr) ||
	    file->e_phnum > MAX_PROGRAM_HEADERS ||
	    file->e_phoff > MAX_FILE_OFFSET)
		return -EINVAL;
	return 0;
}

static bool read_segment(struct sf_elf_source *source, const Elf64_Ehdr *file,
			 u32 index, Elf64_Phdr *header)
{
	return source->read(source, file->e_phoff + index * sizeof(*header),
			    header, sizeof(*header));
}

static int find_table(struct sf_elf_source *source, enum sf_abi abi,
		      struct sf_layout *layout, struct sf_segment *table)
{
	Elf64_Phdr header;
	Elf64_Ehdr file;
	int err;
	u32 i;

	err = read_file_header(source, abi, &file);
	if (err)
		return err;
	layout->entry = file.e_entry;
	for (i = 0; i < file.e_phnum; i++) {
		if (!read_segment(source, &file, i, &header))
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

bool sf_fingerprint(struct sf_elf_source *source, u64 start, u64 size,
		    u64 *fingerprint)
{
	u64 sample[SAMPLE_WORDS], step, mix = 0;
	u32 i, word;

	if (size < sizeof(sample))
		return false;
	step = (size - sizeof(sample)) / (NR_SAMPLES - 1);
	for (i = 0; i < NR_SAMPLES; i++) {
		if (!source->read(source, start + i * step, sample,
				  sizeof(sample)))
			return false;
		for (word = 0; word < SAMPLE_WORDS; word++)
			mix = ((mix ^ mix >> 32) + sample[word]) *
			      GOLDEN_RATIO_64;
	}
	*fingerprint = mix;
	return true;
}

/*
 * Gives the address that the linker meant for the next mapping. One page of the
 * file can end a segment and start another, and a mapping rather starts one.
 */
static bool find_next_mapping(struct sf_elf_source *source,
			      const Elf64_Ehdr *file,
			      const struct sf_copy_place *place, u64 *address)
{
	bool behind_text = false, found = false;
	u64 offset = place->next_offset;
	Elf64_Phdr header;
	u32 i;

	for (i = 0; i < file->e_phnum; i++) {
		u64 first_page;

		if (!read_segment(source, file, i, &header))
			return false;
		if (header.p_type != PT_LOAD)
			continue;
		behind_text |= header.p_flags & PF_X;
		first_page = round_down(header.p_offset, PAGE_SIZE);
		if (!behind_text || offset < first_page ||
		    offset >= header.p_offset + header.p_filesz ||
		    !!(header.p_flags & PF_X) != place->next_is_code)
			continue;
		*address = offset - header.p_offset + header.p_vaddr;
		found = true;
		if (offset == first_page)
			break;
	}
	return found;
}

bool sf_text_from_elf(struct sf_elf_source *source, enum sf_abi abi,
		      const struct sf_copy_place *place,
		      struct sf_text_part *text)
{
	u64 start, first, end;
	Elf64_Phdr header;
	Elf64_Ehdr file;
	u32 i;

	if (read_file_header(source, abi, &file) ||
	    !find_next_mapping(source, &file, place, &start) ||
	    start < place->distance)
		return false;
	start -= place->distance;
	for (i = 0; i < file.e_phnum; i++) {
		if (!read_segment(source, &file, i, &header))
			return false;
		first = max_t(u64, start, header.p_vaddr);
		end = min_t(u64, start + place->size,
			    header.p_vaddr + header.p_filesz);
		if (header.p_type != PT_LOAD || !(header.p_flags & PF_X) ||
		    header.p_offset > MAX_FILE_OFFSET || first >= end)
			continue;
		text->skip = first - start;
		text->size = end - first;
		text->offset = first - header.p_vaddr + header.p_offset;
		return sf_fingerprint(source, text->offset, text->size,
				      &text->fingerprint);
	}
	return false;
}
