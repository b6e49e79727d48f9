// SPDX-License-Identifier: GPL-2.0
#include <elfutils/libdw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "symbols/sframe/eh_frame.h"

#define MAX_CIES 65536
#define MAX_FUNCTIONS (1 << 21)

/* A version, three encodings, and the address of .eh_frame. */
#define INDEX_HEAD_SIZE 12

/* Before a function, for its alignment. */
#define MAX_PADDING 63
/* On x86, crtbegin.o's helpers have no CFI. They take about 200 bytes. */
#define START_FILES_SIZE 256

/* One section's part of the data. */
struct listing {
	const struct image *image;
	const struct machine *machine;
	bool is_eh_frame;
	size_t start;
	size_t nr_known; /* functions from the sections before it */
};

static bool address_from_index(struct image *image, uint64_t *address)
{
	const Elf64_Phdr *segment = image_segment(image, PT_GNU_EH_FRAME);
	struct cursor cursor;
	uint8_t *head;
	size_t size;

	if (!segment || segment->p_filesz < 4)
		return false;
	size = MIN(segment->p_filesz, INDEX_HEAD_SIZE);
	head = image_read(image, segment->p_offset, size);
	if (!head)
		return false;
	cursor = (struct cursor){ head + 4, head + size,
				  segment->p_vaddr - (uintptr_t)head,
				  head[0] != 1 };
	*address = take_address(&cursor, head[1]);
	free(head);
	return !cursor.bad;
}

int eh_frame_read(struct eh_frame *frame, struct image *image)
{
	const Elf64_Shdr *section = image_section(image, ".eh_frame");
	const Elf64_Phdr *segment = NULL;

	*frame = (struct eh_frame){ .address = section ? section->sh_addr : 0 };
	if (section || address_from_index(image, &frame->address))
		segment = image_segment_at(image, frame->address);
	if (!segment)
		return 0;
	/* The index gives no size, but an empty entry ends the list. */
	frame->size = MIN(segment_rest(segment, frame->address),
			  section ? section->sh_size : SIZE_MAX);
	frame->data = image_read(image, segment_offset(segment, frame->address),
				 frame->size);
	return frame->data ? 0 : -1;
}

static struct cursor cursor_in(const struct eh_frame *frame,
			       const uint8_t *start, const uint8_t *end)
{
	struct cursor cursor = { start, end,
				 frame->address - (uintptr_t)frame->data,
				 false };

	if (start > end)
		cursor_fail(&cursor);
	return cursor;
}

struct cursor eh_frame_code(const struct eh_frame *frame,
			    const struct function *function)
{
	return cursor_in(frame, frame->data + function->code_start,
			 frame->data + function->code_end);
}

static bool read_augmentation(const struct eh_frame *frame, struct cie *cie,
			      const Dwarf_CIE *entry)
{
	const char *letter = entry->augmentation;
	struct cursor data;

	if (*letter != 'z')
		return !*letter;
	cie->has_augmentation = true;
	data = cursor_in(frame, entry->augmentation_data,
			 entry->initial_instructions);
	while (*++letter) {
		if (*letter == 'R')
			cie->address_encoding = take_unsigned(&data, 1);
		else if (*letter == 'L')
			take_unsigned(&data, 1);
		else if (*letter == 'P')
			take_encoded(&data, take_unsigned(&data, 1));
		else if (*letter == 'S')
			cie->is_signal_frame = true;
		/* arm64's signing key and tagged stack change no rule. */
		else if (*letter != 'B' && *letter != 'G')
			return false;
	}
	return !data.bad;
}

static bool add_cie(struct eh_frame *frame, const struct listing *listing,
		    uint64_t offset, const Dwarf_CIE *entry)
{
	struct cie cie = {
		.machine = listing->machine,
		.offset = listing->start + offset,
		.address_encoding = listing->image->is_32_bit ?
					    DW_EH_PE_udata4 :
					    DW_EH_PE_absptr,
		.code_factor = entry->code_alignment_factor,
		.data_factor = entry->data_alignment_factor,
		.ra_column = entry->return_address_register,
		.initial.rules.cfa.kind = RULE_OTHER,
		.initial.cfa_register = UINT64_MAX,
	};
	struct cfi_run run;

	if (frame->nr_cies == MAX_CIES || cie.code_factor > UINT16_MAX ||
	    !read_augmentation(frame, &cie, entry))
		return false;
	cfi_start(&run, &cie,
		  cursor_in(frame, entry->initial_instructions,
			    entry->initial_instructions_end),
		  0);
	if (!cfi_next_row(&run) || run.address != UINT64_MAX)
		return false;
	cie.initial = run.state;
	*ARRAY_PUSH(frame->cies, frame->nr_cies) = cie;
	return true;
}

static int compare_to_cie(const void *offset, const void *cie)
{
	uint64_t a = *(const Dwarf_Off *)offset;
	uint64_t b = ((const struct cie *)cie)->offset;

	return (a > b) - (a < b);
}

