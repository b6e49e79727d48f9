/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SCHEDFLOW_COMMANDS_CHECK_COUNTERS_H
#define SCHEDFLOW_COMMANDS_CHECK_COUNTERS_H

/* Runs the loop that both tools count. */
void run_known_loop(void);

/* Compares our counts with perf's, and with the loop's. Returns the exit status. */
int check_counters(const char *sets, const char *module);

#endif /* SCHEDFLOW_COMMANDS_CHECK_COUNTERS_H */
