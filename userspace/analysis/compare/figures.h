/* SPDX-License-Identifier: GPL-2.0 */
/* The benchmark's own figures in a comparison: their names, units and directions. */
#ifndef SCHEDFLOW_ANALYSIS_COMPARE_FIGURES_H
#define SCHEDFLOW_ANALYSIS_COMPARE_FIGURES_H

#include "analysis/compare/measures.h"
#include "reader/recording/metrics.h"

struct own_figure {
	char *name, *title;
	char *unit; /* of the first run that has one; NULL until then */
	bool lacked_unit; /* in a recording from before units were kept */
	double slack; /* of its value, where a kilobyte may be 1000 or 1024 */
	enum direction direction;
};

struct own_figures {
	struct own_figure items[MAX_METRICS];
	size_t count;
};

/* Gives each of a run's figures in the unit of the comparison. */
int own_figures_take(struct own_figures *figures, const struct pairs *info,
		     double values[MAX_METRICS]);

/* Each of @ways is WAY or NAME=WAY, and overrides the recordings'. */
int own_figures_direct(struct own_figures *figures, const struct pairs *info,
		       const struct lines *ways);

/* Finds one by its name, or as "metric2". Returns its place, or -1. */
long own_figures_find(const struct own_figures *figures, const char *name);
void own_figures_free(struct own_figures *figures);

/* These take any measure. */
const char *measure_title(const struct own_figures *figures,
			  enum measure measure);
struct figure format_measure(const struct own_figures *figures,
			     enum measure measure, double value);
struct figure format_measure_delta(const struct own_figures *figures,
				   enum measure measure, double delta);

#endif /* SCHEDFLOW_ANALYSIS_COMPARE_FIGURES_H */
