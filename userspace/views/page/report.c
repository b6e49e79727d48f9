// SPDX-License-Identifier: GPL-2.0
/* The page of one recording. */
#include "views/page/flames.h"
#include "views/page/page.h"
#include "views/page/parts.h"

#define DEFAULT_ROWS 200
#define MAX_ROWS 3200

int page_of_report(const char *path, const struct recording *recording,
		   const char *name, size_t max_rows)
{
	json_object *data, *run;
	struct flames flames = {};

	if (max_rows > MAX_ROWS)
		max_rows = MAX_ROWS;
	run = run_json(recording, name, max_rows ?: DEFAULT_ROWS,
		       MOST_FOR_RUNS);
	if (!run)
		return -1;
	data = new_object();
	put(data, "run", run);
	flames_add(&flames, recording, AFTER, 1);
	put(data, "flames", flames_finish(&flames));
	return page_write(path, data);
}
