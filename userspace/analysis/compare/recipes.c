// SPDX-License-Identifier: GPL-2.0
/* Writes settings, and the bench command that runs them. */
#include <stdlib.h>

#include "analysis/compare/cures.h"
#include "reader/recording/conditions.h"
#include "util/text.h"

#define FEATURES "features:"

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static void start_part(struct buffer *setting, const char *prefix)
{
	buffer_printf(setting, "%s%s", setting->size ? "+" : "", prefix);
}

/* Returns NULL unless both sides have it, and it differs. */
static const char *own_value(const struct comparison *comparison,
			     enum side side, const char *name)
{
	const char *own = side_info(comparison, side, name, UNAVAILABLE);
	const char *other = side_info(comparison, !side, name, UNAVAILABLE);

	if (!strcmp(own, other) || !strcmp(own, UNAVAILABLE) ||
	    !strcmp(other, UNAVAILABLE))
		return NULL;
	return own;
}

char *setting_of(const struct comparison *comparison, enum side side)
{
	const char *given = side_info(comparison, side, "setting", NULL);
	const char *policy = own_value(comparison, side, "policy");
	const char *slice = own_value(comparison, side, "slice_ns");
	struct buffer setting = {};
	struct lines features;
	size_t count = 0;

	if (given)
		return xstrdup(given);
	/* Without bench, only what tells the sides apart is known to have been set. */
	if (policy)
		buffer_printf(&setting, "policy:%s", policy);
	if (slice) {
		start_part(&setting, "slice:");
		buffer_printf(&setting, "%sns", slice);
	}
	features = lines_split(
		own_value(comparison, side, "sched_features") ?: "", " ");
	for (size_t i = 0; i < features.count; i++) {
		if (list_has_item(side_info(comparison, !side, "sched_features",
					    ""),
				  " ", features.items[i]))
			continue;
		if (count++)
			buffer_printf(&setting, ",");
		else
			start_part(&setting, FEATURES);
		buffer_printf(&setting, "%s", features.items[i]);
	}
	lines_free(&features);
	return setting.data ?: xstrdup("default");
}

static const char *bare(const char *feature)
{
	return feature + (starts_with(feature, "NO_") ? strlen("NO_") : 0);
}

/* Appends those of @list that are not @feature, either way round. */
static void keep_features(struct buffer *setting, const char *list,
			  const char *feature)
{
	struct lines all = lines_split(list, ", ");

	for (size_t i = 0; i < all.count; i++)
		if (strcmp(bare(all.items[i]), bare(feature)) != 0)
			buffer_printf(setting, ",%s", all.items[i]);
	lines_free(&all);
}

char *setting_with(const char *base, const char *knob)
{
	size_t prefix_length = strcspn(knob, ":") + 1;
	struct buffer setting = {}, rest = {};

	buffer_printf(&setting, "%s", knob);
	while (*base && strcmp(base, "default") != 0) {
		/* These two come last, and may hold a '+'. */
		bool is_last = starts_with(base, "loader:") ||
			       starts_with(base, "commands:");
		size_t length = strcspn(base, is_last ? "" : "+");
		char *part = xasprintf("%.*s", (int)length, base);

		if (strncmp(part, knob, prefix_length) != 0)
			buffer_printf(&rest, "+%s", part);
		else if (starts_with(knob, FEATURES))
			keep_features(&setting, part + prefix_length,
				      knob + prefix_length);
		free(part);
		base += length + !!base[length];
	}
	buffer_printf(&setting, "%s", rest.data ?: "");
	buffer_free(&rest);
	return setting.data;
}

static void append_option(struct buffer *line, const char *flag,
			  const char *value)
{
	if (!value || !*value)
		return;
	buffer_printf(line, " --%s ", flag);
	text_quote(line, value);
}

static void append_recording_options(struct buffer *line,
				     const struct comparison *comparison,
				     const struct pairs *info)
{
	static const char *const parts[] = { "heading", "name", "unit",
					     "better" };
	const struct pairs *options = &comparison->options;

	if (*pairs_get(options, "cgroup", ""))
		append_option(line, "cgroup", pairs_get(options, "cgroup", ""));
	else if (strcmp(pairs_get(options, "target", ""), "processes") != 0)
		buffer_printf(line, " --all");
	append_option(line, "from", pairs_get(options, "from", NULL));
	append_option(line, "role", pairs_get(options, "roles", NULL));
	for (size_t i = 0; i < MAX_METRICS && !*metrics_benchmark(info); i++) {
		const char *pattern = metric_info(info, i, "pattern", NULL);

		append_option(line, "metric", pattern);
		for (size_t j = 0; pattern && j < ARRAY_SIZE(parts); j++)
			append_option(line, parts[j],
				      metric_info(info, i, parts[j], NULL));
	}
}

char *bench_command_for(const struct comparison *comparison, enum side side,
			const struct cure *cures, size_t count)
{
	const struct pairs *info = &comparison->sides[side].items[0].info;
	char *base = setting_of(comparison, side);
	struct buffer line = {};

	buffer_printf(&line, "schedflow bench");
	append_option(&line, "under", base);
	for (size_t i = 0; i < count; i++)
		append_option(&line, "under", cures[i].setting);
	append_recording_options(&line, comparison, info);
	buffer_printf(&line, " -- %s", pairs_get(info, "workload", "COMMAND"));
	free(base);
	return text_restore_backslashes(line.data);
}
