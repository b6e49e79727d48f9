/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SCHEDFLOW_COMMANDS_CHECK_COST_H
#define SCHEDFLOW_COMMANDS_CHECK_COST_H

#include <stddef.h>

#define LEAST_ROUNDS 3
#define MOST_ROUNDS 1000

/* Prints the time of a hop on @cpu, with and without tracing. Returns 0 or -1. */
int check_cost(int cpu, size_t rounds);

#endif /* SCHEDFLOW_COMMANDS_CHECK_COST_H */
