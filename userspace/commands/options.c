// SPDX-License-Identifier: GPL-2.0
#include <assert.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands/options.h"
#include "util/text.h"
#include "util/units.h"

#define MAX_ROWS 96
#define WORD 1 /* what getopt returns for one that is no option */
#define FIRST_LONG_CODE 256

/* A command's rows, with the groups spread out. The first is --help. */
struct table {
	struct option_row rows[MAX_ROWS];
	int count;
	size_t widest; /* name and argument, in the help */
};

static struct option_row *row_named(struct table *table, const char *name)
{
	for (int i = 0; i < table->count; i++)
		if (table->rows[i].name && !strcmp(table->rows[i].name, name))
			return &table->rows[i];
	return NULL;
}

static void add_rows(struct table *table, const struct option_row *rows,
		     const struct option_row *parent)
{
	for (; rows->name || rows->help || rows->group; rows++) {
		struct option_row row = *rows;
		size_t width =
			strlen(row.name ?: "") + strlen(row.argument ?: "");

		row.field = row.field ?: parent->field;
		if (parent->take) {
			row.take = parent->take;
			row.check = NULL;
			row.help = row.help ? "" : NULL; /* only named */
		} else if (width > table->widest) {
			table->widest = width;
		}
		assert(table->count < MAX_ROWS);
		if (row.group)
			add_rows(table, row.group, &row);
		else if (row.name ? !row_named(table, row.name) : !parent->take)
			table->rows[table->count++] = row;
	}
}

static struct table table_of(const struct command *command)
{
	struct table table = { { { "--help", .letter = 'h' } }, .count = 1 };

	if (command->rows)
		add_rows(&table, command->rows, &(struct option_row){});
	return table;
}

static bool is_optional(const struct option_row *row)
{
	return row->argument && row->argument[0] == '[';
}

struct lines split_values(const char *list)
{
	struct lines words = lines_split(list, ", "), values = {};

	for (size_t i = 0; i < words.count; i++)
		if (strcmp(words.items[i], "or") != 0)
			lines_add(&values, "%s", words.items[i]);
	lines_free(&words);
	return values;
}

static struct lines values_of(const struct option_row *row)
{
	return row->list_values ? row->list_values() :
				  split_values(row->values ?: "");
}

/* Returns "a, b or c", allocated; or NULL if there are none. */
static char *phrase_values(const struct option_row *row)
{
	struct lines values = values_of(row);
	struct buffer text = {};

	for (size_t i = 0; i < values.count; i++) {
		const char *joint = i + 1 < values.count ? ", " : " or ";

		buffer_printf(&text, "%s%s", i ? joint : "", values.items[i]);
	}
	lines_free(&values);
	return text.data;
}

int take_flag(const struct option_row *given)
{
	*(bool *)given->field = true;
	return 0;
}

int take_text(const struct option_row *given)
{
	*(const char **)given->field = given->value;
	return 0;
}

int take_time(const struct option_row *given)
{
	return parse_duration(given->name, given->value, given->field);
}

int take_count(const struct option_row *given)
{
	return parse_count(given->name, given->value, given->field);
}

int take_choice(const struct option_row *given)
{
	struct lines values = values_of(given);
	char *known = phrase_values(given);
	int *place = given->field;

	*place = (int)lines_find(&values, given->value);
	if (*place < 0)
		set_error("%s: '%s' is not %s", given->name, given->value,
			  known);
	lines_free(&values);
	free(known);
	return *place < 0 ? -1 : 0;
}

/* What getopt returns for it. */
static int code_of(const struct table *table, int place)
{
	return table->rows[place].letter ?: FIRST_LONG_CODE + place;
}

static struct option_row *row_coded(struct table *table, int code)
{
	for (int i = 0; i < table->count; i++)
		if (code_of(table, i) == code)
			return &table->rows[i];
	return NULL;
}

static void tell_getopt(const struct table *table, struct option *names,
			char *letters)
{
	for (int i = 0; i < table->count; i++) {
		const struct option_row *row = &table->rows[i];
		/* As getopt counts: none, required, optional. */
		int colons = !!row->argument + is_optional(row);

		if (row->name)
			*names++ = (struct option){ row->name + 2, colons, NULL,
						    code_of(table, i) };
		if (row->letter)
			letters += sprintf(letters, "%c%.*s", row->letter,
					   colons, "::");
	}
}

