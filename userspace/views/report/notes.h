/* SPDX-License-Identifier: GPL-2.0 */
/* Sentences about a recording as a whole. Each adds none where none applies. */
#ifndef SCHEDFLOW_VIEWS_REPORT_NOTES_H
#define SCHEDFLOW_VIEWS_REPORT_NOTES_H

#include "reader/recording/reader.h"

/* Puts record's flags, and their values in @options, for the module's options. */
char *cure_with_flags(const char *text, const struct pairs *options);

/* Each with its cure. */
void note_module_losses(struct lines *notes, const struct snapshot *snapshot);
void note_all_losses(struct lines *notes, const struct recording *recording);

/* The command, its own figure, changed conditions, and the window. */
void note_run(struct lines *notes, const struct recording *recording);

/* CPU time, pressure and energy; and if the scheduler was not the limit. */
void note_system(struct lines *notes, const struct recording *recording);

/* Where most of the scheduler's delay went. */
void note_finding(struct lines *notes, const struct snapshot *snapshot);

#endif /* SCHEDFLOW_VIEWS_REPORT_NOTES_H */
