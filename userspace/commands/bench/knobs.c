// SPDX-License-Identifier: GPL-2.0
/* The parts of a setting that are files in debugfs: features, and the slice. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "commands/bench/journal.h"
#include "reader/kernel/knobs.h"
#include "reader/recording/conditions.h"
#include "util/message.h"
#include "util/units.h"

#define FEATURES "features"

static char *read_knob(const char *name)
{
	char *line = knob_read(name);

	if (!line)
		set_error(
			"cannot read sched/%s in debugfs: %m; %s", name,
			errno == ENOENT ?
				"use a kernel with CONFIG_DEBUG_FS and CONFIG_SCHED_DEBUG" :
				"run as root, without lockdown");
	return line;
}

static int write_knob(const char *name, const char *value)
{
	if (knob_write(name, value))
		return fail("cannot write %s to sched/%s in debugfs: %m", value,
			    name);
	return 0;
}

/* Calls @visit for each feature in @list, with all that the kernel shows. */
static int visit_features(const char *list,
			  int (*visit)(const char *feature, const char *shown))
{
	char *shown = read_knob(FEATURES);
	char *copy = xstrdup(list), *rest = copy;
	int result = shown ? 0 : -1;
	const char *feature;

	while (!result && (feature = strsep(&rest, ", ")))
		if (*feature)
			result = visit(feature, shown);
	free(copy);
	free(shown);
	return result;
}

static int check_feature(const char *feature, const char *shown)
{
	char *negated = xasprintf("NO_%s", feature);
	const char *opposite = strncmp(feature, "NO_", 3) ? negated :
							    feature + 3;
	bool known = list_has_item(shown, " ", feature) ||
		     list_has_item(shown, " ", opposite);

	free(negated);
	if (!known)
		return fail(
			"this kernel has no scheduler feature %s; see sched/features in debugfs",
			feature);
	return 0;
}

static int set_feature(const char *feature, const char *shown)
{
	return list_has_item(shown, " ", feature) ?
		       0 :
		       write_knob(FEATURES, feature);
}

static int verify_feature(const char *feature, const char *shown)
{
	if (!list_has_item(shown, " ", feature))
		return fail("the feature %s is not in force", feature);
	return 0;
}

static int save(struct part *part, const char *name)
{
	free(part->saved);
	part->saved = read_knob(name);
	part->is_applied = part->saved && !journal_add(part, part->saved);
	return part->is_applied ? 0 : -1;
}

static int apply_features(struct part *part)
{
	if (visit_features(part->value, check_feature) || save(part, FEATURES))
		return -1;
	return visit_features(part->value, set_feature);
}

static int verify_features(struct part *part)
{
	return visit_features(part->value, verify_feature);
}

static int restore_features(struct part *part)
{
	return visit_features(part->saved, set_feature);
}

const struct part_kind features_part = {
	.prefix = "features:",
	.apply = apply_features,
	.verify = verify_features,
	.restore = restore_features,
};

static int parse_slice(const char *value, __u64 *ns)
{
	/* A bare number would count as seconds, and the file holds 32 bits. */
	if (parse_duration("slice", value, ns) || *ns > NS_PER_S ||
	    !value[strspn(value, DIGITS ".")])
		return fail("'%s' is not a slice of up to 1s, such as 10ms",
			    value);
	return 0;
}

static int check_slice(const char *value)
{
	__u64 ns;

	return parse_slice(value, &ns);
}

static int apply_slice(struct part *part)
{
	char *text;
	int result;
	__u64 ns;

	if (parse_slice(part->value, &ns) || save(part, slice_knob()))
		return -1;
	text = xasprintf("%llu", ns);
	result = write_knob(slice_knob(), text);
	free(text);
	return result;
}

static int verify_slice(struct part *part)
{
	char *shown = read_knob(slice_knob());
	__u64 wanted_ns;
	bool holds = shown && !parse_slice(part->value, &wanted_ns) &&
		     strtoull(shown, NULL, 10) == wanted_ns;

	free(shown);
	return holds ? 0 : fail("the slice is not %s", part->value);
}

static int restore_slice(struct part *part)
{
	return write_knob(slice_knob(), part->saved);
}

const struct part_kind slice_part = {
	.prefix = "slice:",
	.check = check_slice,
	.apply = apply_slice,
	.verify = verify_slice,
	.restore = restore_slice,
};
