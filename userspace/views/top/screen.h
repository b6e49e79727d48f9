/* SPDX-License-Identifier: GPL-2.0 */
/* Draws a sheet on the terminal. */
#ifndef SCHEDFLOW_VIEWS_TOP_SCREEN_H
#define SCHEDFLOW_VIEWS_TOP_SCREEN_H

#include "views/top/sheet.h"

/* A sheet, and how it is looked at. */
struct outlook {
	struct subject subject;
	size_t order; /* a column of a list */
	bool is_sorted, reversed; /* by the user */
	size_t selected, first_shown;
	struct subject followed; /* the row that stays selected as rows move */
};

struct frame_text {
	const char *status;
	const char *warning; /* may be NULL */
	const struct subject *tabs;
	size_t nr_tabs;
	size_t tab; /* from which the sheet was reached */
};

int screen_open(void);
void screen_close(void);

/* How many rows fit. */
size_t screen_rows(void);

/* Scrolls @outlook to its selection. Returns how many columns fit. */
size_t screen_draw(const struct sheet *sheet, struct outlook *outlook,
		   const struct frame_text *text);

#endif /* SCHEDFLOW_VIEWS_TOP_SCREEN_H */
