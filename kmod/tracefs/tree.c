// SPDX-License-Identifier: GPL-2.0
/*
 * Makes and removes the directory.
 *
 * Unlike debugfs, tracefs leaves a removed file's operations in its inode, and
 * an O_PATH descriptor can reopen that inode long after the module has gone.
 * So each file is made with the inert operations of tracefs itself, gets the
 * real ones when loading can no longer fail, and gets the inert ones back
 * before it is removed.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/security.h>

#include "compat/unexported.h"
#include "options.h"
#include "tracefs/files.h"
#include "tracefs/views.h"

static const struct {
	const char *name;
	umode_t mode;
	const struct file_operations *fops;
	const struct sf_view *view;
} top_files[] = {
	{ "control", 0640, &sf_control_fops },
	{ "enable", 0640, &sf_enable_fops },
	{ "snapshot", 0640, &sf_snapshot_fops },
	{ "tables", 0600, &sf_tables_fops },
	{ "features", 0440, &sf_features_fops },
	{ "last_error", 0440, &sf_last_error_fops },
	{ "tripped", 0440, &sf_tripped_fops },
	{ "flows", 0440, &sf_view_fops, &sf_flows_view },
	{ "critical_path", 0440, &sf_view_fops, &sf_critical_view },
	{ "histograms", 0440, &sf_view_fops, &sf_histograms_view },
	{ "worst", 0440, &sf_view_fops, &sf_worst_view },
	{ "most_delayed", 0440, &sf_view_fops, &sf_delayed_view },
	{ "ejection", 0440, &sf_view_fops, &sf_ejection_view },
	{ "queues", 0440, &sf_view_fops, &sf_queues_view },
	{ "migrations", 0440, &sf_view_fops, &sf_migrations_view },
	{ "wakeups", 0440, &sf_view_fops, &sf_wakeups_view },
	{ "counters", 0440, &sf_view_fops, &sf_counters_view },
	{ "stacks", 0440, &sf_view_fops, &sf_stacks_view },
	{ "stats", 0440, &sf_view_fops, &sf_stats_view },
};

static struct sf_view table_views[SF_NR_TABLES] __ro_after_init;

/* Used only while the module loads and unloads. */
static struct dentry *top_dir;
static struct {
	struct inode *inode;
	const struct file_operations *spare; /* the ones not installed */
} files[ARRAY_SIZE(top_files) + SF_NR_TABLES + SF_NR_OPTIONS];
static size_t nr_files;

static bool __init add_file(struct dentry *dir, const char *name, umode_t mode,
			    const struct file_operations *fops, void *data)
{
	struct dentry *dentry = sf_tracefs_create_file(name, mode, dir, data);

	if (!dentry)
		return false;
	files[nr_files].inode = d_inode(dentry);
	files[nr_files++].spare = fops;
	return true;
}

/* Each flat table gets a file, unless one of its name is written by hand. */
static bool __init add_table(enum sf_table_id id)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(top_files); i++)
		if (!strcmp(top_files[i].name, sf_tables[id].name))
			return true;
	table_views[id].table = &sf_tables[id];
	table_views[id].show = sf_show_table;
	return add_file(top_dir, sf_tables[id].name, 0440, &sf_view_fops,
			&table_views[id]);
}

static bool __init add_files(void)
{
	struct dentry *options = sf_tracefs_create_dir("options", top_dir);
	size_t i;

	if (!options)
		return false;
	for (i = 0; i < SF_NR_OPTIONS; i++)
		if (!add_file(options, sf_option_name(i), 0640, &sf_option_fops,
			      (void *)i))
			return false;
	for (i = 0; i < ARRAY_SIZE(top_files); i++)
		if (!add_file(top_dir, top_files[i].name, top_files[i].mode,
			      top_files[i].fops, (void *)top_files[i].view))
			return false;
	for (i = 0; i < SF_NR_TABLES; i++)
		if (!add_table(i))
			return false;
	return true;
}

static void swap_operations(void)
{
	size_t i;

	for (i = 0; i < nr_files; i++)
		files[i].spare = xchg(&files[i].inode->i_fop, files[i].spare);
}

int __init sf_tracefs_init(void)
{
	if (security_locked_down(LOCKDOWN_TRACEFS)) {
		pr_err("lockdown forbids tracefs; boot without lockdown=confidentiality\n");
		return -EPERM;
	}

	top_dir = sf_tracefs_create_dir(KBUILD_MODNAME, NULL);
	if (!top_dir || !add_files()) {
		pr_err("cannot make the files in tracefs\n");
		if (top_dir)
			sf_tracefs_remove(top_dir);
		return -ENOMEM;
	}
	swap_operations();
	return 0;
}

void sf_tracefs_exit(void)
{
	swap_operations();
	sf_tracefs_remove(top_dir);
}
