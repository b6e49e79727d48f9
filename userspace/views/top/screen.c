// SPDX-License-Identifier: GPL-2.0
#include <curses.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/message.h"
#include "util/text.h"
#include "views/top/screen.h"

enum {
	STATUS_LINE,
	TABS_LINE,
	WARNING_LINE,
	TITLES_LINE,
	FIRST_ROW_LINE,
};

#define LEAST_LINES (FIRST_ROW_LINE + 2)
#define LEAST_COLUMNS 30
#define LEAST_NAME_WIDTH 14
#define INDENT 2 /* has the selection's mark, which needs no colour */
#define GAP 2

enum {
	PAIR_ACCENT = 1,
	PAIR_WARNING
};

static SCREEN *terminal;

int screen_open(void)
{
	const char *no_colour = getenv("NO_COLOR");

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return fail(
			"top needs a terminal; for a pipe or a file, give --batch, or use 'schedflow report'");
	terminal = newterm(NULL, stdout, stdin);
	if (!terminal)
		return fail("the terminal '%s' is unknown here; try TERM=xterm",
			    getenv("TERM") ?: "");
	cbreak();
	noecho();
	nonl();
	curs_set(0);
	keypad(stdscr, TRUE);
	nodelay(stdscr, TRUE);
	set_escdelay(50);
	if (has_colors() && !(no_colour && *no_colour)) {
		start_color();
		use_default_colors();
		init_pair(PAIR_ACCENT, COLOR_CYAN, -1);
		init_pair(PAIR_WARNING, COLOR_RED, -1);
	}
	return 0;
}

void screen_close(void)
{
	if (!terminal)
		return;
	endwin();
	delscreen(terminal);
	terminal = NULL;
}

size_t screen_rows(void)
{
	int height = getmaxy(stdscr);

	return height < LEAST_LINES ? 1 : height - FIRST_ROW_LINE - 1;
}

/* Writes @text within @width, which it may be too wide for. */
static void put_text(int line, size_t at, size_t width, const char *text,
		     bool to_the_right)
{
	char *brief;

	if (width < sizeof("...") || at + width > (size_t)COLS)
		return;
	brief = text_elide(text, width);
	mvaddstr(line, (int)(at + to_the_right * (width - text_width(brief))),
		 brief);
	free(brief);
}

static void put_line(int line, const char *text, attr_t style)
{
	attrset(style);
	put_text(line, 0, COLS, text, false);
}

struct layout {
	size_t widths[TABLE_MAX_COLUMNS];
	size_t count;
};

static size_t widest_cell(const struct sheet *sheet, size_t column)
{
	/* A title has room for the mark of the order. */
	size_t widest = text_width(sheet->columns[column].title) + 1;

	for (size_t i = 0; i < sheet->nr_rows; i++) {
		const struct sheet_row *row = &sheet->rows[i];

		if (!row->is_heading && column < row->nr_cells &&
		    text_width(row->cells[column].text) > widest)
			widest = text_width(row->cells[column].text);
	}
	return widest < sizeof("...") ? sizeof("...") : widest;
}

/* Drops the columns that do not fit, and shares the rest among the texts. */
static struct layout lay_out(const struct sheet *sheet)
{
	size_t wanted[TABLE_MAX_COLUMNS], used = INDENT - GAP;
	struct layout layout = {};
	bool grew = true;

	for (size_t i = 0; i < sheet->nr_columns; i++) {
		size_t width = wanted[i] = widest_cell(sheet, i);

		if (sheet->columns[i].kind != COLUMN_FIGURE &&
		    width > LEAST_NAME_WIDTH)
			width = LEAST_NAME_WIDTH;
		if (used + GAP + width > (size_t)COLS)
			break;
		used += GAP + width;
		layout.widths[layout.count++] = width;
	}
	while (grew) {
		grew = false;
		for (size_t i = 0; i < layout.count && used < (size_t)COLS;
		     i++) {
			if (layout.widths[i] == wanted[i])
				continue;
			layout.widths[i]++;
			used++;
			grew = true;
		}
	}
	return layout;
}

static void draw_titles(const struct sheet *sheet, const struct layout *layout,
			const struct outlook *outlook)
{
	size_t at = INDENT;

	for (size_t i = 0; i < layout->count; at += layout->widths[i++] + GAP) {
		bool is_figure = sheet->columns[i].kind == COLUMN_FIGURE;
		bool orders = is_list(&outlook->subject) && i == outlook->order;
		const char *mark = is_figure != outlook->reversed ? "\u25be" :
								    "\u25b4";
		char *title = xasprintf("%s%s", sheet->columns[i].title,
					orders ? mark : "");

		attrset(orders ? A_BOLD | COLOR_PAIR(PAIR_ACCENT) : A_BOLD);
		put_text(TITLES_LINE, at, layout->widths[i], title, is_figure);
		free(title);
	}
}

