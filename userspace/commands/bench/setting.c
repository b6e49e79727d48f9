// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "commands/bench/journal.h"
#include "reader/kernel/conditions.h"
#include "reader/kernel/policy.h"
#include "util/message.h"

#define MAX_NAME 40

static int check_policy(const char *value)
{
	struct policy policy;

	return policy_parse(value, &policy);
}

static int check_nice(const char *value)
{
	return nice_apply(value, 0);
}

static int check_cpus(const char *value)
{
	return cpus_apply(value, 0);
}

static const struct part_kind policy_part = {
	.prefix = "policy:", .flag = "--policy", .check = check_policy
};
static const struct part_kind nice_part = {
	.prefix = "nice:", .flag = "--nice", .check = check_nice
};
static const struct part_kind cpus_part = {
	.prefix = "cpus:", .flag = "--cpus", .check = check_cpus
};

static const struct part_kind *const kinds[] = {
	&policy_part, &nice_part, &cpus_part,	&features_part,
	&slice_part,  &scx_part,  &loader_part, &commands_part,
};

static bool fits_in_name(char letter)
{
	return isalnum((unsigned char)letter) || letter == '_' ||
	       letter == '-' || letter == '.';
}

static char *make_name(const char *text, size_t length)
{
	struct buffer name = {};

	for (size_t i = 0; i < length && name.size < MAX_NAME; i++) {
		if (isalnum((unsigned char)text[i]) ||
		    (name.size && fits_in_name(text[i])))
			buffer_append(&name, &text[i], 1);
		else if (name.size && name.data[name.size - 1] != '-')
			buffer_append(&name, "-", 1);
	}
	return name.data ?: xstrdup("setting");
}

/* A file or a loader is known by its base name. */
static char *name_after(const struct part *part)
{
	char *word = xasprintf("%.*s", (int)strcspn(part->value, " \t"),
			       part->value);
	const char *base = basename(word);
	char *name = make_name(base, strcspn(base, "."));

	free(word);
	return name;
}

static char *default_name(const struct bench_setting *setting, const char *text)
{
	const struct part *only = setting->nr_parts == 1 ? setting->parts :
							   NULL;

	if (only && (only->kind == &scx_part || only->kind == &loader_part))
		return name_after(only);
	if (only && only->kind == &commands_part)
		return xstrdup("commands");
	return make_name(text, strlen(text));
}

const struct part_kind *part_kind_of(const char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!strncmp(text, kinds[i]->prefix, strlen(kinds[i]->prefix)))
			return kinds[i];
	return NULL;
}

/* Returns the end of the part, or NULL. */
static const char *parse_part(struct bench_setting *setting, const char *text)
{
	const struct part_kind *kind = part_kind_of(text);
	const char *value = kind ? text + strlen(kind->prefix) : "";
	size_t length = kind ? strcspn(value, kind->takes_the_rest ? "" : "+") :
			       0;
	struct part *part;

	if (!length) {
		set_error(
			"give default, policy:NAME, nice:N, cpus:LIST, features:LIST, slice:TIME, scx:FILE, loader:COMMAND or 'commands:ON ;; OFF'");
		return NULL;
	}
	part = ARRAY_PUSH(setting->parts, setting->nr_parts);
	part->kind = kind;
	part->value = xasprintf("%.*s", (int)length, value);
	if (kind == &policy_part)
		setting->policy = part->value;
	return kind->check && kind->check(part->value) ? NULL : value + length;
}

int setting_parse(struct bench_setting *setting, const char *text)
{
	const char *start = text, *rest;

	while (fits_in_name(*start))
		start++;
	if (*start == '=' && start > text)
		setting->name = make_name(text, start++ - text);
	else
		start = text;

	for (rest = start; strcmp(start, "default") != 0; rest++) {
		rest = parse_part(setting, rest);
		if (!rest)
			return fail("--under '%s': %s", text, last_error());
		if (!*rest)
			break;
	}
	setting->text = xstrdup(start);
	if (!setting->name)
		setting->name = default_name(setting, start);
	return 0;
}

int setting_apply(struct bench_setting *setting, const struct shell *shell)
{
	for (size_t i = 0; i < setting->nr_parts; i++) {
		struct part *part = &setting->parts[i];

		part->shell = shell;
		if (part->kind->apply && part->kind->apply(part))
			return -1;
	}
	if (!setting->conditions.count)
		conditions_read(&setting->conditions);
	return 0;
}

int setting_verify(struct bench_setting *setting)
{
	char *changes;

	for (size_t i = 0; i < setting->nr_parts; i++) {
		struct part *part = &setting->parts[i];

		if (part->kind->verify && part->kind->verify(part))
			return -1;
	}
	changes = conditions_changed(&setting->conditions);
	if (!changes)
		return 0;
	set_error("the conditions are no longer those of its first run: %s",
		  changes);
	free(changes);
	return -1;
}

int setting_restore(struct bench_setting *setting)
{
	int result = 0;

	/* One that fails must not keep the others from being restored. */
	for (size_t i = setting->nr_parts; i--;) {
		struct part *part = &setting->parts[i];

		if (part->is_applied && part->kind->restore(part))
			result = -1;
		part->is_applied = false;
	}
	/* What failed is told now, and left to the user. */
	journal_clear();
	return result;
}
