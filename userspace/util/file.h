/* SPDX-License-Identifier: GPL-2.0 */
/* These set errno when they fail, and leave the wording to the caller. */
#ifndef SCHEDFLOW_UTIL_FILE_H
#define SCHEDFLOW_UTIL_FILE_H

#include <linux/types.h>
#include <stdbool.h>

#include "util/memory.h"

/* Each appends all that there is to @content. */
int read_to_end(int fd, struct buffer *content);
int read_file(const char *path, struct buffer *content);

/* Returns the first line, allocated and without its newline, or NULL. */
char *read_first_line(const char *path);

/* Reads a file that holds one decimal number. */
int read_number(const char *path, __u64 *value);

int write_file(const char *path, const char *text);
int write_all(int fd, const void *data, size_t size);
bool file_exists(const char *path);

/* Under sudo, gives what is open at @fd to the user who ran that. */
int give_to_user(int fd);

/*
 * Runs a tool from PATH or /sbin, and collects its stdout and stderr without
 * the last newline. Returns 0 if it succeeded, 1 if not, -1 if it did not run.
 */
int run_tool(const char *const argv[], struct buffer *output);

#endif /* SCHEDFLOW_UTIL_FILE_H */
