/* SPDX-License-Identifier: GPL-2.0 */
/* Welch's t test on one figure per run. */
#ifndef SCHEDFLOW_ANALYSIS_COMPARE_STATS_H
#define SCHEDFLOW_ANALYSIS_COMPARE_STATS_H

#include <stddef.h>

struct moments {
	size_t count;
	double mean;
	double squares; /* of the distances from the mean */
};

void moments_add(struct moments *moments, double value);

/* Adds zeros until there are @count values. */
void moments_pad(struct moments *moments, size_t count);

/* Makes it @count values of the same mean and variance. It has at least two. */
void moments_stretch(struct moments *moments, size_t count);

/* With more degrees of freedom than this, the quantile hardly shrinks. */
#define MAX_DEGREES 200

/* A chance of error, and the quantiles that have been worked out for it. */
struct level {
	double alpha;
	double quantiles[MAX_DEGREES + 1];
};

/*
 * Half the width of the confidence interval of @b's mean less @a's. Each needs
 * two values, whose variance counts as no less than @least_variance.
 */
double welch_margin(const struct moments *a, const struct moments *b,
		    double least_variance, struct level *level);

#endif /* SCHEDFLOW_ANALYSIS_COMPARE_STATS_H */
