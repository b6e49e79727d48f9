// SPDX-License-Identifier: GPL-2.0
/* The stacks of a snapshot. Kernel frames go by name: no address leaves. */
#include <linux/bitmap.h>
#include <linux/kallsyms.h>

#include "unwind/capture/unwinder.h"
#include "unwind/tables/files.h"

#define MAX_SYMBOLS 8192
#define CACHE_BITS 12

struct sf_symbols {
	struct sf_names names;
	u32 unknown;
	/* A look-up in kallsyms takes microseconds, and snapshots recur. */
	struct {
		unsigned long address;
		u32 id;
	} cache[1 << CACHE_BITS];

	/* Scratch. */
	DECLARE_BITMAP(listed, MAX_SYMBOLS);
	char name[KSYM_SYMBOL_LEN];
	u64 frames[SF_MAX_KERNEL_FRAMES];
};

size_t sf_symbols_memory(void)
{
	return sizeof(struct sf_symbols) + MAX_SYMBOLS * SF_NAME_COST;
}

int sf_symbols_init(struct sf_unwinder *unwinder)
{
	struct sf_symbols *symbols = vzalloc(sizeof(*symbols));

	unwinder->symbols = symbols;
	if (!symbols || sf_names_init(&symbols->names, MAX_SYMBOLS))
		return -ENOMEM;
	symbols->unknown = sf_names_add(&symbols->names, "[unknown]", true);
	return 0;
}

void sf_symbols_free(struct sf_unwinder *unwinder)
{
	if (unwinder->symbols)
		sf_names_free(&unwinder->symbols->names);
	vfree(unwinder->symbols);
}

static u32 symbol_at(struct sf_symbols *symbols, unsigned long address)
{
	typeof(&symbols->cache[0]) cached =
		&symbols->cache[hash_long(address, CACHE_BITS)];
	char *suffix;
	u32 id = 0;

	if (cached->id && cached->address == address)
		return cached->id;

	/* Without a symbol, this prints the address. */
	sprint_symbol_no_offset(symbols->name, address);
	/* ThinLTO adds a number that differs from one build to the next. */
	suffix = strstr(symbols->name, ".llvm.");
	if (suffix)
		memmove(suffix, strchrnul(suffix, ' '),
			strlen(strchrnul(suffix, ' ')) + 1);
	symbols->name[SF_NAME_SIZE - 1] = '\0';
	if (!strstarts(symbols->name, "0x"))
		id = sf_names_add(&symbols->names, symbols->name, true);
	cached->address = address;
	cached->id = id ?: symbols->unknown;
	return cached->id;
}

static void add_text(struct sf_records *list, enum sf_record_type type, u32 id,
		     const char *text)
{
	size_t size = strlen(text) + 1;
	struct sf_text_record *record;

	record = sf_records_append(list, type, sizeof(*record) + size);
	if (!record)
		return;
	record->id = id;
	memcpy(record->text, text, size);
}

static const u64 *name_kernel_frames(struct sf_symbols *symbols,
				     const struct sf_words *addresses,
				     struct sf_records *list)
{
	u32 i, id;

	for (i = 0; i < addresses->count; i++) {
		/* A call can be the last instruction of its function. */
		id = symbol_at(symbols, addresses->words[i] - !!i);
		if (!__test_and_set_bit(id, symbols->listed))
			add_text(list, SF_RECORD_SYMBOL, id,
				 sf_name_text(&symbols->names, id));
		symbols->frames[i] = sf_frame(SF_FILE_KERNEL, id);
	}
	return symbols->frames;
}

static void add_frames(struct sf_unwinder *unwinder, u32 id, bool in_kernel,
		       unsigned long *listed, struct sf_records *list)
{
	struct sf_frames_record *record;
	const struct sf_words *entry;
	const u64 *frames;

	if (!id || __test_and_set_bit(id, listed))
		return;
	entry = sf_words_of(&unwinder->store.frames, id);
	frames = in_kernel ?
			 name_kernel_frames(unwinder->symbols, entry, list) :
			 entry->words;

	record = sf_records_append(list, SF_RECORD_FRAMES,
				   struct_size(record, frames, entry->count));
	if (!record)
		return;
	record->id = id;
	record->nr_frames = entry->count;
	memcpy(record->frames, frames, entry->count * sizeof(u64));
}

