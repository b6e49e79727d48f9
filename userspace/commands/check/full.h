/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SCHEDFLOW_COMMANDS_CHECK_FULL_H
#define SCHEDFLOW_COMMANDS_CHECK_FULL_H

#include <stddef.h>

/* Returns the exit status, or -1 with the error set. */
int check_full(const char *module, size_t rounds);

#endif /* SCHEDFLOW_COMMANDS_CHECK_FULL_H */
