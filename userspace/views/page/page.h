/* SPDX-License-Identifier: GPL-2.0 */
/* --html: one page that holds its figures as JSON, and the script that draws them. */
#ifndef SCHEDFLOW_VIEWS_PAGE_PAGE_H
#define SCHEDFLOW_VIEWS_PAGE_PAGE_H

#include "analysis/compare/comparison.h"

/* Refuses to write a page over a recording. */
int page_check_path(const char *path);

/* @path is a file, or "-". @max_rows may be 0, and is cut to what fits. */
int page_of_report(const char *path, const struct recording *recording,
		   const char *name, size_t max_rows);
int page_of_comparison(const char *path, const struct comparison *comparison);

#endif /* SCHEDFLOW_VIEWS_PAGE_PAGE_H */
