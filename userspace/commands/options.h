/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A command declares each option once, as a row of a table that parsing, --help
 * and completion all read. A row has the name, the letter, what the help calls
 * the value, and the help. Then it says how the option is taken: into a static
 * variable, whose initial value is the default, or by a function.
 *
 *	static const struct option_row rows[] = {
 *		{ "--json", 0, NULL, "print JSON", SET_FLAG(options.json) },
 *		{ "--sort", 's', "KEY", "by %s", .take = take_sort,
 *		  .values = "name or time" },
 *		{ INCLUDE(window_rows, options.window) },
 *		{},
 *	};
 *
 * A row with only .help is a heading or a note. One without help is hidden.
 * Of two rows with one name, the first counts. Every command has -h and --help.
 */
#ifndef SCHEDFLOW_COMMANDS_OPTIONS_H
#define SCHEDFLOW_COMMANDS_OPTIONS_H

#include "util/message.h"

/* Besides -1, main() makes an exit status of these. */
#define BAD_USAGE (-2)
#define ALL_DONE (-3) /* an option such as --help has done all the work */

/* As fail(), but the user is also told where the help is. */
#define misuse(...) (set_error(__VA_ARGS__), BAD_USAGE)

struct option_row {
	const char *name;
	char letter;
	const char *argument; /* NULL for none; "[=NAME]" if it is optional */
	const char *help; /* a format, in which %s stands for the values */
	/* Gets the row, with its @value. Returns 0, ALL_DONE or -1. */
	int (*take)(const struct option_row *given);
	const char *value; /* NULL if none was given; never empty */
	void *field;
	int (*check)(const char *value); /* may refuse it before it is taken */
	const char *values; /* to complete, as in "a, b or c" */
	struct lines (*list_values)(void); /* or else computed */
	/*
	 * Rows to stand in this one's place, with its @field. If it has @take,
	 * that gets them all, and the help only names them, at its end.
	 */
	const struct option_row *group;
};

/* It does not compile unless @variable is a @type. */
#define SET(function, variable, type) \
	.take = (function), .field = _Generic(variable, type : &(variable))
#define SET_FLAG(variable) SET(take_flag, variable, bool)
#define SET_TEXT(variable) SET(take_text, variable, const char *)
#define SET_TIME(variable) SET(take_time, variable, __u64)
#define SET_COUNT(variable) SET(take_count, variable, __u64)
/* Takes only one of the values, and stores its place among them. */
#define SET_CHOICE(variable) SET(take_choice, variable, int)
#define INCLUDE(rows, variable) .group = (rows), .field = &(variable)

int take_flag(const struct option_row *given);
int take_text(const struct option_row *given);
int take_time(const struct option_row *given);
int take_count(const struct option_row *given);
int take_choice(const struct option_row *given);

struct command_line {
	char **argv; /* from the command's name up to a NULL */
	char **words; /* its end, which follows the options */
	int nr_words;
};

struct command {
	const char *name, *summary;
	const char *usage, *notes; /* the help before and after the options */
	const struct option_row *rows;
	/* The first word that is no option starts another program's line. */
	bool runs_program;
	/* If set, it gets the words before any "--" in turn with the options. */
	void (*take_word)(const char *word);
	/* Returns the exit status, or -1 or BAD_USAGE with an error. */
	int (*run)(const struct command_line *line);
};

/**
 * options_parse() - Take each option of a command line.
 * @command: whose options they are
 * @line: has the argv, which may be reordered, and gets the words
 *
 * Return: 0, BAD_USAGE or ALL_DONE.
 */
int options_parse(const struct command *command, struct command_line *line);

/**
 * options_print_help() - Print a command's help to stdout.
 * @command: whose help it is
 */
void options_print_help(const struct command *command);

/**
 * options_complete() - Print what a shell may offer, one to a line.
 * @command: whose options they are
 * @name: the option whose values are wanted, or NULL for the options
 */
void options_complete(const struct command *command, const char *name);

/**
 * split_values() - Make allocated lines of a list.
 * @list: written as "a, b or c"
 */
struct lines split_values(const char *list);

#endif /* SCHEDFLOW_COMMANDS_OPTIONS_H */
