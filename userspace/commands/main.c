// SPDX-License-Identifier: GPL-2.0
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "commands/commands.h"
#include "symbols/sframe/tables.h"
#include "util/memory.h"
#include "util/message.h"
#include "util/version.h"

#ifdef NO_CONVERT
static int refuse_sframe(const struct command_line *line)
{
	(void)line;
	return sframe_left_out();
}

const struct command sframe_command = {
	.name = "sframe",
	.summary = "(left out of this build)",
	.usage = "This build has no converter; rebuild without NO_CONVERT=1.",
	.run = refuse_sframe,
};
#endif

static const struct command *const commands[] = {
	&record_command,   &report_command, &compare_command, &bench_command,
	&top_command,	   &export_command, &query_command,   &sframe_command,
	&counters_command, &check_command,
};

static void print_help(FILE *out)
{
	fputs("usage: schedflow COMMAND [OPTION...]\n\n"
	      "Shows which work the scheduler delayed, and behind whom.\n\n",
	      out);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-8s %s\n", commands[i]->name,
			commands[i]->summary);
	fputs("\n"
	      "  schedflow help COMMAND   or COMMAND --help: its options\n"
	      "  schedflow --version\n\n"
	      "Example:\n"
	      "  sudo schedflow record -- hackbench\n"
	      "  schedflow report\n",
	      out);
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(commands[i]->name, name))
			return commands[i];
	message("unknown command '%s'; see 'schedflow --help'", name);
	return NULL;
}

/* For the shell: "--complete [COMMAND [OPTION]]" lists what may come next. */
static int complete(char **words)
{
	const struct command *command;

	if (words[0] && strcmp(words[0], "help") != 0) {
		command = find_command(words[0]);
		if (command)
			options_complete(command, words[1]);
		return command ? 0 : EXIT_ERROR;
	}
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		puts(commands[i]->name);
	if (!words[0])
		puts("help\n--help\n--version");
	return 0;
}

static int run(const struct command *command, char **argv)
{
	struct command_line line = { .argv = argv };
	/* One without rows is left out of this build, whatever follows. */
	int status = command->rows ? options_parse(command, &line) : 0;

	status = status ?: command->run(&line);
	if (status == ALL_DONE)
		return 0;
	if (status == BAD_USAGE)
		message("%s; see 'schedflow %s --help'", last_error(),
			command->name);
	else if (status < 0)
		message("%s", last_error());
	return status < 0 ? EXIT_ERROR : status;
}

static int dispatch(int argc, char **argv)
{
	const struct command *command;

	if (!argc) {
		print_help(stderr);
		return EXIT_ERROR;
	}
	if (!strcmp(argv[0], "--version")) {
		puts("schedflow " SCHEDFLOW_VERSION);
		return 0;
	}
	if (!strcmp(argv[0], "--complete"))
		return complete(argv + 1);
	if (strcmp(argv[0], "help") != 0 && strcmp(argv[0], "--help") != 0 &&
	    strcmp(argv[0], "-h") != 0) {
		command = find_command(argv[0]);
		return command ? run(command, argv) : EXIT_ERROR;
	}
	if (argc == 1) {
		print_help(stdout);
		return 0;
	}
	command = find_command(argv[1]);
	if (!command)
		return EXIT_ERROR;
	options_print_help(command);
	return 0;
}

int main(int argc, char **argv)
{
	int status;

	/* Only for wcwidth(): the output is UTF-8 whatever the locale. */
	setlocale(LC_CTYPE, "C.UTF-8");

	status = dispatch(argc > 0 ? argc - 1 : 0, argv + 1);
	if (fflush(stdout) || ferror(stdout)) {
		message("cannot write the output: %m");
		return EXIT_ERROR;
	}
	return status;
}
