/* SPDX-License-Identifier: GPL-2.0 */
/* Makes untrusted bytes safe to show, and fits text to a width. */
#ifndef SCHEDFLOW_UTIL_TEXT_H
#define SCHEDFLOW_UTIL_TEXT_H

#include <stddef.h>

#define LINE_WIDTH 100

/*
 * Returns allocated, valid UTF-8 in which each byte of a control character,
 * an invisible character, a backslash or an invalid sequence is \xNN. Distinct
 * inputs stay distinct.
 */
char *text_escape(const char *bytes);

/* In place. They harm no terminal, and a command line needs its own. */
char *text_restore_backslashes(char *text);

/* As text_escape(), but what was escaped already stays as it is. */
static inline char *text_escape_again(const char *bytes)
{
	return text_restore_backslashes(text_escape(bytes));
}

/* The functions below take escaped text. Widths are terminal columns. */
size_t text_width(const char *text);

/* Returns an allocated copy, with "..." for its middle if it is too wide. */
char *text_elide(const char *text, size_t width);

/* Likewise, if it has over @size bytes. Characters without width count too. */
char *text_shorten(const char *text, size_t size);

/*
 * Prints @text and a newline, given that the cursor is at @column. Breaks at
 * spaces to stay within LINE_WIDTH, and indents further lines by @indent.
 */
void text_wrap(const char *text, size_t column, size_t indent);

struct buffer;

/* Appends @word as one would type it in a shell. */
void text_quote(struct buffer *line, const char *word);

#endif /* SCHEDFLOW_UTIL_TEXT_H */
