// SPDX-License-Identifier: GPL-2.0
#include <stdbool.h>
#include <string.h>

#include "symbols/names/go.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define INSTRUCTION_SIZE_AT 6
#define WORD_SIZE_AT 7
#define WORDS_AT 8

/* Offsets in a function's record. Go 1.20 put a word before the flags. */
#define NAME_IN_FUNCTION 4
#define SIZES_IN_FUNCTION 16
#define FLAGS_IN_FUNCTION_1_18 37
#define FLAGS_IN_FUNCTION_1_20 41

#define LONGEST_NAME 65536

/* The header's words. */
enum {
	NR_FUNCTIONS = 0,
	TEXT = 2,
	NAMES = 3,
	VALUES = 6,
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

static const char *name_at(const struct go_table *table, __u64 offset)
{
	size_t room = table->size - offset;

	if (offset >= table->size ||
	    !memchr(table->bytes + offset, '\0',
		    room < LONGEST_NAME ? room : LONGEST_NAME))
		return NULL;
	return table->bytes + offset;
}

struct go_function go_function(const struct go_table *table, __u64 index)
{
	struct go_entry entry = entry_at(table, index);
	__u64 record = table->functions + entry.function;
	__u64 name = number_at(table, record + NAME_IN_FUNCTION, sizeof(__u32));
	__u64 sizes =
		number_at(table, record + SIZES_IN_FUNCTION, sizeof(__u32));

	return (struct go_function){
		.address = table->text + entry.start,
		.size = (__u64)entry_at(table, index + 1).start - entry.start,
		.name = name_at(table, table->names + name),
		.frame_sizes = sizes ? table->values + sizes : 0,
		.flags = number_at(table, record + table->flags_in_function, 1),
	};
}

const char *go_function_at(const struct go_table *table, __u64 address)
{
	__u64 low = 0, high = table->nr_functions;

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
	return go_function(table, low).name;
}

static bool starts_runtime(const struct go_table *table, __u64 address)
{
	const char *name = go_function_at(table, address);

	return name && !strncmp(name, "_rt0_", strlen("_rt0_")) &&
	       go_function_at(table, address - 1) != name;
}

struct go_table go_table_of(const void *bytes, size_t size, __u64 text,
			    __u64 entry)
{
	struct go_table table = { .bytes = bytes, .size = size }, none = {};
	__u64 magic = number_at(&table, 0, sizeof(__u32));
	__u64 word = number_at(&table, WORD_SIZE_AT, 1);

	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) ||
	    (word != sizeof(__u32) && word != sizeof(__u64)))
		return none;
	table.word_size = word;
	table.instruction_size = number_at(&table, INSTRUCTION_SIZE_AT, 1);
	table.flags_in_function = magic == MAGIC_1_18 ? FLAGS_IN_FUNCTION_1_18 :
							FLAGS_IN_FUNCTION_1_20;
	table.nr_functions =
		number_at(&table, WORDS_AT + NR_FUNCTIONS * word, word);
	table.text = number_at(&table, WORDS_AT + TEXT * word, word);
	table.names = number_at(&table, WORDS_AT + NAMES * word, word);
	table.values = number_at(&table, WORDS_AT + VALUES * word, word);
	table.functions = number_at(&table, WORDS_AT + FUNCTIONS * word, word);
	if (table.nr_functions > size / sizeof(struct go_entry))
		return none;
	if (table.text)
		return table;
	/*
	 * Not every table says where its text starts. If Go's own linker made the file,
	 * that is at .text, and the entry point then comes out as the runtime's.
	 */
	table.text = text;
	return starts_runtime(&table, entry) ? table : none;
}
