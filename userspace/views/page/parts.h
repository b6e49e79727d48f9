/* SPDX-License-Identifier: GPL-2.0 */
/* What the two kinds of page are made of. web/ reads these objects. */
#ifndef SCHEDFLOW_VIEWS_PAGE_PARTS_H
#define SCHEDFLOW_VIEWS_PAGE_PARTS_H

#include "reader/recording/reader.h"
#include "util/json.h"

/* Of a page's 10 MB; the script and the flame graphs have the rest. */
#define MOST_FOR_RUNS (6 << 20)
#define MOST_FOR_COMPARISON (1 << 20)

/* Longer texts lose their middle. */
#define MAX_TEXT_SIZE 500

/* file.c. page_write() frees @data. */
int page_write(const char *path, json_object *data);
size_t page_size_of(json_object *data);

/* Keeps the first @count items. Returns how many it dropped. */
size_t shorten_list(json_object *array, size_t count);

/* Shortens each text in @value, and below it, to MAX_TEXT_SIZE. */
void shorten_texts(json_object *value);

/* run.c: all that is drawn of one recording but its stacks; or NULL. */
json_object *run_json(const struct recording *recording, const char *name,
		      size_t max_rows, size_t max_size);

/* In web.S */
extern const char page_head[], page_script[];

#endif /* SCHEDFLOW_VIEWS_PAGE_PARTS_H */
