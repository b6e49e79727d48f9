/* SPDX-License-Identifier: GPL-2.0 */
/* Names and times as a person reads them. */
#ifndef _SCHEDFLOW_TEXT_H
#define _SCHEDFLOW_TEXT_H

#include <linux/seq_file.h>
#include <schedflow/counts.h>

extern const char *const sf_situation_names[SF_NR_SITUATIONS];
extern const char *const sf_wait_names[SF_NR_WAITS];
extern const char *const sf_flow_kind_names[SF_NR_FLOW_KINDS];
extern const char *const sf_hist_names[SF_NR_HISTS];

/* The most that sf_escape() writes. */
#define SF_ESCAPE_SIZE 4

/* The width of a column of times or counts, and of one of roles. */
#define SF_CELL 9
#define SF_ROLE_CELL 20

size_t sf_escape(char *buf, char c);
void sf_put_text(struct seq_file *m, const char *text, int width);
void sf_put_time(struct seq_file *m, u64 ns, int width);
void sf_put_percent(struct seq_file *m, u64 part, u64 whole, int width);

#endif /* _SCHEDFLOW_TEXT_H */
