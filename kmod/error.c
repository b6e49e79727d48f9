// SPDX-License-Identifier: GPL-2.0
#include "error.h"

/* Returns @err. The arguments may be untrusted text. */
int sf_fail(struct sf_error *error, int err, const char *fmt, ...)
{
	va_list args;
	char *c;

	va_start(args, fmt);
	vsnprintf(error->text, sizeof(error->text), fmt, args);
	va_end(args);

	for (c = error->text; *c; c++)
		if (!isascii(*c) || !isprint(*c))
			*c = '?';
	return err;
}

int sf_no_memory(struct sf_error *error)
{
	return sf_fail(error, -ENOMEM,
		       "out of kernel memory: free some, or lower memory");
}
