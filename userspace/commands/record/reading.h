/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a number and its unit off a line that a benchmark printed. */
#ifndef SCHEDFLOW_COMMANDS_RECORD_READING_H
#define SCHEDFLOW_COMMANDS_RECORD_READING_H

#include "util/quantity.h"

struct reading {
	double value;
	char unit[UNIT_SIZE]; /* as printed; empty if it has none */
};

/* Where the user's pattern matched. It need not have taken all of the number. */
struct sighting {
	const char *line;
	const char *match, *match_end;
	const char *group, *group_end; /* the match, if it has no group */
	bool knows_commas; /* the pattern has one, so it may split columns */
};

/* Fails where there is no number, or where it could mean two things. */
int reading_take(struct reading *reading, const struct sighting *sighting);

/* Finds a time's unit in brackets, as in "Latency (usec)". Else leaves @unit. */
void reading_find_unit(const char *text, const char *end, char *unit);

/* Returns the length of "nan", "-inf", "N/A" or the like at @at, or 0. */
size_t reading_non_number(const char *line, const char *at);

#endif /* SCHEDFLOW_COMMANDS_RECORD_READING_H */