static int compare_stacks(const void *left, const void *right)
{
	const struct sf_stack_record *a = left, *b = right;

	return sf_descending(a->weight_ns, b->weight_ns);
}

#define ENTRY_SIZE (sizeof(struct sf_words) + sizeof(struct sf_stack))

/* @records has one for each entry of the store, in its order. */
static void add_percpu_rows(const struct sf_percpu_stacks *percpu_rows,
			    struct sf_stack_record *records, size_t nr_records)
{
	const struct sf_percpu_stack *own = percpu_rows->slots;

	for (; own < percpu_rows->slots + ARRAY_SIZE(percpu_rows->slots);
	     own++) {
		/* Pairs with sf_stacks_add(). */
		u32 id = smp_load_acquire(&own->id);
		size_t place = (id - 1) * sizeof(u64) / ENTRY_SIZE;

		if (!id || place >= nr_records || !records[place].count)
			continue;
		records[place].count += READ_ONCE(own->count);
		records[place].weight_ns += READ_ONCE(own->weight_ns);
	}
}

/*
 * Call it before the snapshot lists its names, so that those cover every role
 * here; and sf_stacks_append() after.
 */
int sf_stacks_collect(const struct sf_unwinder *unwinder,
		      struct sf_stack_list *stacks)
{
	const struct sf_word_set *set = &unwinder->store.stacks;
	size_t i, nr_entries = READ_ONCE(set->arena.used) / ENTRY_SIZE;
	unsigned int cpu;

	stacks->records =
		sf_alloc_array(nr_entries + 1, sizeof(*stacks->records));
	if (!stacks->records)
		return -ENOMEM;

	for (i = 0; i < nr_entries; i++) {
		struct sf_stack *stack = set->arena.base + i * ENTRY_SIZE +
					 sizeof(struct sf_words);
		/* Only an entry that is whole and published gets counted. */
		u64 count = atomic64_read_acquire(&stack->count);

		if (!count)
			continue;
		stacks->records[i] = (struct sf_stack_record){
			.kind = stack->key.kind,
			.situation = stack->key.situation,
			.end = stack->key.end,
			.role = stack->key.role,
			.peer = stack->key.peer,
			.kernel = stack->key.kernel,
			.user = stack->key.user,
			.count = count,
			.weight_ns = atomic64_read(&stack->weight_ns),
		};
	}
	for_each_possible_cpu(cpu)
		add_percpu_rows(&per_cpu_ptr(unwinder->cpus, cpu)->percpu_rows,
				stacks->records, nr_entries);
	for (i = 0; i < nr_entries; i++)
		if (stacks->records[i].count)
			stacks->records[stacks->count++] = stacks->records[i];
	sf_sort(stacks->records, stacks->count, sizeof(*stacks->records),
		compare_stacks);
	return 0;
}

/* Frees @stacks. */
void sf_stacks_append(struct sf_unwinder *unwinder,
		      struct sf_stack_list *stacks, struct sf_records *list)
{
	size_t i, nr_ids = unwinder->store.frames.arena.size / sizeof(u64) + 1;
	const struct sf_files *files = unwinder->files;
	/* Pairs with the release that published each file. */
	u32 id, nr_files = smp_load_acquire(&files->count);
	unsigned long *listed;

	listed = sf_alloc_array(BITS_TO_LONGS(nr_ids), sizeof(long));
	if (!listed)
		list->err = -ENOMEM;
	bitmap_zero(unwinder->symbols->listed, MAX_SYMBOLS);

	for (id = 1; id <= nr_files; id++)
		add_text(list, SF_RECORD_FILE, id, files->by_id[id]->path);
	for (i = 0; i < stacks->count && !list->err; i++) {
		const struct sf_stack_record *stack = &stacks->records[i];

		add_frames(unwinder, stack->kernel, true, listed, list);
		add_frames(unwinder, stack->user, false, listed, list);
		sf_records_add(list, SF_RECORD_STACK, stack);
		sf_give_way();
	}
	kvfree(listed);
	kvfree(stacks->records);
}
