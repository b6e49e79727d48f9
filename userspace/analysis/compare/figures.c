// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/compare/figures.h"
#include "reader/recording/conditions.h"
#include "util/message.h"

static int convert(struct own_figure *figure, const char *unit, double *value)
{
	struct scale from = scale_of(unit), to = scale_of(figure->unit);
	int loose_steps = abs(from.loose_steps - to.loose_steps);

	if (strcasecmp(from.base, to.base) != 0)
		return fail(
			"its %s is in '%s', but an earlier run's in '%s'; record all runs with a --metric that matches one kind of line, and the same --unit",
			figure->name, unit, figure->unit);
	*value *= from.factor / to.factor;
	figure->slack = fmax(figure->slack, pow(1.024, loose_steps) - 1);
	return 0;
}

int own_figures_take(struct own_figures *figures, const struct pairs *info,
		     double values[MAX_METRICS])
{
	for (; figures->count < metrics_count(info); figures->count++) {
		struct own_figure *figure = &figures->items[figures->count];

		figure->name = metric_name(info, figures->count);
		figure->title = metric_title(info, figures->count);
	}
	for (size_t i = 0; i < MAX_METRICS; i++) {
		const char *unit = metric_info(info, i, "unit", NULL);
		struct own_figure *figure = &figures->items[i];

		values[i] = NAN;
		if (i >= figures->count)
			continue;
		values[i] = strtod(metric_info(info, i, NULL, "nan"), NULL);
		if (isnan(values[i]))
			continue;
		if (!unit)
			figure->lacked_unit = true;
		else if (!figure->unit)
			figure->unit = xstrdup(unit);
		else if (convert(figure, unit, &values[i]))
			return -1;
	}
	return 0;
}

static enum direction direction_named(const char *way, const char *unit)
{
	struct scale scale = scale_of(unit ?: "");

	if (way)
		return strcmp(way, "higher") ? LOWER_IS_BETTER :
					       HIGHER_IS_BETTER;
	if (scale_is_rate(&scale))
		return HIGHER_IS_BETTER;
	return scale_is_time(&scale) ? LOWER_IS_BETTER : NEUTRAL;
}

static int override_direction(struct own_figures *figures, const char *text)
{
	const char *equals = strrchr(text, '=');
	const char *way = parse_better(equals ? equals + 1 : text);
	char *name = xasprintf("%.*s", equals ? (int)(equals - text) : 0, text);
	long place = equals ? own_figures_find(figures, name) : 0;

	free(name);
	if (!way)
		return -1;
	if (place < 0 || (!equals && figures->count > 1))
		return fail(
			"--better: '%s' names no figure of the recordings; give, for example, '%s=%s'",
			text,
			figures->count ? figures->items[0].name : "metric",
			way);
	figures->items[place].direction = direction_named(way, NULL);
	return 0;
}

int own_figures_direct(struct own_figures *figures, const struct pairs *info,
		       const struct lines *ways)
{
	for (size_t i = 0; i < figures->count; i++)
		figures->items[i].direction =
			direction_named(metric_info(info, i, "better", NULL),
					figures->items[i].unit);
	for (size_t i = 0; i < ways->count; i++)
		if (override_direction(figures, ways->items[i]))
			return -1;
	return 0;
}

long own_figures_find(const struct own_figures *figures, const char *name)
{
	for (size_t i = 0; i < figures->count; i++)
		if (!strcasecmp(name, figures->items[i].name) ||
		    !strcasecmp(name, metric_key(i, NULL).text))
			return (long)i;
	return -1;
}

void own_figures_free(struct own_figures *figures)
{
	for (size_t i = 0; i < figures->count; i++) {
		free(figures->items[i].name);
		free(figures->items[i].title);
		free(figures->items[i].unit);
	}
}

static const struct own_figure *figure_of(const struct own_figures *figures,
					  enum measure measure)
{
	size_t place = measure - M_METRIC;

	return is_own_figure(measure) && place < figures->count ?
		       &figures->items[place] :
		       NULL;
}

const char *measure_title(const struct own_figures *figures,
			  enum measure measure)
{
	const struct own_figure *figure = figure_of(figures, measure);

	return figure ? figure->name : measure_kinds[measure].title;
}

struct figure format_measure(const struct own_figures *figures,
			     enum measure measure, double value)
{
	const struct own_figure *figure = figure_of(figures, measure);

	return figure ? format_quantity(value, figure->unit ?: "", false) :
			format_value(value, measure_kinds[measure].unit);
}

struct figure format_measure_delta(const struct own_figures *figures,
				   enum measure measure, double delta)
{
	const struct own_figure *figure = figure_of(figures, measure);

	return figure ? format_quantity(delta, figure->unit ?: "", true) :
			format_delta(delta, measure_kinds[measure].unit);
}
