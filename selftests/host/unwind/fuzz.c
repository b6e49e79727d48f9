// SPDX-License-Identifier: GPL-2.0
/* libFuzzer targets. $FUZZ_TARGET chooses one: elf, sframe or walk. */
#include "host.h"

#define CODE 0x1000
#define CODE_SIZE 0x1000
#define NR_CODES (SF_KEPT_CODES + 2)
#define STACK 0x10000

/* A table follows, and then memory that serves as both stack and code. */
struct walk_input {
	u16 table_size;
	u16 pc;
	u16 sp, fp; /* from STACK */
	u16 lr;
};

/* So that the test can tell how far the inputs get. */
static void reached(const char *place)
{
	static const char *seen[SF_NR_STACK_ENDS];
	u32 i;

	for (i = 0; seen[i]; i++)
		if (seen[i] == place)
			return;
	seen[i] = place;
	puts(place);
}

/* The second answer comes from the memo, if it fits there. */
static void check_lookups(const struct sf_sframe *table, u64 start)
{
	struct sf_sframe_row cold, warm;
	u64 offset;

	for (offset = start; offset - start < 0x200; offset += 5) {
		sf_sframe_lookup(table, offset, &cold);
		sf_sframe_lookup(table, offset, &warm);
		assert(cold.kind == warm.kind);
		if (cold.kind != SF_ROW_RULES)
			continue;
		reached("rules");
		assert(sf_same_rule(&cold.cfa, &warm.cfa));
		assert(sf_same_rule(&cold.ra, &warm.ra));
		assert(sf_same_rule(&cold.fp, &warm.fp));
	}
}

static void fuzz_reader(typeof(load_table) *loader, struct bytes input,
			enum sf_abi abi)
{
	struct sf_sframe *table;

	if (loader(input, abi, &table))
		return;
	check_lookups(table, CODE);
	check_lookups(table, table->layout.segments[0].offset);
	sf_sframe_free(table);
}

static void set_up_machine(const struct sf_sframe *table, struct bytes memory)
{
	u32 i;

	for (i = 0; i < NR_CODES; i++)
		machine.codes[i] = (struct sf_code){
			.start = CODE + i * CODE_SIZE,
			.end = CODE + (i + 1) * CODE_SIZE,
			.offset = CODE,
			.file = i + 1,
			.why_uncovered = SF_END_NO_TABLE,
			.tables = { i % 3 == 0 ? table : NULL,
				    i % 3 == 2 ? table : NULL },
		};
	machine.nr_codes = NR_CODES;
	machine.areas[0] = (struct area){ STACK, memory };
	machine.areas[1] = (struct area){ CODE + CODE_SIZE, memory };
	machine.nr_areas = 2;
	machine.stack = NULL;
}

static void check_walks(struct sf_walk *walk, typeof(sf_walk) *walker)
{
	enum sf_stack_end end = walker(walk);
	struct sf_walk cold = *walk;
	u32 i;

	assert(end <= SF_END_COMPAT && walker(walk) == end);
	reached(end_name(end));
	assert(walk->nr_frames == cold.nr_frames &&
	       walk->nr_frames <= SF_MAX_USER_FRAMES);
	for (i = 0; i < walk->nr_frames; i++) {
		u32 code = sf_frame_file(walk->frames[i]) - 1;

		assert(walk->frames[i] == cold.frames[i] && code < NR_CODES);
		assert(sf_frame_offset(walk->frames[i]) - CODE <= CODE_SIZE);
	}
}

static void fuzz_walk(struct bytes input, enum sf_abi abi)
{
	struct sf_walk *walk = &machine.walk;
	struct walk_input head;
	struct sf_sframe *table;
	size_t used;

	if (!copy_part(input, 0, &head, sizeof(head)))
		return;
	used = sizeof(head) + head.table_size;
	if (used > input.size ||
	    load_table((struct bytes){ input.data + sizeof(head),
				       head.table_size },
		       abi, &table))
		return;
	set_up_machine(table,
		       (struct bytes){ input.data + used, input.size - used });
	walk->abi = abi;
	walk->pc = head.pc;
	walk->regs[SF_X86_SP] = STACK + head.sp;
	walk->regs[SF_ARM64_SP] = STACK + head.sp;
	walk->regs[SF_X86_FP] = STACK + head.fp;
	walk->regs[SF_ARM64_FP] = STACK + head.fp;
	walk->regs[SF_ARM64_LR] = head.lr;
	check_walks(walk, sf_walk);
	check_walks(walk, sf_walk_32);
	sf_sframe_free(table);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const char *target = getenv("FUZZ_TARGET") ?: "";
	struct bytes input = { data, size };
	enum sf_abi abi;

	reserve_limit = SZ_1M;
	for (abi = SF_ABI_ARM64; size && abi <= SF_ABI_X86_64; abi++) {
		if (!strcmp(target, "elf"))
			fuzz_reader(load_elf, input, abi);
		else if (!strcmp(target, "sframe"))
			fuzz_reader(load_table, input, abi);
		else if (!strcmp(target, "walk"))
			fuzz_walk(input, abi);
		else
			errx(1, "set FUZZ_TARGET to elf, sframe or walk");
	}
	assert(!memory_in_use);
	return 0;
}
