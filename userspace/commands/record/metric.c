// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands/record/metric.h"
#include "util/message.h"

#define MAX_LINE 4096
#define QUOTED_BYTES 120
#define ESCAPE 0x1b

void metrics_describe(const struct metric_request *requests, size_t count,
		      struct pairs *info)
{
	for (size_t i = 0; i < count; i++) {
		const char *parts[][2] = {
			{ "pattern", requests[i].pattern },
			{ "heading", requests[i].heading },
			{ "name", requests[i].name },
			{ "better", requests[i].better },
		};

		for (size_t j = 0; j < ARRAY_SIZE(parts); j++)
			if (parts[j][1])
				pairs_push(info,
					   metric_key(i, parts[j][0]).text,
					   parts[j][1]);
	}
}

static int compile(regex_t *compiled, const char *option, const char *pattern)
{
	int error = regcomp(compiled, pattern, REG_EXTENDED);
	char reason[128];

	if (!error)
		return 0;
	regerror(error, compiled, reason, sizeof(reason));
	return fail(
		"%s: %s; give an extended regular expression such as 'Time: ([0-9.]+)'",
		option, reason);
}

int metrics_compile(struct metrics *metrics,
		    const struct metric_request *requests, size_t count)
{
	for (; metrics->count < count; metrics->count++) {
		const struct metric_request *request = requests++;
		struct metric *metric = &metrics->items[metrics->count];

		if (compile(&metric->pattern, "--metric", request->pattern))
			return -1;
		if (request->heading &&
		    compile(&metric->heading, "--heading", request->heading)) {
			regfree(&metric->pattern);
			return -1;
		}
		if (request->restart)
			compile(&metric->restart, "", request->restart);
		metric->request = request;
		metric->fault = xstrdup(request->heading ?
						"no line has its heading" :
						"it matched no number");
	}
	return 0;
}

static void set_fault(struct metric *metric, char *fault)
{
	free(metric->fault);
	metric->fault = fault;
}

/* Colours and cursor movements have digits of their own. */
static void drop_escapes(char *line)
{
	char *out = line;

	for (const char *in = line; *in; in += !!*in) {
		if (*in != ESCAPE)
			*out++ = *in;
		else if (*++in == '[')
			in += 1 + strspn(in + 1, DIGITS ";:?");
		else
			in += strspn(in, "()#");
	}
	*out = '\0';
}

static bool sight(const struct metric *metric, const char *line,
		  struct sighting *sighting)
{
	regmatch_t groups[2];
	const regmatch_t *group;

	if (regexec(&metric->pattern, line, ARRAY_SIZE(groups), groups, 0))
		return false;
	group = &groups[groups[1].rm_so >= 0];
	*sighting = (struct sighting){
		.line = line,
		.match = line + groups[0].rm_so,
		.match_end = line + groups[0].rm_eo,
		.group = line + group->rm_so,
		.group_end = line + group->rm_eo,
		.knows_commas = strchr(metric->request->pattern, ','),
	};
	return true;
}

/* "Time: ([0-9.]+)" misses "Time: nan", which would leave an earlier figure. */
static bool only_lacks_number(const struct metric *metric, const char *line)
{
	static const char *const numbers[] = { "1", "1.1" };
	bool matches = false;

	for (const char *at = line; *at && !matches; at++) {
		size_t length = strchr("+-iInN", *at) ?
					reading_non_number(line, at) :
					0;

		for (size_t i = 0; length && i < ARRAY_SIZE(numbers); i++) {
			char *mended = xasprintf("%.*s%s%s", (int)(at - line),
						 line, numbers[i], at + length);
			struct sighting sighting;

			/* A pattern for any number would match anywhere. */
			matches |= sight(metric, mended, &sighting) &&
				   sighting.match_end - sighting.match >
					   (long)strlen(numbers[i]);
			free(mended);
		}
	}
	return matches;
}