/* Any function that shares a byte with @key's counts as equal. */
static int compare_ranges(const void *key, const void *function)
{
	const struct function *a = key, *b = function;

	return (a->offset >= b->offset + b->size) -
	       (a->offset + a->size <= b->offset);
}

static bool add_function(struct eh_frame *frame, const struct listing *listing,
			 const Dwarf_FDE *entry)
{
	struct cursor code = cursor_in(frame, entry->start, entry->end);
	Dwarf_Off cie_offset = listing->start + entry->CIE_pointer;
	const Elf64_Phdr *segment;
	struct function function;
	const struct cie *cie;
	uint64_t address, size;

	if (!frame->nr_cies || frame->nr_functions == MAX_FUNCTIONS)
		return false;
	cie = bsearch(&cie_offset, frame->cies, frame->nr_cies, sizeof(*cie),
		      compare_to_cie);
	if (!cie)
		return false;
	address = take_address(&code, cie->address_encoding);
	size = take_encoded(&code, cie->address_encoding);
	if (cie->has_augmentation)
		take_block(&code);
	/* In .debug_frame, code that the linker dropped is left at address 0. */
	if (code.bad || !size || (!address && !listing->is_eh_frame))
		return !code.bad;

	segment = image_segment_at(listing->image, address);
	if (!segment || !(segment->p_flags & PF_X) || size > UINT32_MAX ||
	    size > segment_rest(segment, address) || address + size < address)
		return false;
	function = (struct function){
		.address = address,
		.offset = segment_offset(segment, address),
		.size = size,
		.cie = cie - frame->cies,
		.code_start = code.at - frame->data,
		.code_end = code.end - frame->data,
	};
	if (!listing->nr_known ||
	    !bsearch(&function, frame->functions, listing->nr_known,
		     sizeof(function), compare_ranges))
		*ARRAY_PUSH(frame->functions, frame->nr_functions) = function;
	return true;
}

static int compare_functions(const void *first, const void *second)
{
	const struct function *a = first, *b = second;

	return (a->offset > b->offset) - (a->offset < b->offset);
}

static void list_section(struct eh_frame *frame, const struct listing *listing)
{
	Elf_Data data = { .d_buf = frame->data + listing->start,
			  .d_size = frame->size - listing->start };
	Dwarf_Off next;

	for (Dwarf_Off offset = 0; offset < data.d_size; offset = next) {
		Dwarf_CFI_Entry entry;
		bool usable = false;
		int result;

		next = offset;
		result = dwarf_next_cfi(listing->image->header.e_ident, &data,
					listing->is_eh_frame, offset, &next,
					&entry);
		if (result > 0)
			break;
		if (!result && dwarf_cfi_cie_p(&entry))
			usable = add_cie(frame, listing, offset, &entry.cie);
		else if (!result)
			usable = add_function(frame, listing, &entry.fde);
		frame->nr_unusable += !usable;
		if (next <= offset)
			break;
	}
	if (frame->nr_functions)
		qsort(frame->functions, frame->nr_functions,
		      sizeof(*frame->functions), compare_functions);
}

void eh_frame_list(struct eh_frame *frame, const struct image *image,
		   const struct machine *machine)
{
	if (frame->size)
		list_section(frame,
			     &(struct listing){ image, machine, true, 0, 0 });
}

bool eh_frame_lacks_code(const struct eh_frame *frame,
			 const struct image *image)
{
	const Elf64_Shdr *text = image_section(image, ".text");
	uint64_t reached, end, lacking = 0;

	if (!text)
		return !frame->nr_functions;
	reached = text->sh_offset;
	end = reached + text->sh_size;
	for (size_t i = 0; i < frame->nr_functions; i++) {
		const struct function *function = &frame->functions[i];

		if (function->offset >= end)
			break;
		if (function->offset > reached + MAX_PADDING)
			lacking += function->offset - reached;
		reached = MAX(reached, function->offset + function->size);
	}
	lacking += end - MIN(reached, end);
	if (image->header.e_machine == EM_AARCH64)
		return lacking > MAX_PADDING;
	return lacking > MIN(START_FILES_SIZE, text->sh_size / 2);
}

void eh_frame_add(struct eh_frame *frame, const struct image *image,
		  const struct machine *machine,
		  const struct buffer *debug_frame)
{
	struct listing listing = { image, machine, false, frame->size,
				   frame->nr_functions };

	if (!debug_frame->size)
		return;
	frame->size += debug_frame->size;
	frame->data = must_have(realloc(frame->data, frame->size));
	memcpy(frame->data + listing.start, debug_frame->data,
	       debug_frame->size);
	list_section(frame, &listing);
}

void eh_frame_free(struct eh_frame *frame)
{
	free(frame->data);
	free(frame->cies);
	free(frame->functions);
}
