/* SPDX-License-Identifier: GPL-2.0 */
/* Turns a role such as prog:0x1a40 into prog:worker, in a session's snapshots. */
#ifndef SCHEDFLOW_SYMBOLS_NAMES_STARTS_H
#define SCHEDFLOW_SYMBOLS_NAMES_STARTS_H

#include "reader/recording/records.h"

/* @snapshot comes from the module. @known keeps each name, so that all agree. */
void starts_name(struct pairs *known, struct buffer *snapshot);

/* Whether that would have to read a program, in a worker process. */
bool starts_are_new(const struct pairs *known, const struct buffer *snapshot);

#endif /* SCHEDFLOW_SYMBOLS_NAMES_STARTS_H */
