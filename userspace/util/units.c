// SPDX-License-Identifier: GPL-2.0
#include <stdbool.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/message.h"
#include "util/units.h"

/* Leaves room to add a value to the time of day. */
#define LARGEST_VALUE 4e18

#define SPACES " \t\r\n"

struct suffix {
	const char *name;
	double scale;
};

static const struct suffix time_units[] = {
	{ "ns", 1 },	 { "us", 1e3 }, { "\u00b5s", 1e3 }, { "\u03bcs", 1e3 },
	{ "ms", 1e6 },	 { "s", 1e9 },	{ "sec", 1e9 },	    { "", 1e9 },
	{ "min", 60e9 }, { "m", 60e9 }, { "h", 3600e9 },    {},
};

static const struct suffix size_units[] = {
	{ "K", 1 << 10 },
	{ "KB", 1 << 10 },
	{ "KiB", 1 << 10 },
	{ "M", 1 << 20 },
	{ "MB", 1 << 20 },
	{ "MiB", 1 << 20 },
	{ "G", 1 << 30 },
	{ "GB", 1 << 30 },
	{ "GiB", 1 << 30 },
	{ "", 1 },
	{},
};

static const struct suffix no_units[] = { { "", 1 }, {} };

/* Takes white space around the number and the unit, and either case. */
static bool parse_scaled(const char *text, const char *allowed,
			 const struct suffix *units, __u64 *result)
{
	size_t length;
	double value;
	char *suffix;

	text += strspn(text, SPACES);
	value = strtod(text, &suffix);
	if (suffix == text || suffix != text + strspn(text, allowed))
		return false;
	suffix += strspn(suffix, SPACES);
	length = strcspn(suffix, SPACES);
	while (units->name && (strlen(units->name) != length ||
			       strncasecmp(units->name, suffix, length) != 0))
		units++;
	value = value * units->scale + 0.5;
	if (!units->name || suffix[length + strspn(suffix + length, SPACES)] ||
	    value > LARGEST_VALUE)
		return false;
	*result = (__u64)value;
	return true;
}

int parse_moment(const char *option, const char *text, __u64 *ns)
{
	if (parse_scaled(text, DIGITS ".", time_units, ns))
		return 0;
	return fail("%s: '%s' is not a duration such as 500ms, 10s or 2m",
		    option, text);
}

int parse_duration(const char *option, const char *text, __u64 *ns)
{
	if (parse_moment(option, text, ns))
		return -1;
	return *ns ? 0 :
		     fail("%s: '%s' is not a duration above 0", option, text);
}

int parse_size(const char *option, const char *text, __u64 *bytes)
{
	if (parse_scaled(text, DIGITS ".", size_units, bytes) && *bytes)
		return 0;
	return fail("%s: '%s' is not a size such as 64K or 1M", option, text);
}

int parse_count(const char *option, const char *text, __u64 *count)
{
	if (parse_scaled(text, DIGITS, no_units, count) && *count)
		return 0;
	return fail("%s: '%s' is not a number above 0", option, text);
}

/* Three digits in the largest unit that is not more than @value. */
static struct figure format_scaled(__u64 value, double step,
				   const char *const units[4])
{
	double scaled = (double)value;
	struct figure figure;
	int decimals = 0;
	int unit = 0;

	for (; unit < 3 && scaled >= 999.5; unit++)
		scaled /= step;
	if (unit)
		decimals = scaled < 9.995 ? 2 : scaled < 99.95 ? 1 : 0;
	snprintf(figure.text, sizeof(figure.text), "%.*f %s", decimals, scaled,
		 units[unit]);
	return figure;
}

struct figure format_time(__u64 ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };

	return ns ? format_scaled(ns, 1000, units) : (struct figure){ "0" };
}

struct figure format_size(__u64 bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB" };

	return format_scaled(bytes, 1024, units);
}

struct figure format_count(__u64 count)
{
	struct figure figure = {};
	char *out = figure.text;
	char digits[24];
	int length = snprintf(digits, sizeof(digits), "%llu", count);

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*out++ = ',';
		*out++ = digits[i];
	}
	return figure;
}

struct figure format_mean(__u64 sum_ns, __u64 count)
{
	return count ? format_time(sum_ns / count) : (struct figure){ "-" };
}

struct figure format_share(__u64 part, __u64 whole)
{
	struct figure figure = { "-" };
	double percent;

	if (!whole)
		return figure;
	percent = 100.0 * (double)part / (double)whole;
	if (part && percent <= 0.5)
		return (struct figure){ "<1%" };
	snprintf(figure.text, sizeof(figure.text), "%.0f%%", percent);
	return figure;
}

struct figure format_count_share(__u64 part, __u64 whole)
{
	struct figure figure = format_share(part, whole);

	if (whole && whole < FEW_SAMPLES)
		snprintf(figure.text, sizeof(figure.text), "%u of %u",
			 (unsigned int)part, (unsigned int)whole);
	return figure;
}

const char *plural(__u64 count)
{
	return count == 1 ? "" : "s";
}

static __u64 whole(double value)
{
	return (__u64)fmin(value + 0.5, 1e19);
}

static struct figure format_magnitude(double value, enum unit unit)
{
	struct figure figure;

	if (unit == UNIT_TIME || unit == UNIT_PERCENTILE)
		return format_time(whole(value));
	if (unit == UNIT_SHARE)
		snprintf(figure.text, sizeof(figure.text), "%.3g%%",
			 round(1000 * value) / 10);
	else if (unit == UNIT_JOULES)
		snprintf(figure.text, sizeof(figure.text), "%.4g J", value);
	else if (value >= 1e6 && value < 1e10)
		snprintf(figure.text, sizeof(figure.text), "%.4gM",
			 value / 1e6);
	else if (value >= 999.5 && value < 1e6)
		figure = format_count(whole(value));
	else
		snprintf(figure.text, sizeof(figure.text), "%.*g",
			 unit == UNIT_COUNT ? 3 : 4, value);
	return figure;
}

static struct figure format_signed(double value, enum unit unit,
				   const char *plus)
{
	struct figure magnitude = format_magnitude(fabs(value), unit), figure;

	if (!strcmp(magnitude.text, "0"))
		return magnitude;
	snprintf(figure.text, sizeof(figure.text), "%s%.30s",
		 value < 0 ? "-" : plus, magnitude.text);
	return figure;
}

struct figure format_value(double value, enum unit unit)
{
	return format_signed(value, unit, "");
}

struct figure format_delta(double delta, enum unit unit)
{
	return format_signed(delta, unit, "+");
}
