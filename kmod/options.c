// SPDX-License-Identifier: GPL-2.0
/* Parses and prints options. A bad value leaves the option as it was. */
#include "options.h"

void sf_options_init(struct sf_options *options)
{
	memset(options, 0, sizeof(*options));
	options->engine.memory = SF_AUTO;
	options->engine.max_tasks = SF_AUTO;
	options->engine.culprit_min = 100000;
	options->engine.long_wait = 1000000;
	options->engine.stack_min = SF_NEVER;
	options->engine.stop_above = SF_NEVER;
	options->stack_rate = 5000;
	options->table_wait = 1000000000;
	options->group = SF_GROUP_FUNCTION;
}

/* Largest first, and ended by a NULL suffix. */
struct unit {
	const char *suffix;
	u64 scale;
};

/* The micro sign and the Greek mu look alike. */
static const struct unit time_units[] = {
	{ "s", 1000000000 },   { "sec", 1000000000 },
	{ "ms", 1000000 },     { "us", 1000 },
	{ "\xc2\xb5s", 1000 }, { "\xce\xbcs", 1000 },
	{ "ns", 1 },	       {},
};

static const struct unit size_units[] = {
	{ "G", SZ_1G },
	{ "GiB", SZ_1G },
	{ "GB", SZ_1G },
	{ "M", SZ_1M },
	{ "MiB", SZ_1M },
	{ "MB", SZ_1M },
	{ "K", SZ_1K },
	{ "KiB", SZ_1K },
	{ "KB", SZ_1K },
	{ "", 1 },
	{},
};

static const struct unit no_units[] = { { "", 1 }, {} };

struct option {
	const char *name;
	bool (*parse)(const struct option *option, void *field, char *text);
	void (*show)(const struct option *option, const void *field, char *buf);
	size_t offset;
	const struct unit *units;
	u64 least, most; /* of a number; @most is also the size of a text */
	const char *expected;
};

/* Reads 12 or 1.5 as @digits / @divisor. Returns what follows, or NULL. */
static const char *parse_decimal(const char *text, u64 *digits, u64 *divisor)
{
	bool any = false, fraction = false;

	for (*digits = 0, *divisor = 1;; text++) {
		if (*text == '.' && !fraction) {
			fraction = true;
			continue;
		}
		if (!isdigit(*text))
			return any ? text : NULL;
		any = true;
		if (check_mul_overflow(*digits, 10ULL, digits) ||
		    check_add_overflow(*digits, (u64)(*text - '0'), digits) ||
		    (fraction && check_mul_overflow(*divisor, 10ULL, divisor)))
			return NULL;
	}
}

static bool parse_quantity(const char *text, const struct unit *unit,
			   u64 *value)
{
	u64 digits, divisor;

	text = parse_decimal(text, &digits, &divisor);
	if (!text)
		return false;
	text = skip_spaces(text);

	/* Zero needs no unit. */
	while (unit->suffix && strcasecmp(text, unit->suffix) &&
	       (digits || *text))
		unit++;
	if (!unit->suffix || check_mul_overflow(digits, unit->scale, value))
		return false;
	if (unit->scale == 1 && *value % divisor)
		return false;
	*value /= divisor;
	return true;
}

static bool parse_number(const struct option *option, void *field, char *text)
{
	u64 value;

	if (!parse_quantity(text, option->units, &value) ||
	    value < option->least || value > option->most)
		return false;
	*(u64 *)field = value;
	return true;
}

static void show_number(const struct option *option, const void *field,
			char *buf)
{
	const struct unit *unit = option->units;
	u64 value = *(const u64 *)field;

	while (value % unit->scale)
		unit++;
	snprintf(buf, SF_VALUE_SIZE, "%llu%s", value / unit->scale,
		 value ? unit->suffix : "");
}

static bool parse_threshold(const struct option *option, void *field,
			    char *text)
{
	if (strcmp(text, "off"))
		return parse_number(option, field, text);
	*(u64 *)field = SF_NEVER;
	return true;
}

static void show_threshold(const struct option *option, const void *field,
			   char *buf)
{
	if (*(const u64 *)field == SF_NEVER)
		strscpy(buf, "off", SF_VALUE_SIZE);
	else
		show_number(option, field, buf);
}

static bool parse_size(const struct option *option, void *field, char *text)
{
	if (strcasecmp(text, "auto"))
		return parse_number(option, field, text);
	*(u64 *)field = SF_AUTO;
	return true;
}

