/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers as a person writes and reads them. */
#ifndef SCHEDFLOW_UTIL_UNITS_H
#define SCHEDFLOW_UTIL_UNITS_H

#include <linux/types.h>

#define DIGITS "0123456789"

#define NS_PER_MS 1000000ULL
#define NS_PER_S 1000000000ULL

/* Each sets an error that names @option. Only the first accepts zero. */
int parse_moment(const char *option, const char *text, __u64 *ns);
int parse_duration(const char *option, const char *text, __u64 *ns);
int parse_size(const char *option, const char *text, __u64 *bytes);
int parse_count(const char *option, const char *text, __u64 *count);

#define FEW_SAMPLES 20

/* Returned by value, so that format_time(ns).text can be an argument. */
struct figure {
	char text[48];
};

struct figure format_time(__u64 ns);
struct figure format_size(__u64 bytes);
struct figure format_count(__u64 count);

/* These two yield "-" where they would divide by zero. */
struct figure format_mean(__u64 sum_ns, __u64 count);
struct figure format_share(__u64 part, __u64 whole);
/* Likewise for counts, but as "2 of 3" if they are too few for a percentage. */
struct figure format_count_share(__u64 part, __u64 whole);

enum unit {
	UNIT_TIME,
	UNIT_PERCENTILE, /* a time, known only to the width of its bucket */
	UNIT_COUNT,
	UNIT_SHARE,
	UNIT_JOULES,
	UNIT_PLAIN,
};

struct figure format_value(double value, enum unit unit);
struct figure format_delta(double delta, enum unit unit);

const char *plural(__u64 count);

#endif /* SCHEDFLOW_UTIL_UNITS_H */
