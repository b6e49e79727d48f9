// SPDX-License-Identifier: GPL-2.0
/* The rule behind a cause, and what to try against it, as text and as JSON. */
#include <stdlib.h>

#include "analysis/compare/cures.h"
#include "analysis/compare/rules.h"
#include "util/text.h"
#include "views/compare/parts.h"
#include "views/report/sections.h"

#define MOST_PRINTED 3

void put_rules(json_object *cause, const struct cause_key *key)
{
	static const char *const fates[] = { SF_FATES(SF_AS_NAME) };
	static const char *const keys[NR_SIDES][2] = {
		{ "before_queue", "before_depth" },
		{ "after_queue", "after_depth" },
	};
	const struct rule *queue = queue_of(key, AFTER) ?:
							  queue_of(key, BEFORE);
	const struct rule *holdup = worse_holdup_of(key);

	put(cause, "queue", queue ? string(queue->queue->name) : NULL);
	for (int side = 0; side < NR_SIDES; side++) {
		queue = queue_of(key, side);
		put(cause, keys[side][0],
		    queue ? string(queue->queue->name) : NULL);
		put(cause, keys[side][1], real(mean_depth(queue, side)));
	}
	put(cause, "holdup", holdup ? string(fates[holdup->fate]) : NULL);
}

void print_cures(const struct comparison *comparison)
{
	struct cures cures = cures_of_change(comparison);
	size_t count = cures.count < MOST_PRINTED ? cures.count : MOST_PRINTED;
	char *command;

	if (count) {
		putchar('\n');
		print_line("Worth a try for %s:",
			   comparison->sides[cures.side].name);
		for (size_t i = 0; i < count; i++) {
			printf("  %s  ", cures.items[i].knob);
			text_wrap(cures.items[i].why,
				  4 + strlen(cures.items[i].knob), 4);
		}
		/* In one line, to be copied. */
		command = bench_command_for(comparison, cures.side, cures.items,
					    count);
		printf("  $ %s\n", command);
		free(command);
	}
	cures_free(&cures);
}

json_object *cures_json(const struct comparison *comparison)
{
	struct cures cures = cures_of_change(comparison);
	json_object *array = new_array();

	for (size_t i = 0; i < cures.count; i++) {
		const struct cure *cure = &cures.items[i];
		char *command =
			bench_command_for(comparison, cures.side, cure, 1);
		json_object *row = append(array, new_object());

		put(row, "side",
		    string(cures.side == BEFORE ? "before" : "after"));
		put(row, "knob", string(cure->knob));
		put(row, "setting", string(cure->setting));
		put(row, "why", string(cure->why));
		put(row, "command", string(command));
		free(command);
	}
	cures_free(&cures);
	return array;
}
