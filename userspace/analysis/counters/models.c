// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <strings.h>

#include "analysis/counters/models.h"
#include "util/memory.h"

static const struct metric_def everywhere[] = {
	{ "ipc", "basic", METRIC_RATIO, "instructions / cycles", true, 0,
	  NULL },
	{},
};

const struct model unknown_model = { .name = "unknown" };

const struct model *model_at(unsigned int index)
{
	const struct model *const lists[] = { x86_models, arm_models };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		for (const struct model *model = lists[i]; model->name; model++)
			if (!index--)
				return model;
	return index ? NULL : &unknown_model;
}

const struct model *model_named(const char *name)
{
	const struct model *model;

	for (unsigned int i = 0; (model = model_at(i)); i++)
		if (!strcmp(model->name, name))
			break;
	return model;
}

const struct vendor_event *model_event_at(const struct model *model,
					  unsigned int index)
{
	for (size_t i = 0; i < ARRAY_SIZE(model->events); i++)
		for (const struct vendor_event *event = model->events[i];
		     event && event->name; event++)
			if (!index--)
				return event;
	return NULL;
}

const struct vendor_event *model_event(const struct model *model,
				       const char *name)
{
	const struct vendor_event *event;

	for (unsigned int i = 0; (event = model_event_at(model, i)); i++)
		if (!strcasecmp(event->name, name))
			break;
	return event;
}

const struct metric_def *model_metric_at(const struct model *model,
					 unsigned int index)
{
	for (size_t i = 0; i <= ARRAY_SIZE(model->metrics); i++)
		for (const struct metric_def *metric =
			     i ? model->metrics[i - 1] : everywhere;
		     metric && metric->name; metric++)
			if (!index--)
				return metric;
	return NULL;
}

const struct metric_def *model_metric(const struct model *model,
				      const char *name)
{
	const struct metric_def *metric;

	for (unsigned int i = 0; (metric = model_metric_at(model, i)); i++)
		if (!strcmp(metric->name, name))
			break;
	return metric;
}
