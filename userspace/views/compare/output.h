/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SCHEDFLOW_VIEWS_COMPARE_OUTPUT_H
#define SCHEDFLOW_VIEWS_COMPARE_OUTPUT_H

#include <stdint.h>

#include "analysis/compare/comparison.h"
#include "util/json.h"

/* Without @all_rows, it leaves out the minor rows that did not change. */
void comparison_text(const struct comparison *comparison, bool all_rows);

struct json_limits {
	size_t rows; /* of each kind */
	size_t causes; /* of each figure */
};

/* So that thousands of changed rows do not fill the memory. */
#define USUAL_JSON ((struct json_limits){ 100, SIZE_MAX })
#define WHOLE_JSON ((struct json_limits){ SIZE_MAX, SIZE_MAX })

json_object *comparison_json(const struct comparison *comparison,
			     struct json_limits limits);

#endif /* SCHEDFLOW_VIEWS_COMPARE_OUTPUT_H */
