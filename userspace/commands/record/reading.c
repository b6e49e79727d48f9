// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands/record/reading.h"
#include "reader/recording/conditions.h"
#include "util/message.h"

#define BLANKS " \t"

/* Labels that share the unit of their line, as in "lat (usec): min=1, avg=3". */
#define STATISTICS "avg average max mean median min stddev stdev"

static bool is_digit(char letter)
{
	return letter >= '0' && letter <= '9';
}

static bool is_letter(char letter)
{
	return isalpha((unsigned char)letter) || letter & 0x80;
}

size_t reading_non_number(const char *line, const char *at)
{
	static const char *const words[] = { "nan", "infinity", "inf", "n/a" };
	size_t sign = *at == '-' || *at == '+';

	if (at > line && is_letter(at[-1]))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		size_t length = strlen(words[i]);

		if (!strncasecmp(at + sign, words[i], length) &&
		    !is_letter(at[sign + length]))
			return sign + length;
	}
	return 0;
}

static const char *first_digit(const struct sighting *sighting)
{
	for (const char *at = sighting->group; at < sighting->group_end; at++) {
		if (reading_non_number(sighting->line, at))
			break;
		if (is_digit(*at))
			return at;
	}
	return NULL;
}

/* Whether the letter before @at joins two runs of digits into one figure. */
static bool joins(const struct sighting *sighting, const char *at)
{
	const char *earlier = at - 1;

	if (at - sighting->line < 2 || !is_digit(at[-2]))
		return false;
	if (strchr(".'_", at[-1]))
		return true;
	/* What the pattern spells out, it means as a separator. */
	if (at > sighting->match || !strchr(":hm", at[-1]))
		return false;
	while (earlier > sighting->line && is_digit(earlier[-1]))
		earlier--;
	/* The 50 of "p50:12" is a part of the label. */
	return earlier == sighting->line || !is_letter(earlier[-1]) ||
	       strchr("hm", earlier[-1]);
}

/* ".*([0-9]+)" takes the last digit alone, and "([0-9.]+)s" the end of 1m2.5s. */
static const char *start_of_figure(const struct sighting *sighting,
				   const char *at)
{
	const char *line = sighting->line;

	while (at > line && (is_digit(at[-1]) || joins(sighting, at)))
		at--;
	if (at > line && at[-1] == '.' &&
	    (at - 1 == line || !(is_letter(at[-2]) || at[-2] == '.')))
		at--;
	return at;
}

/* The length of a separator of thousands at @at, or 0. */
static size_t separator_at(const char *at)
{
	static const char *const separators[] = {
		",", "'", "_", "\u00a0", "\u202f", "\u2019"
	};

	for (size_t i = 0; i < ARRAY_SIZE(separators); i++) {
		size_t length = strlen(separators[i]);

		if (!strncmp(at, separators[i], length) &&
		    strspn(at + length, DIGITS) == 3)
			return length;
	}
	return 0;
}

static int ambiguous(const char *start, const char *why)
{
	return fail("'%.*s' %s", (int)strspn(start, DIGITS ".,:"), start, why);
}

/* Reads the number at *@next, and moves that past it. */
static int take_number(const struct sighting *sighting, const char **next,
		       double *value)
{
	const char *start = *next, *at = start + strspn(start, DIGITS);
	bool can_group = *start != '0' && at > start && at - start <= 3;
	struct buffer plain = {};
	size_t length, fraction;
	char *end;

	buffer_append(&plain, start, at - start);
	while (can_group && (length = separator_at(at)) &&
	       (*at != ',' || at < sighting->group_end)) {
		buffer_append(&plain, at + length, 3);
		at += length + 3;
	}
	fraction = plain.size;
	buffer_append(&plain, at, strlen(at));
	*value = strtod(plain.data, &end);
	at += end - plain.data - fraction;
	buffer_free(&plain);
	*next = at;

	if (*at == '.' && is_digit(at[1]))
		return ambiguous(
			start,
			"has several points; if they are a language's, run the command with LC_ALL=C");
	if (*at != ',' || !is_digit(at[1]) ||
	    (at >= sighting->group_end && sighting->knows_commas))
		return 0;
	return ambiguous(
		start,
		at >= sighting->group_end ?
			"could be one number or two; put the comma into the pattern, inside its group or after it" :
			"seems to have a decimal comma; run the command with LC_ALL=C");
}

/* Copies the word at @at to @unit. Returns what follows it. */
static const char *take_word(const char *at, char *unit)
{
	size_t length = *at == '%';

	while (*at != '%' && (is_letter(at[length]) ||
			      (at[length] == '/' && is_letter(at[length + 1]))))
		length++;
	snprintf(unit, UNIT_SIZE, "%.*s", length < UNIT_SIZE ? (int)length : 0,
		 at);
	return at + length;
}

/* Returns 0 unless @unit is a plain time. */
static double seconds_in(const char *unit)
{
	struct scale scale = scale_of(unit);

	return strcmp(scale.base, "s") ? 0 : scale.factor;
}

