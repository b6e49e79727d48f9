/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A formula has numbers, names, parentheses, and + - * / between spaces. A name
 * is one of the model's metrics, or else an event or "width".
 */
#ifndef SCHEDFLOW_ANALYSIS_COUNTERS_FORMULA_H
#define SCHEDFLOW_ANALYSIS_COUNTERS_FORMULA_H

#include "analysis/counters/models.h"
#include "util/memory.h"

typedef double formula_input(const char *name, void *context);

/* Only for the formulas of our own tables, which it trusts. */
double formula_value(const struct model *model, const char *formula,
		     formula_input *input, void *context);

/* Adds the events that @formula needs and @events lacks, in their order there. */
void formula_events(const struct model *model, const char *formula,
		    struct lines *events);

#endif /* SCHEDFLOW_ANALYSIS_COUNTERS_FORMULA_H */
