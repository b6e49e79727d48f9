// SPDX-License-Identifier: GPL-2.0
/*
 * Runs the reader and the walker as its input says, a command on each line:
 *
 *   abi NUMBER
 *   limit BYTES             the most that may be reserved
 *   fail NUMBER             refuse the allocation after so many
 *   table SLOT PATH         load a bare table, and print "ok" or the error
 *   elf SLOT PATH           likewise for an ELF file's own
 *   row SLOT OFFSET         print the row there
 *   code START END OFFSET FILE SLOT SLOT      slot 0 holds no table
 *   area START PATH         memory
 *   reg NUMBER VALUE
 *   walk PC PAC_MASK        print the end, the searches for code, the frames
 */
#include "host.h"

static struct sf_sframe *tables[MAX_MAPPINGS];

static const char *word(void)
{
	const char *text = strtok(NULL, "\n ");

	if (!text)
		errx(1, "a command lacks an argument");
	return text;
}

static u64 number(void)
{
	return strtoull(word(), NULL, 0);
}

static void load(typeof(load_table) *loader)
{
	struct sf_sframe **table = &tables[number()];
	struct bytes file = read_file(word());
	int error;

	sf_sframe_free(*table);
	*table = NULL;
	error = loader(file, machine.walk.abi, table);
	puts(error ? strerrorname_np(-error) : "ok");
	free((void *)file.data);
}

/* In readelf's notation. */
static void print_rule(const struct sf_rule *rule, char after)
{
	if (rule->base == SF_BASE_UNCHANGED) {
		printf("u%c", after);
	} else if (rule->base == SF_BASE_CFA) {
		printf("%s%+d%c", rule->load ? "c" : "cfa", rule->offset,
		       after);
	} else {
		printf("%s", rule->load ? "(" : "");
		if (rule->base == SF_BASE_REGISTER)
			printf("r%u", rule->reg);
		else
			printf("%s", rule->base == SF_BASE_SP ? "sp" : "fp");
		printf("%+d%s%c", rule->offset, rule->load ? ")" : "", after);
	}
}

static void print_row(void)
{
	static const char *const kinds[] = {
		[SF_ROW_UNCOVERED] = "uncovered",
		[SF_ROW_OUTERMOST] = "outermost",
		[SF_ROW_SIGNAL] = "signal",
		[SF_ROW_OUT_OF_REACH] = "out of reach",
	};
	const struct sf_sframe *table = tables[number()];
	struct sf_sframe_row row;

	sf_sframe_lookup(table, number(), &row);
	if (row.kind != SF_ROW_RULES) {
		puts(kinds[row.kind]);
		return;
	}
	print_rule(&row.cfa, ' ');
	print_rule(&row.fp, ' ');
	print_rule(&row.ra, '\n');
}

static void add_code(void)
{
	struct sf_code *code = &machine.codes[machine.nr_codes++];

	code->start = number();
	code->end = number();
	code->offset = number();
	code->file = number();
	code->tables[0] = tables[number()];
	code->tables[1] = tables[number()];
	code->why_uncovered = SF_END_NO_TABLE;
}

static void add_area(void)
{
	struct area *area = &machine.areas[machine.nr_areas++];

	area->start = number();
	area->bytes = read_file(word());
}

static void set_register(void)
{
	u64 *reg = &machine.walk.regs[number()];

	*reg = number();
}

static void print_walk(void)
{
	struct sf_walk *walk = &machine.walk;
	u32 i;

	walk->pc = number();
	walk->pac_mask = number();
	machine.stack = NULL;
	machine.nr_code_searches = 0;
	printf("%s", end_name(sf_walk(walk)));
	printf(",%u", machine.nr_code_searches);
	for (i = 0; i < walk->nr_frames; i++)
		printf(",%llu", walk->frames[i]);
	putchar('\n');
}

static void obey(const char *command)
{
	if (!strcmp(command, "abi"))
		machine.walk.abi = number();
	else if (!strcmp(command, "limit"))
		reserve_limit = number();
	else if (!strcmp(command, "fail"))
		allocations_until_failure = number();
	else if (!strcmp(command, "table"))
		load(load_table);
	else if (!strcmp(command, "elf"))
		load(load_elf);
	else if (!strcmp(command, "row"))
		print_row();
	else if (!strcmp(command, "code"))
		add_code();
	else if (!strcmp(command, "area"))
		add_area();
	else if (!strcmp(command, "reg"))
		set_register();
	else if (!strcmp(command, "walk"))
		print_walk();
	else
		errx(1, "'%s' is no command", command);
}

int main(void)
{
	char line[PATH_MAX];
	u32 i;

	while (fgets(line, sizeof(line), stdin))
		obey(strtok(line, "\n "));
	for (i = 0; i < ARRAY_SIZE(tables); i++)
		sf_sframe_free(tables[i]);
	assert(!memory_in_use);
	return 0;
}
