// SPDX-License-Identifier: GPL-2.0
#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "commands.h"
#include "sframe/tables.h"
#include "util/memory.h"
#include "util/message.h"

static const struct command *const commands[] = {
	&record_command, &report_command,   &compare_command,
	&bench_command,	 &top_command,	    &export_command,
	&sframe_command, &counters_command, &check_command,
};

static void print_help(FILE *out)
{
	fputs("usage: schedflow COMMAND [OPTION...]\n\n"
	      "Shows which chains of wakeups the scheduler delayed, and behind whom.\n\n",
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
	if (strcmp(argv[0], "help") != 0 && strcmp(argv[0], "--help") != 0 &&
	    strcmp(argv[0], "-h") != 0) {
		command = find_command(argv[0]);
		return command ? command->run(argc, argv) : EXIT_ERROR;
	}
	if (argc == 1) {
		print_help(stdout);
		return 0;
	}
	command = find_command(argv[1]);
	if (!command)
		return EXIT_ERROR;
	fputs(command->help, stdout);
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
