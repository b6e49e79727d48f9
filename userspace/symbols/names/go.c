// SPDX-License-Identifier: GPL-2.0
#include <stdbool.h>
#include <string.h>

#include "symbols/names/files.h"
#include "symbols/names/go.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define WORD_SIZE_AT 7
#define WORDS_AT 8
#define NAME_IN_FUNCTION 4

/* The header's words. */
enum {
	NR_FUNCTIONS = 0,
	TEXT = 2,
	NAMES = 3,
	FUNCTIONS = 7
};

/* These are sorted, and one more ends the last function. */
struct go_entry {
	__u32 start;
	__u32 function;
};

/* Both of our architectures are little-endian. Outside the table it gives 0. */
static __u64 number_at(const struct go_table *table, __u64 offset, size_t size)
{
	__u64 number = 0;

	if (offset < table->size && size <= table->size - offset)
		memcpy(&number, table->bytes + offset, size);
	return number;
}

static struct go_entry entry_at(const struct go_table *table, __u64 index)
{
	__u64 both = number_at(
		table, table->functions + index * sizeof(struct go_entry),
		sizeof(struct go_entry));

	return (struct go_entry){ (__u32)both, both >> 32 };
}

const char *go_function_at(const struct go_table *table, __u64 address)
{
	__u64 low = 0, high = table->nr_functions, name;

	address -= table->text;
	if (address < entry_at(table, low).start ||
	    address >= entry_at(table, high).start)
		return NULL;
	while (high - low > 1) {
		__u64 middle = low + (high - low) / 2;

		if (entry_at(table, middle).start <= address)
			low = middle;
		else
			high = middle;
	}
	name = table->names +
	       number_at(table,
			 table->functions + entry_at(table, low).function +
				 NAME_IN_FUNCTION,
			 sizeof(__u32));
	if (name >= table->size ||
	    !memchr(table->bytes + name, '\0', table->size - name))
		return NULL;
	return table->bytes + name;
}

/*
 * Not every table says where its text starts. If Go's own linker made the file,
 * that is at .text, and the entry point then comes out as the runtime's.
 */
static bool find_text(struct go_table *table, Elf *elf)
{
	GElf_Shdr text;
	GElf_Ehdr file;
	const char *first;

	if (!gelf_getshdr(files_section(elf, ".text"), &text) ||
	    !gelf_getehdr(elf, &file))
		return false;
	table->text = text.sh_addr;
	first = go_function_at(table, file.e_entry);
	return first && !strncmp(first, "_rt0_", strlen("_rt0_")) &&
	       go_function_at(table, file.e_entry - 1) != first;
}

struct go_table go_table_of(Elf *elf)
{
	Elf_Data *data = elf_getdata(
		files_section(elf, ".gopclntab") ?:
			files_section(elf, ".data.rel.ro.gopclntab"),
		NULL);
	struct go_table table = {}, none = {};
	__u64 magic, word;

	if (!data || !data->d_buf)
		return none;
	table.bytes = data->d_buf;
	table.size = data->d_size;
	magic = number_at(&table, 0, sizeof(__u32));
	word = number_at(&table, WORD_SIZE_AT, 1);
	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) ||
	    (word != sizeof(__u32) && word != sizeof(__u64)))
		return none;
	table.nr_functions =
		number_at(&table, WORDS_AT + NR_FUNCTIONS * word, word);
	table.text = number_at(&table, WORDS_AT + TEXT * word, word);
	table.names = number_at(&table, WORDS_AT + NAMES * word, word);
	table.functions = number_at(&table, WORDS_AT + FUNCTIONS * word, word);
	return table.text || find_text(&table, elf) ? table : none;
}
