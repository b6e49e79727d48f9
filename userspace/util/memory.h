/* SPDX-License-Identifier: GPL-2.0 */
/* Allocation that ends the program when it fails, and growing arrays. */
#ifndef SCHEDFLOW_UTIL_MEMORY_H
#define SCHEDFLOW_UTIL_MEMORY_H

#include <stdarg.h>
#include <stddef.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

void *must_have(void *allocated) __attribute__((returns_nonnull));
char *xstrdup(const char *text);
char *xvasprintf(const char *format, va_list args);
char *xasprintf(const char *format, ...) PRINTF_LIKE(1);

/* Makes room for element @count and zeroes it. Returns the moved array. */
void *array_grow(void *array, size_t count, size_t element_size);

/* Appends a zeroed element, and yields its address. */
#define ARRAY_PUSH(array, count)                                      \
	({                                                            \
		(array) = array_grow(array, count, sizeof(*(array))); \
		&(array)[(count)++];                                  \
	})

/* Bytes. Once anything was added, a NUL that is not counted follows them. */
struct buffer {
	char *data;
	size_t size;
	size_t capacity;
};

/* Appends @size zero bytes, and returns their address. */
void *buffer_extend(struct buffer *buffer, size_t size);
void buffer_append(struct buffer *buffer, const void *data, size_t size);
void buffer_printf(struct buffer *buffer, const char *format, ...)
	PRINTF_LIKE(2);
void buffer_free(struct buffer *buffer);

/* A list of allocated strings. */
struct lines {
	char **items;
	size_t count;
};

void lines_add(struct lines *lines, const char *format, ...) PRINTF_LIKE(2);

/* Returns the place of @text, or -1. */
long lines_find(const struct lines *lines, const char *text);

/* Leaves out what would be empty. */
struct lines lines_split(const char *text, const char *separators);
void lines_free(struct lines *lines);

#endif /* SCHEDFLOW_UTIL_MEMORY_H */
