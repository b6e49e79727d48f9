// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/message.h"
#include "util/text.h"

#define MESSAGE_SIZE 8192

static _Thread_local char error_text[MESSAGE_SIZE];

void set_error(const char *format, ...)
{
	char text[MESSAGE_SIZE];
	int saved_errno = errno;
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	memcpy(error_text, text, strlen(text) + 1);
	errno = saved_errno;
}

const char *last_error(void)
{
	return error_text;
}

void message(const char *format, ...)
{
	char text[MESSAGE_SIZE];
	va_list args;
	char *safe;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	safe = text_escape(text);
	fprintf(stderr, "schedflow: %s\n", safe);
	free(safe);
}

bool stderr_has_room(void)
{
	struct pollfd out = { .fd = fileno(stderr), .events = POLLOUT };

	return poll(&out, 1, 0) > 0;
}

int usage_error(const char *command)
{
	message("%s; see 'schedflow %s --help'", last_error(), command);
	return EXIT_ERROR;
}

static const char *long_name(const struct option *options, int value)
{
	while (options->name && options->val != value)
		options++;
	return options->name;
}

int next_option(int argc, char **argv, const char *letters,
		const struct option *options)
{
	int option = getopt_long(argc, argv, letters, options, NULL);

	/* A value may come from a file, or from a script with CRLF line ends. */
	if (option > 1 && optarg)
		for (char *end = optarg + strlen(optarg);
		     end > optarg && strchr("\r\n", end[-1]);)
			*--end = '\0';
	/* 1 is a word that is no option. */
	if (option == ':' || (option > 1 && optarg && !*optarg))
		set_error("option --%s needs a value",
			  long_name(options, option == ':' ? optopt : option));
	else if (option != '?')
		return option;
	else if (!optopt)
		set_error("unknown option '%s'", argv[optind - 1]);
	else if (long_name(options, optopt))
		set_error("option --%s takes no value",
			  long_name(options, optopt));
	else
		set_error("unknown option '-%c'", optopt);
	return '?';
}
