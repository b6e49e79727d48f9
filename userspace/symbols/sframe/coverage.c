// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>

#include "symbols/sframe/coverage.h"
#include "symbols/sframe/encode.h"
#include "util/text.h"
#include "util/units.h"

#ifndef PT_GNU_SFRAME
#define PT_GNU_SFRAME 0x6474e554
#endif

#define LABEL "  %-12s "

static const char *const omission_texts[NR_OMISSIONS] = {
	[OMIT_CFA] = "SFrame has no such rule for the CFA",
	[OMIT_RA] = "SFrame has no such rule for the return address",
	[OMIT_FP] = "SFrame has no such rule for the frame pointer",
	[OMIT_SP] = "SFrame has no such rule for the stack pointer",
	[OMIT_SIGNAL] = "a signal frame of unknown layout",
	[OMIT_OVERLAP] = "entries overlap",
	[OMIT_DAMAGED] = "damaged or unknown instructions",
};

/* Without sections this includes the constants that share a segment with code. */
static uint64_t code_size(const struct image *image)
{
	uint64_t size = 0;

	for (size_t i = 0; i < image->nr_sections; i++)
		if (image->sections[i].sh_flags & SHF_EXECINSTR)
			size += image->sections[i].sh_size;
	if (size)
		return size;
	for (size_t i = 0; i < image->header.e_phnum; i++)
		if (image->segments[i].p_type == PT_LOAD &&
		    image->segments[i].p_flags & PF_X)
			size += image->segments[i].p_filesz;
	return size;
}

static void print_own_table(struct image *image)
{
	const Elf64_Phdr *segment = image_segment(image, PT_GNU_SFRAME);
	uint8_t *head = NULL;

	if (segment && segment->p_filesz)
		head = image_read(image, segment->p_offset, 3);
	printf(LABEL, "own .sframe");
	if (head && (head[0] | head[1] << 8) == SFRAME_MAGIC)
		printf("version %u\n", head[2]);
	else if (segment && segment->p_filesz)
		puts("damaged");
	else if (image_section(image, ".sframe"))
		puts("unusable without a program header; link with GNU ld");
	else
		puts("none");
	free(head);
}

static void print_omissions(const struct coverage *coverage)
{
	bool any = coverage->unusable_entries;

	for (int why = 0; why < NR_OMISSIONS; why++) {
		const struct amount *amount = &coverage->omitted[why];

		if (!amount->functions)
			continue;
		printf(LABEL "%lu byte%s in %lu function%s: %s\n", "left out",
		       amount->bytes, plural(amount->bytes), amount->functions,
		       plural(amount->functions), omission_texts[why]);
		any = true;
	}
	if (coverage->unusable_entries)
		printf(LABEL "%lu of the entries: damaged, or not for code\n",
		       "left out", coverage->unusable_entries);
	if (!any)
		printf(LABEL "nothing\n", "left out");
}

static void print_conversion(const struct image *image,
			     const struct conversion *result)
{
	const struct coverage *coverage = &result->coverage;
	uint64_t known = coverage->described.bytes + coverage->added_bytes;
	uint64_t code = code_size(image);

	printf(LABEL "%lu of %lu wholly covered\n", "functions",
	       coverage->covered.functions, coverage->described.functions);
	printf(LABEL "%lu of %lu covered\n", "bytes", coverage->covered.bytes,
	       coverage->described.bytes);
	print_omissions(coverage);
	if (coverage->added_bytes)
		printf(LABEL "%lu bytes of well-known code without CFI\n",
		       "added", coverage->added_bytes);
	if (code > known)
		printf(LABEL "%lu bytes of code and padding (%s)\n", "no CFI",
		       code - known, format_share(code - known, code).text);
	printf(LABEL "%s, %sconverted in %s\n", "table",
	       format_size(result->table.size).text,
	       result->from_cache ? "from the cache, once " : "",
	       format_time(coverage->convert_ns).text);
}

void print_coverage(const char *path, struct image *image,
		    const struct conversion *result)
{
	char *name = text_escape(path);

	printf("%s (%s)\n", name, machine_of(image)->name);
	free(name);
	if (result)
		print_conversion(image, result);
	print_own_table(image);
}