static void show_size(const struct option *option, const void *field, char *buf)
{
	if (*(const u64 *)field == SF_AUTO)
		strscpy(buf, "auto", SF_VALUE_SIZE);
	else
		show_number(option, field, buf);
}

static bool parse_text(const struct option *option, void *field, char *text)
{
	if (strlen(text) >= option->most)
		return false;
	strscpy(field, text, option->most);
	return true;
}

static void show_text(const struct option *option, const void *field, char *buf)
{
	strscpy(buf, field, SF_VALUE_SIZE);
}

static bool parse_rules(const struct option *option, void *field, char *text)
{
	struct sf_rules rules;

	sf_rules_tidy(text);
	return sf_rules_parse(&rules, text) && parse_text(option, field, text);
}

static bool parse_flag(const struct option *option, void *field, char *text)
{
	if (strcmp(text, "0") && strcmp(text, "1"))
		return false;
	*(bool *)field = *text == '1';
	return true;
}

static void show_flag(const struct option *option, const void *field, char *buf)
{
	strscpy(buf, *(const bool *)field ? "1" : "0", SF_VALUE_SIZE);
}

static const char *const group_names[] = {
	[SF_GROUP_FUNCTION] = "function", [SF_GROUP_FOLDED] = "folded",
	[SF_GROUP_NAME] = "name",	  [SF_GROUP_PROCESS] = "process",
	[SF_GROUP_THREAD] = "thread",	  [SF_GROUP_CGROUP] = "cgroup",
};

static bool parse_group(const struct option *option, void *field, char *text)
{
	enum sf_group group;

	for (group = 0; group < ARRAY_SIZE(group_names); group++) {
		if (!strcmp(text, group_names[group])) {
			*(enum sf_group *)field = group;
			return true;
		}
	}
	return false;
}

static void show_group(const struct option *option, const void *field,
		       char *buf)
{
	strscpy(buf, group_names[*(const enum sf_group *)field], SF_VALUE_SIZE);
}

static bool parse_pids(const struct option *option, void *field, char *text)
{
	struct sf_pid_list list = {};
	const char *rest = text;
	u64 pid, divisor;

	while (*(rest += strspn(rest, ", \t\r\n"))) {
		rest = parse_decimal(rest, &pid, &divisor);
		if (!rest || divisor != 1 || !pid || pid > INT_MAX ||
		    list.count == SF_MAX_PIDS)
			return false;
		list.pids[list.count++] = pid;
	}
	*(struct sf_pid_list *)field = list;
	return true;
}

static void show_pids(const struct option *option, const void *field, char *buf)
{
	const struct sf_pid_list *list = field;
	u32 i, len = 0;

	buf[0] = '\0';
	for (i = 0; i < list->count; i++)
		len += snprintf(buf + len, SF_VALUE_SIZE - len, "%s%u",
				i ? "," : "", list->pids[i]);
}

#define FIELD(type, member)                         \
	.parse = parse_##type, .show = show_##type, \
	.offset = offsetof(struct sf_options, member)

#define DURATION(member)                                                    \
	.name = #member, FIELD(number, engine.member), .units = time_units, \
	.most = U64_MAX, .expected = "a time such as 500us, 0.5ms or 1s"