static int explain_refusal(struct table *table, int code, char **argv)
{
	const struct option_row *row = row_coded(table, optopt);

	if (row)
		return fail("option %s %s", row->name,
			    code == ':' ? "needs a value" : "takes no value");
	return optopt ? fail("unknown option '-%c'", optopt) :
			fail("unknown option '%s'", argv[optind - 1]);
}

static int take_option(const struct command *command, struct option_row *row,
		       char **argv)
{
	char *value = optarg, *next = argv[optind];
	__u64 ns;

	if (row->letter == 'h') {
		options_print_help(command);
		return ALL_DONE;
	}
	/* A value may come from a file, or from a script with CRLF line ends. */
	while (value && *value && strchr("\r\n", value[strlen(value) - 1]))
		value[strlen(value) - 1] = '\0';
	if (value && !*value)
		return fail("option %s needs a value", row->name);
	/* An optional value may be the next word, if no program is named so. */
	if (!value && is_optional(row) && command->runs_program && next &&
	    (!strcmp(next, "0") || !parse_duration("", next, &ns)))
		value = argv[optind++];
	row->value = value;
	return value && row->check && row->check(value) ? -1 : row->take(row);
}

int options_parse(const struct command *command, struct command_line *line)
{
	const char *order = command->runs_program ? "+:" :
			    command->take_word	  ? "-:" :
						    ":";
	struct option names[MAX_ROWS + 1] = {};
	struct table table = table_of(command);
	char letters[3 * MAX_ROWS], **argv = line->argv;
	int argc = 0, code, result = 0;

	tell_getopt(&table, names, stpcpy(letters, order));
	while (argv[argc])
		argc++;
	optind = 0; /* starts getopt afresh */
	while (!result &&
	       (code = getopt_long(argc, argv, letters, names, NULL)) != -1) {
		struct option_row *row = row_coded(&table, code);

		if (row)
			result = take_option(command, row, argv);
		else if (code == WORD && command->take_word)
			command->take_word(optarg);
		else
			result = explain_refusal(&table, code, argv);
	}
	line->words = argv + optind;
	line->nr_words = argc - optind;
	return result == -1 ? BAD_USAGE : result;
}

/* Prints @text at @indent, given that the cursor is at @column. */
static void print_lines(char *text, size_t column, size_t indent)
{
	for (const char *line; (line = strsep(&text, "\n")); column = 0) {
		printf("%*s", (int)(indent - column), "");
		text_wrap(line, indent, indent);
	}
}

static void print_row(const struct option_row *row, size_t indent)
{
	char *values = phrase_values(row), *help = xasprintf(row->help, values);
	int column = 0;

	if (row->name) {
		column = row->letter ? printf("  -%c, ", row->letter) :
				       printf("      ");
		column += printf("%s%s%s", row->name,
				 is_optional(row) ? "" : " ",
				 row->argument ?: "");
	}
	print_lines(help, column, row->name ? indent : 0);
	free(values);
	free(help);
}

void options_print_help(const struct command *command)
{
	struct table table = table_of(command);
	struct buffer named = {};

	puts(command->usage);
	for (int i = 0; i < table.count; i++) {
		const struct option_row *row = &table.rows[i];

		if (row->help && *row->help)
			print_row(row, table.widest + strlen("  -x,    "));
		else if (row->help)
			buffer_printf(&named, "%s%s", named.size ? " " : "",
				      row->name);
	}
	print_lines(named.data, 0, 2);
	if (command->notes)
		printf("\n%s", command->notes);
	buffer_free(&named);
}

void options_complete(const struct command *command, const char *name)
{
	struct table table = table_of(command);
	const struct option_row *row = name ? row_named(&table, name) : NULL;
	struct lines values = row ? values_of(row) : (struct lines){};

	for (int i = 0; !name && i < table.count; i++)
		if (!i || (table.rows[i].name && table.rows[i].help))
			puts(table.rows[i].name);
	for (size_t i = 0; i < values.count; i++)
		puts(values.items[i]);
	lines_free(&values);
}
