/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SCHEDFLOW_COMMANDS_COMMANDS_H
#define SCHEDFLOW_COMMANDS_COMMANDS_H

#include "commands/options.h"

extern const struct command record_command;
extern const struct command report_command;
extern const struct command compare_command;
extern const struct command bench_command;
extern const struct command top_command;
extern const struct command export_command;
extern const struct command query_command;
extern const struct command sframe_command;
extern const struct command counters_command;
extern const struct command check_command;

/* The groups of options that several commands include, and what each fills. */
extern const struct option_row window_rows[]; /* a struct window */
extern const struct option_row limit_rows[]; /* a size_t, the most rows */
extern const struct option_row gate_rows[]; /* a struct gate */

#define COUNTER_SETS "basic, topdown, memory"

#endif /* SCHEDFLOW_COMMANDS_COMMANDS_H */
