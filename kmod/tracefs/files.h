/* SPDX-License-Identifier: GPL-2.0 */
/* The files of /sys/kernel/tracing/schedflow. */
#ifndef _SCHEDFLOW_TRACEFS_FILES_H
#define _SCHEDFLOW_TRACEFS_FILES_H

#include <linux/fs.h>
#include <linux/module.h>

int sf_tracefs_init(void);
void sf_tracefs_exit(void);

/* Every open() starts with this. */
int sf_may_open(void);

extern const struct file_operations sf_control_fops;
extern const struct file_operations sf_enable_fops;
extern const struct file_operations sf_features_fops;
extern const struct file_operations sf_last_error_fops;
extern const struct file_operations sf_snapshot_fops;
extern const struct file_operations sf_tables_fops;
extern const struct file_operations sf_tripped_fops;

/* The inode's private data is an enum sf_option_id. */
extern const struct file_operations sf_option_fops;

/* The inode's private data is a struct sf_view. */
extern const struct file_operations sf_view_fops;

#endif /* _SCHEDFLOW_TRACEFS_FILES_H */