/* Makes the reading that of this line and of the ones before it. */
static void combine(struct metric *metric, const char *line)
{
	const struct metric_request *request = metric->request;
	double *value = &metric->reading.value, *sum = &metric->combined, count;

	if (request->restart && !regexec(&metric->restart, line, 0, NULL, 0)) {
		metric->nr_combined = 0;
		*sum = 0;
	}
	metric->nr_combined++;
	count = (double)metric->nr_combined;
	switch (request->combine) {
	case COMBINE_LAST:
		break;
	case COMBINE_MOST:
		*value = *sum = fmax(*sum, *value);
		break;
	case COMBINE_MEAN:
		*sum += *value;
		*value = *sum / count;
		break;
	case COMBINE_HARMONIC:
		*sum += 1 / *value;
		*value = count / *sum;
		break;
	case COMBINE_GEOMETRIC:
		*sum += log(*value);
		*value = exp(*sum / count);
		break;
	}
}

/* Returns whether it is the figure's line. */
static bool read_line(struct metric *metric, const char *line, const char *unit)
{
	struct sighting sighting;
	int result;

	if (sight(metric, line, &sighting))
		result = reading_take(&metric->reading, &sighting);
	else if (only_lacks_number(metric, line))
		result = fail("it is no number");
	else
		return false;
	if (!result)
		combine(metric, line);

	set_fault(metric,
		  result ? xasprintf("in '%.*s', %s", QUOTED_BYTES,
				     line + strspn(line, " \t"), last_error()) :
			   NULL);
	if (!metric->reading.unit[0])
		snprintf(metric->reading.unit, UNIT_SIZE, "%s",
			 *unit		       ? unit :
			 metric->request->unit ?:
						 "");
	return true;
}

static void read_section(struct metric *metric, struct section *section,
			 const char *line)
{
	size_t indent = strspn(line, " \t");

	if (!line[indent])
		return;
	if (!regexec(&metric->heading, line, 0, NULL, 0)) {
		*section =
			(struct section){ .is_open = true, .indent = indent };
		reading_find_unit(line, strchr(line, '\0'), section->unit);
		set_fault(metric,
			  xstrdup("it matched no number under its heading"));
		return;
	}
	if (indent > section->indent)
		section->is_indented = true;
	else if (section->is_indented)
		section->is_open = false;
	if (section->is_open && read_line(metric, line, section->unit))
		section->is_open = false;
}

static void end_line(struct metrics *metrics, int stream)
{
	struct buffer *line = &metrics->lines[stream];

	if (!line->size)
		return;
	drop_escapes(line->data);
	for (size_t i = 0; i < metrics->count; i++) {
		struct metric *metric = &metrics->items[i];

		if (metric->request->heading)
			read_section(metric, &metric->sections[stream],
				     line->data);
		else
			read_line(metric, line->data, "");
	}
	line->size = 0;
}

void metrics_search(void *context, int stream, const char *text, size_t size)
{
	struct metrics *metrics = context;
	struct buffer *line = &metrics->lines[stream];

	/* A progress line ends in a carriage return. */
	for (size_t i = 0; i < size; i++)
		if (text[i] == '\n' || text[i] == '\r')
			end_line(metrics, stream);
		else if (line->size < MAX_LINE)
			buffer_append(line, &text[i], 1);
}

void metrics_finish(struct metrics *metrics, struct pairs *info)
{
	/* Stdout comes last, so that its match wins. */
	for (int stream = NR_STREAMS; stream--;)
		end_line(metrics, stream);
	for (size_t i = 0; i < metrics->count; i++) {
		const struct metric *metric = &metrics->items[i];
		char text[32];

		if (metric->fault) {
			pairs_push(info, metric_key(i, "fault").text,
				   metric->fault);
			continue;
		}
		snprintf(text, sizeof(text), "%.15g", metric->reading.value);
		pairs_push(info, metric_key(i, NULL).text, text);
		pairs_push(info, metric_key(i, "unit").text,
			   metric->reading.unit);
	}
}

void metrics_free(struct metrics *metrics)
{
	for (size_t i = 0; i < metrics->count; i++) {
		struct metric *metric = &metrics->items[i];

		regfree(&metric->pattern);
		if (metric->request->heading)
			regfree(&metric->heading);
		if (metric->request->restart)
			regfree(&metric->restart);
		free(metric->fault);
	}
	for (int stream = 0; stream < NR_STREAMS; stream++)
		buffer_free(&metrics->lines[stream]);
}
