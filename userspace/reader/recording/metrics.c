// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "reader/recording/conditions.h"
#include "reader/recording/metrics.h"
#include "util/text.h"

#define MAX_NAME_WIDTH 32

/* A recording's text is escaped. */
#define BACKSLASH "\\x5c"

/* Programs that only start the benchmark. */
#define LAUNCHERS \
	"bash chrt dash env nice numactl perl python python3 sh sudo taskset time timeout"

struct figure metric_key(size_t index, const char *part)
{
	struct figure key;

	snprintf(key.text, sizeof(key.text), "metric%.0zu%s%s",
		 index ? index + 1 : 0, part ? "_" : "", part ?: "");
	return key;
}

const char *metric_info(const struct pairs *info, size_t index,
			const char *part, const char *fallback)
{
	return pairs_get(info, metric_key(index, part).text, fallback);
}

size_t metrics_count(const struct pairs *info)
{
	size_t count = 0;

	while (count < MAX_METRICS &&
	       (metric_info(info, count, "pattern", NULL) ||
		metric_info(info, count, NULL, NULL)))
		count++;
	return count;
}

/* Returns what follows a group, a class, a count or an escape at @at; or @at. */
static const char *skip_syntax(const char *at)
{
	int depth = 0;

	do {
		if (*at == '\\') {
			at += strncmp(at, BACKSLASH, strlen(BACKSLASH)) ?
				      1 :
				      strlen(BACKSLASH);
			/* "\." stands for itself, and "\s" does not. */
			if (*at && (depth || *at != '.'))
				at++;
		} else if (*at && strchr("([{", *at)) {
			depth++;
			at++;
		} else if (depth) {
			depth -= !!strchr(")]}", *at++);
		}
	} while (depth && *at);
	return at;
}

static bool fits_in_word(const char *at, const struct buffer *words)
{
	if (isalnum((unsigned char)*at) || *at & 0x80)
		return true;
	if (*at == '%')
		return words->size;
	return strchr("._-/", *at) && isalnum((unsigned char)at[1]) &&
	       words->size && words->data[words->size - 1] != ' ';
}

static void append_words(struct buffer *words, const char *pattern)
{
	while (*pattern) {
		const char *next = skip_syntax(pattern);

		if (next == pattern && fits_in_word(next++, words))
			buffer_append(words, pattern, 1);
		else if (*next != '.' && words->size &&
			 words->data[words->size - 1] != ' ')
			buffer_append(words, " ", 1);
		pattern = next;
	}
}

char *metric_name(const struct pairs *info, size_t index)
{
	const char *given = metric_info(info, index, "name", NULL);
	struct buffer words = {};
	char *name;

	if (given)
		return text_elide(given, MAX_NAME_WIDTH);
	append_words(&words, metric_info(info, index, "heading", ""));
	append_words(&words, " ");
	append_words(&words, metric_info(info, index, "pattern", ""));
	if (words.size && words.data[words.size - 1] == ' ')
		words.data[--words.size] = '\0';
	if (!words.size)
		buffer_printf(&words, "result%.0zu", index ? index + 1 : 0);
	name = text_elide(words.data, MAX_NAME_WIDTH);
	buffer_free(&words);
	return name;
}

char *metric_title(const struct pairs *info, size_t index)
{
	const char *command = pairs_get(info, "workload", "");
	char *path = xasprintf("%.*s", (int)strcspn(command, " "), command);
	char *program = text_elide(basename(path), MAX_NAME_WIDTH);
	char *name = metric_name(info, index), *title;
	bool is_plain = *program && !strchr(path, '\'') &&
			!list_has_item(LAUNCHERS, " ", program);

	title = xasprintf("%s's %s",
			  *metrics_benchmark(info) ? metrics_benchmark(info) :
			  is_plain		   ? program :
						     "the benchmark",
			  name);
	free(name);
	free(program);
	free(path);
	return title;
}

char *metrics_summary(const struct pairs *info)
{
	struct buffer text = {};

	for (size_t i = 0; i < metrics_count(info); i++) {
		const char *value = metric_info(info, i, NULL, NULL);
		char *name;

		if (!value && *metrics_benchmark(info))
			continue;
		name = metric_name(info, i);
		buffer_printf(&text, "%s%s %s", text.size ? ", " : "", name,
			      value ? format_quantity(strtod(value, NULL),
						      metric_info(info, i,
								  "unit", ""),
						      false)
					      .text :
				      UNAVAILABLE);
		free(name);
	}
	return text.data;
}
