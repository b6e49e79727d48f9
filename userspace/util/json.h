/* SPDX-License-Identifier: GPL-2.0 */
/* Short names for building JSON, in which NULL is null. Text has to be escaped. */
#ifndef SCHEDFLOW_UTIL_JSON_H
#define SCHEDFLOW_UTIL_JSON_H

#include <json-c/json.h>
#include <linux/types.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>

#include "util/memory.h"

static inline json_object *new_object(void)
{
	return must_have(json_object_new_object());
}

static inline json_object *new_array(void)
{
	return must_have(json_object_new_array());
}

static inline json_object *number(__u64 value)
{
	return must_have(json_object_new_uint64(value));
}

/* JSON has no infinity and no NaN. */
static inline json_object *real(double value)
{
	char text[32];

	if (!isfinite(value))
		return NULL;
	snprintf(text, sizeof(text), "%.15g", value);
	return must_have(json_object_new_double_s(value, text));
}

static inline json_object *string(const char *text)
{
	return text ? must_have(json_object_new_string(text)) : NULL;
}

static inline json_object *boolean(bool value)
{
	return must_have(json_object_new_boolean(value));
}

/* These two return @value, for the caller to fill. */
static inline json_object *put(json_object *object, const char *key,
			       json_object *value)
{
	json_object_object_add(object, key, value);
	return value;
}

static inline json_object *append(json_object *array, json_object *value)
{
	json_object_array_add(array, value);
	return value;
}

/* These three take null for an empty object or array. */
static inline json_object *member_of(const json_object *object, const char *key)
{
	return json_object_object_get(object, key);
}

static inline size_t length_of(const json_object *array)
{
	return array ? json_object_array_length(array) : 0;
}

static inline json_object *item_of(const json_object *array, size_t index)
{
	return array ? json_object_array_get_idx(array, index) : NULL;
}

static inline __u64 number_in(const json_object *object, const char *key)
{
	return json_object_get_uint64(member_of(object, key));
}

static inline json_object *strings(const struct lines *lines)
{
	json_object *array = new_array();

	for (size_t i = 0; i < lines->count; i++)
		append(array, string(lines->items[i]));
	return array;
}

/* Prints @top and frees it. */
static inline void print_json(json_object *top)
{
	const char *text = json_object_to_json_string_ext(
		top, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
			     JSON_C_TO_STRING_NOSLASHESCAPE);

	puts(must_have((void *)text));
	json_object_put(top);
}

#endif /* SCHEDFLOW_UTIL_JSON_H */
