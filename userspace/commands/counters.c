// SPDX-License-Identifier: GPL-2.0
/* schedflow counters: lists a CPU's events and formulas. */
#include <string.h>

#include "analysis/counters/detect.h"
#include "commands/commands.h"
#include "util/json.h"
#include "util/message.h"
#include "util/text.h"

static bool all, json;

static const struct option_row rows[] = {
	{ "--all", 0, NULL, "for every model", SET_FLAG(all) },
	{ "--json", 0, NULL, "print JSON", SET_FLAG(json) },
	{},
};

static void print_model(const struct model *model)
{
	const struct vendor_event *event;
	const struct metric_def *metric;

	printf("%s (?: no published result confirms the formula)\n",
	       model->name);
	for (unsigned int i = 0; (metric = model_metric_at(model, i)); i++) {
		int column = printf(
			"  %-8s %-16s%c ", metric->set ?: "", metric->name,
			metric->set && !metric->is_confirmed ? '?' : ' ');

		text_wrap(metric->formula, column, column);
	}
	for (unsigned int i = 0; (event = model_event_at(model, i)); i++)
		printf("  r%-12llx %s\n", event->config, event->name);
	putchar('\n');
}

static json_object *model_json(const struct model *model)
{
	json_object *object = new_object(), *array;
	const struct vendor_event *event;
	const struct metric_def *metric;

	put(object, "model", string(model->name));
	array = put(object, "metrics", new_array());
	for (unsigned int i = 0; (metric = model_metric_at(model, i)); i++) {
		json_object *row = append(array, new_object());

		put(row, "name", string(metric->name));
		put(row, "set", string(metric->set));
		put(row, "formula", string(metric->formula));
		put(row, "confirmed", boolean(metric->is_confirmed));
		put(row, "locator", string(metric->locator));
	}
	array = put(object, "events", new_array());
	for (unsigned int i = 0; (event = model_event_at(model, i)); i++) {
		json_object *row = append(array, new_object());

		put(row, "name", string(event->name));
		put(row, "config", number(event->config));
		put(row, "config1", number(event->config1));
	}
	return object;
}

static bool is_here(const struct core_kinds *kinds, const struct model *model)
{
	for (size_t i = 0; i < kinds->count; i++)
		if (kinds->items[i].model == model)
			return true;
	return false;
}

static void list_models(const struct model *wanted)
{
	json_object *array = json ? new_array() : NULL;
	const struct model *model;
	struct core_kinds kinds;

	detect_cores(&kinds);
	if (!wanted && !all && !kinds.items[0].model)
		message("this machine has no PMU, so only software events can be counted; --all lists every model");
	for (unsigned int i = 0; (model = model_at(i)); i++) {
		if (!all &&
		    (wanted ? model != wanted : !is_here(&kinds, model)))
			continue;
		if (json)
			append(array, model_json(model));
		else
			print_model(model);
	}
	if (json)
		print_json(array);
	core_kinds_free(&kinds);
}

static int run_counters(const struct command_line *line)
{
	const char *name = line->words[0];

	if (line->nr_words + all > 1)
		return misuse("give one model, or --all");
	if (name && !model_named(name))
		return misuse("'%s' is no model; --all lists them", name);
	list_models(name ? model_named(name) : NULL);
	return 0;
}

const struct command counters_command = {
	.name = "counters",
	.summary = "list a CPU's performance events and top-down formulas",
	.usage =
		"usage: schedflow counters [MODEL | --all] [--json]\n"
		"\n"
		"Lists the formulas of --counters basic, topdown and memory, and the events that\n"
		"--counters and --sample know by name, for this machine's CPU or for MODEL.\n"
		"'schedflow check --counters' tries them.\n",
	.rows = rows,
	.notes = "Example:\n"
		 "  schedflow counters zen4\n",
	.run = run_counters,
};
