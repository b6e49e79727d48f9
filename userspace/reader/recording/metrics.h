/* SPDX-License-Identifier: GPL-2.0 */
/* The benchmark's own figures, as a recording's info has them. */
#ifndef SCHEDFLOW_READER_RECORDING_METRICS_H
#define SCHEDFLOW_READER_RECORDING_METRICS_H

#include "reader/recording/records.h"
#include "util/quantity.h"

#define MAX_METRICS 8

/* As in "metric" and "metric_unit", and then "metric2" and "metric2_unit". */
struct figure metric_key(size_t index, const char *part);

/* @part is NULL for the value. */
const char *metric_info(const struct pairs *info, size_t index,
			const char *part, const char *fallback);

/* The known benchmark whose figures they are; "" if --metric asked for them. */
static inline const char *metrics_benchmark(const struct pairs *info)
{
	return pairs_get(info, "benchmark", "");
}

/* How many were asked for, whether or not they were found. */
size_t metrics_count(const struct pairs *info);

/*
 * The rest return allocated text. A name is that of --name, or else the words
 * in the figure's patterns. A title is as in "hackbench's Time".
 */
char *metric_name(const struct pairs *info, size_t index);
char *metric_title(const struct pairs *info, size_t index);

/* As in "Time 4.25 s, ops 96 ops/s". NULL if there are none. */
char *metrics_summary(const struct pairs *info);

#endif /* SCHEDFLOW_READER_RECORDING_METRICS_H */
