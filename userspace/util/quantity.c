// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/memory.h"
#include "util/quantity.h"

#define PREFIXES "KMGT"

static const struct {
	const char *words;
	double seconds;
} times[] = {
	{ " ns nsec nsecs nanosecond nanoseconds ", 1e-9 },
	{ " us \u00b5s \u03bcs usec usecs microsecond microseconds ", 1e-6 },
	{ " ms msec msecs millisecond milliseconds ", 1e-3 },
	{ " s sec secs second seconds ", 1 },
	{ " m min mins minute minutes ", 60 },
	{ " h hr hrs hour hours ", 3600 },
};

static const char bytes[] = " byte bytes ";
static const char counted[] =
	" b bit bits bps flops hz iops j op ops pps qps req reqs rps tps w ";

static bool is_among(const char *words, const char *word)
{
	char *spaced = xasprintf(" %s ", word);
	bool found = strcasestr(words, spaced);

	free(spaced);
	return found;
}

/* Returns 0 for what is no time. */
static double seconds_in(const char *word)
{
	/* That one is a million. */
	if (!strcmp(word, "M"))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(times); i++)
		if (is_among(times[i].words, word))
			return times[i].seconds;
	return 0;
}

static bool is_bytes(const char *word)
{
	return !strcmp(word, "B") || is_among(bytes, word);
}

/* Returns the word without its prefix, which goes to @scale. */
static const char *take_prefix(const char *word, struct scale *scale)
{
	const char *prefix = strchr(PREFIXES, *word == 'k' ? 'K' : *word);
	const char *rest;
	bool is_binary;
	int steps;

	if (!*word || !prefix)
		return word;
	is_binary = word[1] == 'i' && is_bytes(word + 2);
	rest = word + 1 + is_binary;
	if (*rest && !is_bytes(rest) && !is_among(counted, rest))
		return word;
	steps = (int)(prefix - (const char *)PREFIXES) + 1;
	scale->factor = pow(is_binary ? 1024 : 1000, steps);
	scale->loose_steps = !is_binary && is_bytes(rest) ? steps : 0;
	return rest;
}

struct scale scale_of(const char *unit)
{
	const char *per = strchrnul(unit, '/');
	char *word = xasprintf("%.*s", (int)(per - unit), unit);
	struct scale scale = { .factor = seconds_in(word) };
	const char *base = "s";

	scale.is_known = scale.factor || *per;
	if (!scale.factor) {
		scale.factor = 1;
		base = take_prefix(word, &scale);
		scale.is_known |= is_bytes(base) || is_among(counted, base) ||
				  !strcmp(base, "%");
	}
	if (*per && seconds_in(per + 1)) {
		scale.factor /= seconds_in(per + 1);
		per = "/s";
	}
	snprintf(scale.base, sizeof(scale.base), "%s%s",
		 is_bytes(base) ? "B" : base, per);
	free(word);
	return scale;
}

bool scale_is_time(const struct scale *scale)
{
	return !strcmp(scale->base, "s") ||
	       (!strncmp(scale->base, "s/", 2) && !scale_is_rate(scale));
}

bool scale_is_rate(const struct scale *scale)
{
	return !strcmp(strchrnul(scale->base, '/'), "/s") ||
	       is_among(" bps flops iops pps qps rps tps ", scale->base);
}

struct figure format_quantity(double value, const char *unit, bool is_delta)
{
	struct figure (*format)(double, enum unit) = is_delta ? format_delta :
								format_value;
	struct scale scale = scale_of(unit);
	struct figure figure;

	if (scale_is_time(&scale))
		snprintf(
			figure.text, sizeof(figure.text), "%.24s%.23s",
			format(value * scale.factor * NS_PER_S, UNIT_TIME).text,
			scale.base + 1);
	else
		snprintf(figure.text, sizeof(figure.text), "%.23s%s%.23s",
			 format(value, UNIT_PLAIN).text,
			 strchr("/%", *unit) ? "" : " ", unit);
	return figure;
}