/* Takes what follows a number as its unit, if it is one. Returns its end. */
static const char *take_unit(const char *at, char *unit)
{
	const char *word = at + strspn(at, BLANKS), *end;
	bool is_apart = word > at;

	end = take_word(word + (*word == '[' || *word == '('), unit);
	if (*unit && !strncmp(end, " per sec", strlen(" per sec")) &&
	    strlen(unit) + strlen("/s") < UNIT_SIZE)
		memcpy(strchr(unit, '\0'), "/s", sizeof("/s"));
	/* In "max 7 min: 2" it is the next figure's label. */
	if (!scale_of(unit).is_known ||
	    (is_apart && *end && strchr(":=", *end)))
		*unit = '\0';
	/* Likewise in "max 7 min 2", but not in "7 min 2 s". */
	if (is_apart && seconds_in(unit) > 1 && *end == ' ' &&
	    is_digit(end[1])) {
		char next[UNIT_SIZE];

		word = end + 1 + strspn(end + 1, DIGITS ".");
		take_word(word + strspn(word, BLANKS), next);
		if (!seconds_in(next))
			*unit = '\0';
	}
	return end;
}

/* As in 1m2.5s and "1h 2m". Two times in neighbouring columns stay apart. */
static void add_smaller_times(struct reading *reading, const char *at)
{
	double step = seconds_in(reading->unit);
	bool is_whole = reading->value == floor(reading->value);

	while (step && is_whole) {
		char unit[UNIT_SIZE], *end;
		double value, smaller;

		at += *at == ' ' && step > 1;
		if (!is_digit(*at))
			break;
		value = strtod(at, &end);
		at = take_unit(end, unit);
		smaller = seconds_in(unit);
		if (!smaller || smaller >= step)
			break;
		reading->value = reading->value * seconds_in(reading->unit) +
				 value * smaller;
		memcpy(reading->unit, "s", sizeof("s"));
		is_whole = value == floor(value);
		step = smaller;
	}
}

/* As time(1) prints them: 1:02.50, and 1:02:03. */
static int take_clock_time(struct reading *reading, const char *start,
			   const char *at)
{
	int fields = 1;
	char *end;

	for (; *at == ':' && is_digit(at[1]); at = end, fields++)
		reading->value = reading->value * 60 + strtod(at + 1, &end);
	memcpy(reading->unit, "s", sizeof("s"));
	if (fields == 3 || (fields == 2 && memchr(start, '.', at - start)))
		return 0;
	return ambiguous(
		start,
		"could be minutes or hours; have the command print seconds");
}

void reading_find_unit(const char *text, const char *end, char *unit)
{
	for (const char *at = text; at < end; at++) {
		const char *before = at, *after;
		char word[UNIT_SIZE];

		if (*at != '(' && *at != '[')
			continue;
		while (before > text && strchr(BLANKS, before[-1]))
			before--;
		after = take_word(at + 1, word);
		/* In "runtime 5 (s)" it belongs to another number. */
		if ((*after == ')' || *after == ']') && seconds_in(word) &&
		    (before == text || !is_digit(before[-1]) ||
		     strcspn(text, " ") >= (size_t)(before - text)))
			memcpy(unit, word, UNIT_SIZE);
	}
}

/* As in "mean_ns: 5", "p99 (ms): 5", and "lat (usec): min=1, avg=5". */
static void find_unit_before(const char *line, const char *end, char *unit)
{
	const char *label;
	char word[UNIT_SIZE];

	while (end > line && strchr(BLANKS ":=\"'-", end[-1]))
		end--;
	label = end > line && strchr(")]", end[-1]) ? end - 1 : end;
	while (label > line && is_letter(label[-1]))
		label--;
	take_word(label, word);
	if (label > line && strchr("_([", label[-1]) && seconds_in(word) &&
	    seconds_in(word) <= 1)
		memcpy(unit, word, UNIT_SIZE);
	else if (list_has_item(STATISTICS, " ", word))
		reading_find_unit(line, label, unit);
}

static bool is_cut_at_comma(const struct sighting *sighting, const char *start)
{
	return !sighting->knows_commas && start - sighting->line >= 2 &&
	       start[-1] == ',' && is_digit(start[-2]);
}

static bool is_negative(const char *line, const char *start)
{
	return start > line && start[-1] == '-' &&
	       (start - 1 == line ||
		!(isalnum((unsigned char)start[-2]) || start[-2] == '-'));
}

int reading_take(struct reading *reading, const struct sighting *sighting)
{
	const char *start = first_digit(sighting), *at;
	char word[UNIT_SIZE];

	if (!start)
		return fail("it is no number");
	start = start_of_figure(sighting, start);
	if (is_cut_at_comma(sighting, start))
		return fail(
			"the pattern takes only what follows a comma; put the comma into it, inside its group or before it");
	at = start;
	if (take_number(sighting, &at, &reading->value))
		return -1;

	if (*at == ':' && is_digit(at[1]) &&
	    (at < sighting->group_end || at >= sighting->match_end)) {
		if (take_clock_time(reading, start, at))
			return -1;
	} else {
		/* As in "1.2M ops/s", where another run may say "900 ops/s". */
		if (take_word(at, word) == at + 1 && strchr("kKMGT", *at)) {
			reading->value *= scale_of(word).factor;
			at++;
		}
		add_smaller_times(reading, take_unit(at, reading->unit));
	}
	if (!reading->unit[0])
		find_unit_before(sighting->line, start, reading->unit);
	if (is_negative(sighting->line, start))
		reading->value = -reading->value;
	return isfinite(reading->value) ? 0 : fail("it is too large");
}
