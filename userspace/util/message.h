/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A function that fails returns -1 or NULL, and leaves a sentence with the
 * cause and the cure in last_error(). The command decides where that goes.
 * Each thread has its own last error.
 */
#ifndef SCHEDFLOW_UTIL_MESSAGE_H
#define SCHEDFLOW_UTIL_MESSAGE_H

#include <stdbool.h>

#include "util/memory.h"

/* A usage error, or a failure of any command but record. */
#define EXIT_ERROR 2

/* Keeps errno. An argument may be last_error(). */
void set_error(const char *format, ...) PRINTF_LIKE(1);
const char *last_error(void);

#define fail(...) (set_error(__VA_ARGS__), -1)

/* Prints a line to stderr, escaped, so arguments may be untrusted. */
void message(const char *format, ...) PRINTF_LIKE(1);

/* Whether message() would get through, rather than wait for a reader. */
bool stderr_has_room(void);

#endif /* SCHEDFLOW_UTIL_MESSAGE_H */
