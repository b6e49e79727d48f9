// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "record/metric.h"
#include "util/file.h"
#include "util/message.h"
#include "util/units.h"

#define MAX_LINE 4096

int metric_compile(struct metric *metric, const char *pattern)
{
	int error = regcomp(&metric->pattern, pattern, REG_EXTENDED);
	char reason[128];

	metric->compiled = !error;
	if (!error)
		return 0;
	regerror(error, &metric->pattern, reason, sizeof(reason));
	return fail(
		"--metric: %s; give an extended regular expression such as 'Time: ([0-9.]+)'",
		reason);
}

int metric_open(struct metric *metric)
{
	for (size_t i = 0; i < ARRAY_SIZE(metric->streams); i++) {
		int fd = memfd_create("output", MFD_CLOEXEC);

		metric->streams[i].fd = fd;
		if (fd < 0 || fcntl(fd, F_SETFL, O_APPEND))
			return fail("cannot keep the command's output: %m");
	}
	return 0;
}

static bool separates_thousands(const char *text)
{
	return text[0] == ',' && strspn(text + 1, DIGITS) == 3;
}

/* Takes the first number in @text, which it overwrites. */
static bool find_number(char *text, double *value)
{
	char *start = strpbrk(text, DIGITS), *out, *end;

	if (!start)
		return false;
	out = start;
	for (const char *in = start; *in; in++)
		if (!separates_thousands(in))
			*out++ = *in;
	*out = '\0';
	if (start > text && start[-1] == '.')
		start--;
	if (start > text && start[-1] == '-' &&
	    (start - 1 == text || !isalnum((unsigned char)start[-2])))
		start--;
	*value = strtod(start, &end);
	/* Half of a number with a decimal comma is no figure. */
	return isfinite(*value) &&
	       !(*end == ',' && isdigit((unsigned char)end[1]));
}

static void search_line(struct metric *metric, struct buffer *line)
{
	regmatch_t groups[2];
	double value;

	buffer_extend(line, 0);
	if (!regexec(&metric->pattern, line->data, 2, groups, 0)) {
		const regmatch_t *match = &groups[groups[1].rm_so >= 0];

		line->data[match->rm_eo] = '\0';
		if (find_number(line->data + match->rm_so, &value)) {
			metric->value = value;
			metric->found = true;
		}
	}
	line->size = 0;
}

static void search(struct metric *metric, struct buffer *line, const char *text,
		   size_t size)
{
	/* A progress line ends in a carriage return. */
	for (size_t i = 0; i < size; i++)
		if (text[i] == '\n' || text[i] == '\r')
			search_line(metric, line);
		else if (line->size < MAX_LINE)
			buffer_append(line, &text[i], 1);
}

static void drain(struct metric *metric, struct metric_stream *stream, int to)
{
	off_t end = lseek(stream->fd, 0, SEEK_END);
	char block[65536];

	/* A shell's ">/dev/stderr" truncates it. */
	if (end < stream->passed_on)
		stream->passed_on = 0;
	while (stream->passed_on < end) {
		ssize_t got = pread(stream->fd, block, sizeof(block),
				    stream->passed_on);

		if (got <= 0)
			break;
		search(metric, &stream->line, block, got);
		/* A reader that has gone does not spoil the figure. */
		write_all(to, block, got);
		stream->passed_on += got;
	}
	fallocate(stream->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
		  stream->passed_on);
}

void metric_drain(struct metric *metric, bool is_last)
{
	/* Stdout comes last, so that its match wins. */
	for (int i = ARRAY_SIZE(metric->streams); i--;) {
		struct metric_stream *stream = &metric->streams[i];

		if (stream->fd <= 0)
			continue;
		drain(metric, stream, STDOUT_FILENO + i);
		if (is_last)
			search_line(metric, &stream->line);
	}
}

void metric_free(struct metric *metric)
{
	for (size_t i = 0; i < ARRAY_SIZE(metric->streams); i++) {
		if (metric->streams[i].fd > 0)
			close(metric->streams[i].fd);
		buffer_free(&metric->streams[i].line);
	}
	if (metric->compiled)
		regfree(&metric->pattern);
}
