// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/memory.h"
#include "util/message.h"

void *must_have(void *allocated)
{
	if (!allocated) {
		fputs("schedflow: out of memory\n", stderr);
		exit(EXIT_ERROR);
	}
	return allocated;
}

char *xstrdup(const char *text)
{
	return must_have(strdup(text));
}

char *xvasprintf(const char *format, va_list args)
{
	char *text;

	return must_have(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	return text;
}

void *array_grow(void *array, size_t count, size_t element_size)
{
	/* The capacity is the next power of two, so it need not be stored. */
	if (!(count & (count - 1)))
		array = must_have(reallocarray(array, count ? 2 * count : 1,
					       element_size));
	memset((char *)array + count * element_size, 0, element_size);
	return array;
}

void *buffer_extend(struct buffer *buffer, size_t size)
{
	size_t needed = buffer->size + size + 1;
	char *added;

	if (needed > buffer->capacity) {
		buffer->capacity = needed + buffer->size;
		buffer->data =
			must_have(realloc(buffer->data, buffer->capacity));
	}
	added = buffer->data + buffer->size;
	buffer->size += size;
	return memset(added, 0, size + 1);
}

void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
	void *added = buffer_extend(buffer, size);

	if (size)
		memcpy(added, data, size);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	buffer_append(buffer, text, strlen(text));
	free(text);
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){};
}

void lines_add(struct lines *lines, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	*ARRAY_PUSH(lines->items, lines->count) = xvasprintf(format, args);
	va_end(args);
}

long lines_find(const struct lines *lines, const char *text)
{
	for (size_t i = 0; i < lines->count; i++)
		if (!strcmp(lines->items[i], text))
			return (long)i;
	return -1;
}

struct lines lines_split(const char *text, const char *separators)
{
	struct lines lines = {};

	while (*(text += strspn(text, separators))) {
		size_t length = strcspn(text, separators);

		lines_add(&lines, "%.*s", (int)length, text);
		text += length;
	}
	return lines;
}

void lines_free(struct lines *lines)
{
	for (size_t i = 0; i < lines->count; i++)
		free(lines->items[i]);
	free(lines->items);
	*lines = (struct lines){};
}
