/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SCHEDFLOW_READER_KERNEL_CMDLINE_H
#define SCHEDFLOW_READER_KERNEL_CMDLINE_H

/* Returns an allocated copy of a kernel's command line that is safe to share. */
char *cmdline_without_secrets(const char *line);

#endif /* SCHEDFLOW_READER_KERNEL_CMDLINE_H */
