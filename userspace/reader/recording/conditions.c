// SPDX-License-Identifier: GPL-2.0
#include <stdbool.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "reader/recording/conditions.h"
#include "util/memory.h"
#include "util/message.h"

#define AS_KIND(name, separator) { #name, separator },

const struct condition_kind condition_kinds[] = {
	/* clang-format off */
	SYSTEM_CONDITIONS(AS_KIND)
	RUN_CONDITIONS(AS_KIND)
	{},
	/* clang-format on */
};

bool list_has_item(const char *list, const char *separator, const char *item)
{
	char *haystack = xasprintf("%s%s%s", separator, list, separator);
	char *needle = xasprintf("%s%s%s", separator, item, separator);
	bool found = strstr(haystack, needle);

	free(haystack);
	free(needle);
	return found;
}

/* Returns the items of @list that @other lacks. */
static char *items_beyond(const char *list, const char *other,
			  const char *separator)
{
	char *items = xstrdup(list), *next;
	struct buffer text = {};

	for (char *item = items; item; item = next) {
		next = strstr(item, separator);
		if (next) {
			*next = '\0';
			next += strlen(separator);
		}
		if (!list_has_item(other, separator, item))
			buffer_printf(&text, "%s%s", text.size ? separator : "",
				      item);
	}
	free(items);
	return text.data ?: xstrdup("(none)");
}

char *condition_change(const char *name, const char *before, const char *after)
{
	const struct condition_kind *kind = condition_kinds;
	char *gone, *come, *text;

	if (!strcmp(before, after))
		return NULL;
	while (kind->name && strcmp(kind->name, name) != 0)
		kind++;
	if (!kind->separator)
		return xasprintf("%s, %s -> %s", name, before, after);

	gone = items_beyond(before, after, kind->separator);
	come = items_beyond(after, before, kind->separator);
	text = xasprintf("%s, %s -> %s", name, gone, come);
	free(gone);
	free(come);
	return text;
}

static const char *const policies[] = {
	[SCHED_OTHER] = "other", [SCHED_FIFO] = "fifo",
	[SCHED_RR] = "rr",	 [SCHED_BATCH] = "batch",
	[SCHED_IDLE] = "idle",	 [SCHED_DEADLINE] = "deadline",
	[POLICY_EXT] = "ext",
};

const char *policy_name(unsigned int number)
{
	return number < ARRAY_SIZE(policies) && policies[number] ?
		       policies[number] :
		       "?";
}

const char *parse_better(const char *text)
{
	if (!strcasecmp(text, "higher"))
		return "higher";
	if (!strcasecmp(text, "lower"))
		return "lower";
	set_error("--better: '%s' is neither higher nor lower", text);
	return NULL;
}