/* A sentence that is too wide loses its last clause rather than its middle. */
static void put_cell(int line, size_t at, size_t width, const char *text,
		     enum column_kind kind)
{
	const char *clause = strrchr(text, ',');
	char *brief = NULL;

	if (kind == COLUMN_PROSE && clause && text_width(text) > width)
		brief = xasprintf("%.*s ...", (int)(clause - text), text);
	put_text(line, at, width, brief ?: text, kind == COLUMN_FIGURE);
	free(brief);
}

static void draw_row(const struct sheet *sheet, const struct layout *layout,
		     const struct sheet_row *row, int line, bool is_selected)
{
	size_t at = INDENT;

	attrset(row->is_heading ? A_BOLD | COLOR_PAIR(PAIR_ACCENT) : A_NORMAL);
	if (row->is_heading)
		put_text(line, 1, COLS - 1, row->cells[0].text, false);
	for (size_t i = 0;
	     !row->is_heading && i < layout->count && i < row->nr_cells;
	     at += layout->widths[i++] + GAP)
		put_cell(line, at, layout->widths[i], row->cells[i].text,
			 sheet->columns[i].kind);
	if (is_selected) {
		mvaddch(line, 0, '>');
		mvchgat(line, 0, -1, A_REVERSE, 0, NULL);
	}
}

/* Those before the present one give way on a narrow screen. */
static void draw_tabs(const struct frame_text *text)
{
	struct buffer tabs = {};

	for (size_t i = 0; i < text->nr_tabs; i++) {
		if (i == text->tab && tabs.size + 20 > (size_t)COLS)
			tabs.size = 0;
		buffer_printf(&tabs, i == text->tab ? "[" : " ");
		/* Only Tab reaches the lists for which no digit is left. */
		if (i < 9)
			buffer_printf(&tabs, "%zu ", i + 1);
		buffer_printf(&tabs, i == text->tab ? "%s]" : "%s ",
			      list_title(&text->tabs[i]));
	}
	put_line(TABS_LINE, tabs.data, COLOR_PAIR(PAIR_ACCENT));
	buffer_free(&tabs);
}

static void scroll_to_selection(struct outlook *outlook, size_t nr_rows)
{
	size_t rows = screen_rows();

	if (outlook->first_shown + rows > nr_rows)
		outlook->first_shown = nr_rows > rows ? nr_rows - rows : 0;
	if (outlook->selected < outlook->first_shown)
		outlook->first_shown = outlook->selected;
	if (outlook->selected >= outlook->first_shown + rows)
		outlook->first_shown = outlook->selected + 1 - rows;
}

static void draw_keys(const struct sheet *sheet, const struct outlook *outlook)
{
	char *keys =
		xasprintf("%zu/%zu  Enter open  %s  t total  p pause  q quit",
			  outlook->selected + !!sheet->nr_rows, sheet->nr_rows,
			  is_list(&outlook->subject) ?
				  "1-9, Tab list  < > sort  r reverse" :
				  "Esc back");

	put_line(LINES - 1, keys, A_DIM);
	free(keys);
}

size_t screen_draw(const struct sheet *sheet, struct outlook *outlook,
		   const struct frame_text *text)
{
	struct layout layout = lay_out(sheet);

	erase();
	if (LINES < LEAST_LINES || COLS < LEAST_COLUMNS) {
		put_line(0, "too small", A_NORMAL);
		refresh();
		return layout.count;
	}
	put_line(STATUS_LINE, text->status, A_NORMAL);
	if (sheet->title)
		put_line(TABS_LINE, sheet->title, A_BOLD);
	else
		draw_tabs(text);
	if (text->warning)
		put_line(WARNING_LINE, text->warning,
			 A_BOLD | COLOR_PAIR(PAIR_WARNING));
	draw_titles(sheet, &layout, outlook);
	scroll_to_selection(outlook, sheet->nr_rows);
	for (size_t i = 0, row = outlook->first_shown;
	     i < screen_rows() && row < sheet->nr_rows; i++, row++)
		draw_row(sheet, &layout, &sheet->rows[row],
			 FIRST_ROW_LINE + (int)i, row == outlook->selected);
	if (!sheet->nr_rows)
		put_line(FIRST_ROW_LINE, "  Nothing in this time.", A_NORMAL);
	draw_keys(sheet, outlook);
	refresh();
	return layout.count;
}
