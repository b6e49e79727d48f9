/* SPDX-License-Identifier: GPL-2.0 */
/* The scheduler's files in debugfs, whether or not that is mounted. */
#ifndef SCHEDFLOW_READER_KERNEL_KNOBS_H
#define SCHEDFLOW_READER_KERNEL_KNOBS_H

/* These two set errno when they fail. The first returns an allocated line. */
char *knob_read(const char *name);
int knob_write(const char *name, const char *value);

/* The name of the one that holds the fair class's slice. */
const char *slice_knob(void);

#endif /* SCHEDFLOW_READER_KERNEL_KNOBS_H */
