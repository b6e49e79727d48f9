// SPDX-License-Identifier: GPL-2.0
/* What to call the two sides: the first thing that tells them apart. */
#include <stdlib.h>
#include <string.h>

#include "analysis/compare/comparison.h"
#include "util/text.h"

#define MAX_WIDTH 30

/* "old" for old/1.sf and old/2.sf, and "fifo" for runs/fifo-1.sf and so on. */
static char *stem_of_files(const struct runs *runs)
{
	const char *first = runs->items[0].path;
	size_t length = strlen(first), start;

	for (size_t i = 1; i < runs->count; i++)
		while (strncmp(first, runs->items[i].path, length) != 0)
			length--;
	if (length > 3 && !strncmp(first + length - 3, ".sf", 3))
		length -= 3;
	/* Not within a character, and without the start of a run's number. */
	while (length && (strchr(DIGITS "-_./", first[length - 1]) ||
			  (first[length] & 0xc0) == 0x80))
		length--;
	for (start = length; start && first[start - 1] != '/';)
		start--;
	return xasprintf("%.*s", (int)(length - start), first + start);
}

static bool name_sides(struct comparison *comparison, const char *before,
		       const char *after)
{
	if (!*before || !*after || !strcmp(before, after))
		return false;
	comparison->sides[BEFORE].name = text_elide(before, MAX_WIDTH);
	comparison->sides[AFTER].name = text_elide(after, MAX_WIDTH);
	return true;
}

void comparison_name_sides(struct comparison *comparison)
{
	static const char *const keys[] = { "label", "scheduler", "kernel",
					    "policy" };
	char *before, *after;

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (name_sides(comparison,
			       side_info(comparison, BEFORE, keys[i], ""),
			       side_info(comparison, AFTER, keys[i], "")))
			return;
	before = stem_of_files(&comparison->sides[BEFORE]);
	after = stem_of_files(&comparison->sides[AFTER]);
	if (!name_sides(comparison, before, after))
		name_sides(comparison, "the first side", "the second side");
	free(before);
	free(after);
}
