// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/text.h"
#include "views/report/sections.h"

#define BAR "########################################"
#define NR_OCTAVES (SF_HIST_BUCKETS / SF_HIST_SUBS)

void print_line(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	text_wrap(text, 0, 2);
	free(text);
}

size_t rows_shown(const struct view *view, size_t count, size_t by_default)
{
	size_t limit = view->options->max_rows ?: by_default;

	return count < limit ? count : limit;
}

void print_left_out(size_t count, size_t shown, const char *noun)
{
	if (count > shown)
		printf("  ... and %s more %s%s; --all shows every row\n",
		       format_count(count - shown).text, noun,
		       plural(count - shown));
}

/* A row is a power of two: eight buckets to each would fill the screen. */
void print_histogram(const char *owner, const struct sf_hist_record *hist)
{
	__u64 counts[NR_OCTAVES] = {};
	__u32 first = 0, last = 0;
	__u64 most = 1;

	if (!hist->count)
		return;
	for (__u32 i = 0; i < hist->nr_entries; i++) {
		last = sf_entry_bucket(hist->entries[i]) / SF_HIST_SUBS;
		if (!i)
			first = last;
		counts[last] += sf_entry_count(hist->entries[i]);
		if (counts[last] > most)
			most = counts[last];
	}
	putchar('\n');
	print_line("  %s of %s: %s sample%s, mean %s, median %s, p99 %s",
		   hist_names[hist->id], owner, format_count(hist->count).text,
		   plural(hist->count),
		   format_mean(hist->sum_ns, hist->count).text,
		   format_percentile(hist, 50).text,
		   format_percentile(hist, 99).text);
	for (__u32 row = first; row <= last; row++) {
		int bar = (int)((counts[row] * (sizeof(BAR) - 1) + most - 1) /
				most);

		printf("  %9s - %7s  %*s%s%.*s\n",
		       format_time(sf_hist_low(row * SF_HIST_SUBS)).text,
		       format_time(sf_hist_low((row + 1) * SF_HIST_SUBS)).text,
		       (int)text_width(format_count(most).text),
		       format_count(counts[row]).text, bar ? "  " : "", bar,
		       BAR);
	}
}