static const struct option table[SF_NR_OPTIONS] = {
	[SF_OPTION_GROUP] = {
		.name = "group",
		FIELD(group, group),
		.expected = "function, folded, name, process, thread or cgroup",
	},
	[SF_OPTION_PIDS] = {
		.name = "pids",
		FIELD(pids, pids),
		.expected = "up to 32 pids such as 12,34, or nothing",
	},
	[SF_OPTION_CGROUP] = {
		.name = "cgroup",
		FIELD(text, cgroup),
		.most = SF_VALUE_SIZE,
		.expected = "a path of under 512 bytes",
	},
	[SF_OPTION_FROM] = {
		.name = "from",
		FIELD(text, engine.from),
		.most = SF_NAME_SIZE,
		.expected = "a role's name of under 64 bytes",
	},
	[SF_OPTION_CULPRIT_MIN] = { DURATION(culprit_min) },
	[SF_OPTION_SLOW_FLOW] = { DURATION(slow_flow) },
	[SF_OPTION_LONG_WAIT] = { DURATION(long_wait) },
	[SF_OPTION_MEMORY] = {
		.name = "memory",
		FIELD(size, engine.memory),
		.units = size_units,
		.least = SZ_2M,
		.most = 16ULL * SZ_1G,
		.expected = "auto, or a size from 2M to 16G",
	},
	[SF_OPTION_MAX_TASKS] = {
		.name = "max_tasks",
		FIELD(size, engine.max_tasks),
		.units = no_units,
		.least = 16,
		.most = SF_MOST_TASKS,
		.expected = "auto, or a number from 16 to 1048576",
	},
	[SF_OPTION_STACKS] = {
		.name = "stacks",
		FIELD(threshold, engine.stack_min),
		.units = time_units,
		.most = U64_MAX / 2,
		.expected = "off, or a time such as 500us, 0.5ms or 1s",
	},
	[SF_OPTION_PROFILE] = {
		.name = "profile",
		FIELD(number, profile),
		.units = no_units,
		.most = 10000,
		.expected = "up to 10000 samples a second, or 0 for none",
	},
	[SF_OPTION_STACK_RATE] = {
		.name = "stack_rate",
		FIELD(number, stack_rate),
		.units = no_units,
		.most = 10000000,
		.expected = "up to 10000000 stacks a second, or 0 for no limit",
	},
	[SF_OPTION_TABLE_WAIT] = {
		.name = "table_wait",
		FIELD(number, table_wait),
		.units = time_units,
		.most = 60000000000,
		.expected = "a time of up to 60s, such as 500ms",
	},
	[SF_OPTION_DECISIONS] = {
		.name = "decisions",
		FIELD(flag, engine.decisions),
		.expected = "0 or 1",
	},
	[SF_OPTION_WAKEUPS_ONLY] = {
		.name = "wakeups_only",
		FIELD(flag, engine.wakeups_only),
		.expected = "0 or 1",
	},
	[SF_OPTION_STOP_ABOVE] = {
		.name = "stop_above",
		FIELD(threshold, engine.stop_above),
		.units = time_units,
		.most = U64_MAX / 2,
		.expected = "off, or a time such as 500us, 0.5ms or 1s",
	},
	[SF_OPTION_ROLES] = {
		.name = "roles",
		.parse = parse_rules,
		.show = show_text,
		.offset = offsetof(struct sf_options, roles),
		.most = SF_VALUE_SIZE,
		.expected = "up to 8 rules ROLE=NAME[@depth=N][@child=N-M/PERIOD][@tid=N], joined by commas or line ends",
	},
	[SF_OPTION_COUNTERS] = {
		.name = "counters",
		FIELD(text, counters),
		.most = SF_VALUE_SIZE,
		.expected = "a list of events of under 512 bytes",
	},
	[SF_OPTION_SAMPLE] = {
		.name = "sample",
		FIELD(text, sample),
		.most = SF_VALUE_SIZE,
		.expected = "a list of events of under 512 bytes",
	},
	[SF_OPTION_SAMPLE_PERIOD] = {
		.name = "sample_period",
		FIELD(number, sample_period),
		.units = no_units,
		.most = U32_MAX / 2,
		.expected = "up to 2147483647 events, or 0 to sample at the rate of profile",
	},
};

const char *sf_option_name(enum sf_option_id id)
{
	return table[id].name;
}

/* White space around @value is cut off, in place. */
int sf_option_set(struct sf_options *options, enum sf_option_id id, char *value,
		  struct sf_error *error)
{
	const struct option *option = &table[id];

	value = strim(value);
	if (option->parse(option, (void *)options + option->offset, value))
		return 0;
	return sf_fail(error, -EINVAL, "bad %s \"%.64s\": give %s",
		       option->name, value, option->expected);
}

/* Takes NAME=VALUE, and changes it in place. */
int sf_option_assign(struct sf_options *options, char *assignment,
		     struct sf_error *error)
{
	char *name = strim(strsep(&assignment, "="));
	enum sf_option_id id;

	for (id = 0; assignment && id < SF_NR_OPTIONS; id++)
		if (!strcmp(name, table[id].name))
			return sf_option_set(options, id, assignment, error);
	return sf_fail(
		error, -EINVAL,
		"unknown %s \"%.64s\": write start, stop or NAME=VALUE, with a name from options/",
		assignment ? "option" : "command", name);
}

void sf_option_show(const struct sf_options *options, enum sf_option_id id,
		    char value[SF_VALUE_SIZE])
{
	table[id].show(&table[id], (const void *)options + table[id].offset,
		       value);
}
