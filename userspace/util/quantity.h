/* SPDX-License-Identifier: GPL-2.0 */
/* The units in which other programs print their figures. */
#ifndef SCHEDFLOW_UTIL_QUANTITY_H
#define SCHEDFLOW_UTIL_QUANTITY_H

#include <stdbool.h>

#include "util/units.h"

#define UNIT_SIZE 24

/* "ms" is 0.001 of "s", and "Mbits/sec" is a million of "bits/s". */
struct scale {
	char base[UNIT_SIZE];
	double factor;
	bool is_known; /* rather than just any word */
	/* How many thousands are in @factor that may mean 1024, as in "MB". */
	int loose_steps;
};

struct scale scale_of(const char *unit);

/* Also a time for each of something, such as "us/op". */
bool scale_is_time(const struct scale *scale);
bool scale_is_rate(const struct scale *scale);

/* @unit may be empty. A time gets the unit that suits its size. */
struct figure format_quantity(double value, const char *unit, bool is_delta);

#endif /* SCHEDFLOW_UTIL_QUANTITY_H */
