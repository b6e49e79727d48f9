/* SPDX-License-Identifier: GPL-2.0 */
/* The files of /sys/kernel/tracing/schedflow. */
#ifndef _SCHEDFLOW_TRACEFS_FILES_H
#define _SCHEDFLOW_TRACEFS_FILES_H

#include <linux/capability.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/security.h>

int sf_tracefs_init(void);
void sf_tracefs_exit(void);

/*
 * Every open() starts with this. A gid= mount opens the files to a group, and
 * lockdown can be raised after they were made.
 */
static inline int sf_may_open(void)
{
	if (!perfmon_capable())
		return -EPERM;
	return security_locked_down(LOCKDOWN_TRACEFS);
}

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
