// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/counters/formula.h"

struct evaluator {
	const struct model *model;
	const char *rest;
	formula_input *input;
	void *context;
};

static double sum(struct evaluator *evaluator);

static double operand(struct evaluator *evaluator)
{
	size_t length = strcspn(evaluator->rest, " )");
	const struct metric_def *metric;
	double value;
	char *name;

	if (*evaluator->rest == '(') {
		evaluator->rest++;
		value = sum(evaluator);
		evaluator->rest++;
		return value;
	}
	name = xasprintf("%.*s", (int)length, evaluator->rest);
	evaluator->rest += length;
	metric = model_metric(evaluator->model, name);
	if (isdigit((unsigned char)*name))
		value = strtod(name, NULL);
	else if (metric)
		value = formula_value(evaluator->model, metric->formula,
				      evaluator->input, evaluator->context);
	else
		value = evaluator->input(name, evaluator->context);
	free(name);
	return value;
}

/* Steps over the next operator and returns it, if it is one of @wanted. */
static char take_operator(struct evaluator *evaluator, const char *wanted)
{
	const char *next = evaluator->rest;

	if (*next != ' ' || !strchr(wanted, next[1]))
		return '\0';
	evaluator->rest += strlen(" + ");
	return next[1];
}

static double product(struct evaluator *evaluator)
{
	double value = operand(evaluator);
	char sign;

	while ((sign = take_operator(evaluator, "*/")))
		value = sign == '*' ? value * operand(evaluator) :
				      value / operand(evaluator);
	return value;
}

static double sum(struct evaluator *evaluator)
{
	double value = product(evaluator);
	char sign;

	while ((sign = take_operator(evaluator, "+-")))
		value += sign == '+' ? product(evaluator) : -product(evaluator);
	return value;
}

double formula_value(const struct model *model, const char *formula,
		     formula_input *input, void *context)
{
	return sum(&(struct evaluator){ model, formula, input, context });
}

static double note_event(const char *name, void *context)
{
	if (strcmp(name, "width") != 0 && lines_find(context, name) < 0)
		lines_add(context, "%s", name);
	return 1;
}

void formula_events(const struct model *model, const char *formula,
		    struct lines *events)
{
	formula_value(model, formula, note_event, events);
}
