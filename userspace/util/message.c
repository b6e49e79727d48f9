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
