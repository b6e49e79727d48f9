// SPDX-License-Identifier: GPL-2.0
/*
 * Puts a star for each number or random id in a task's name, so that pool-3-job-17
 * and conn-7f3a9c01 stand for their kind. Letters and digits form words, and
 * anything else separates them.
 */
#include "task/calls.h"

/* The kernel cuts names to this, often in the middle of an id. */
#define CUT_LENGTH 15

/* A shorter run of hex digits could as well be a word, such as cc1 or feed. */
#define LEAST_HEX 6
#define LEAST_CUT_HEX 3
#define LEAST_MIXED 5

/* Between numbers that make one star, as in 3:1, 10.0.0.1 or a UUID. */
#define JOINTS ":/-._"

/* Unlike isalnum(), this leaves the bytes of UTF-8 alone. */
static bool is_in_word(char c)
{
	return isascii(c) && isalnum(c);
}

static bool has_digit(const char *at, const char *end)
{
	while (at < end && !isdigit(*at))
		at++;
	return at < end;
}

/* As in 7f3a, but not in vda1. */
static bool has_letter_after_digit(const char *at, const char *end)
{
	for (; at + 1 < end; at++)
		if (isdigit(at[0]) && !isdigit(at[1]))
			return true;
	return false;
}

/* Returns where the id that ends the word begins; or @end, if it has none. */
static const char *find_id(const char *word, const char *end, bool is_first,
			   bool is_cut)
{
	const char *hex = end;

	while (hex > word && isxdigit(hex[-1]))
		hex--;
	if (hex == word + 2 && strstarts(word, "0x"))
		return word;
	if (!is_first && hex == word &&
	    (has_digit(word, end) ||
	     end - word >= (is_cut ? LEAST_CUT_HEX : LEAST_HEX)))
		return word;
	if (!is_first && end - word >= LEAST_MIXED &&
	    has_letter_after_digit(word, end))
		return word;
	if (end - hex >= LEAST_HEX &&
	    (hex == word ? has_digit(hex, end) :
			   has_letter_after_digit(hex, end)))
		return hex;
	return end;
}

/* Returns the new end of @name. Numbers with only joints between them are one. */
static char *put_star(const char *name, char *end)
{
	char *at = end;

	while (at > name && strchr(JOINTS, at[-1]))
		at--;
	if (at > name && at[-1] == '*')
		return at;
	*end = '*';
	return end + 1;
}

/* In place: the result is never longer, but for a star after a name that was cut. */
void sf_fold_name(char *name)
{
	bool is_cut = strlen(name) == CUT_LENGTH;
	const char *in = name, *end, *id;
	char *out = name, *star;

	while (*in) {
		for (end = in; is_in_word(*end);)
			end++;
		if (end == in) {
			*out++ = *in++;
			continue;
		}
		id = find_id(in, end, in == name, is_cut && !*end);
		for (; in < id; in++)
			if (isdigit(*in))
				out = put_star(name, out);
			else
				*out++ = *in;
		if (id < end)
			out = put_star(name, out);
		in = end;
	}
	*out = '\0';

	star = strrchr(name, '*');
	/* H marks a kworker of high priority. */
	if (star && !star[1 + strspn(star + 1, JOINTS "H")])
		star[1] = '\0';
	/* pool-10-thread- has lost the number that pool-9-thread-1 still has. */
	else if (star && is_cut && strchr(JOINTS, out[-1]))
		memcpy(out, "*", 2);
}
