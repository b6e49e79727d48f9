/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds, loads and unloads schedflow.ko. @given is the value of --module, or
 * NULL for the file beside the executable, or else the installed module.
 */
#ifndef SCHEDFLOW_READER_KERNEL_MODULE_H
#define SCHEDFLOW_READER_KERNEL_MODULE_H

#include <stdbool.h>

bool module_is_loaded(void);

/*
 * Fails unless there is a module that was built for the running kernel.
 * Returns its allocated path.
 */
char *module_find(const char *given);

int module_load(const char *given);
int module_unload(void);

#endif /* SCHEDFLOW_READER_KERNEL_MODULE_H */
