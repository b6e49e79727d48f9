// SPDX-License-Identifier: GPL-2.0
/* What the module can do on this kernel, and why not. */
#include <linux/seq_file.h>

#include "compat/unexported.h"
#include "hooks/work.h"
#include "tracefs/files.h"

static void put_feature(struct seq_file *m, const char *name, bool works,
			const char *what, const char *why_not)
{
	seq_printf(m, "%-12s %-3s  %s\n", name, works ? "yes" : "no",
		   works ? what : why_not);
}

static int features_show(struct seq_file *m, void *unused)
{
	static const char *const links[] = { SF_CHANNEL_KINDS(SF_AS_NAME) };
	int kind;

	/* The module does not load without the tracepoints for these two. */
	put_feature(m, "flows", true,
		    "states, roles, edges, flows, culprits, migrations", NULL);
	for (kind = 0; kind < SF_NR_CHANNEL_KINDS; kind++)
		put_feature(m, links[kind], !sf_why_no_link(kind),
			    "flows follow its messages, and show their backlog",
			    sf_why_no_link(kind));
	put_feature(m, "origins", true, "timer, irq:NAME, softirq:NAME", NULL);
	put_feature(m, "cgroups", IS_ENABLED(CONFIG_CGROUPS),
		    "filter and grouping by cgroup2", "needs CONFIG_CGROUPS");
	put_feature(
		m, "bpf", IS_ENABLED(CONFIG_BPF_EVENTS),
		"snapshots and live events through a BPF ring",
		"needs CONFIG_BPF_EVENTS; the snapshot file has the same data");
	put_feature(m, "stacks", !sf_why_no_stacks(),
		    "kernel and user stacks of waits and wakers",
		    sf_why_no_stacks());
	put_feature(m, "profile",
		    !sf_why_no_stacks() && IS_ENABLED(CONFIG_PERF_EVENTS),
		    "samples of cycles, or of cpu-clock without a PMU",
		    sf_why_no_stacks() ?: "needs CONFIG_PERF_EVENTS");
	put_feature(
		m, "throttle", !sf_why_no_throttle(),
		"time held back by a bandwidth limit, as a state of its own",
		sf_why_no_throttle());
	put_feature(m, "counters", IS_ENABLED(CONFIG_PERF_EVENTS),
		    "perf events by role and situation, as an option",
		    "needs CONFIG_PERF_EVENTS");
	put_feature(
		m, "decisions", true,
		"wakeups, preemptions, slices and wasted CPUs, as an option",
		NULL);
	put_feature(m, "eevdf", !sf_why_no_eevdf(),
		    "its reasons for not preempting, among the decisions",
		    sf_why_no_eevdf());
	put_feature(m, "sched_ext", IS_ENABLED(CONFIG_SCHED_CLASS_EXT),
		    "dispatch queues, and why a scheduler was ejected",
		    "needs CONFIG_SCHED_CLASS_EXT");
	return 0;
}

static int features_open(struct inode *inode, struct file *file)
{
	return sf_may_open() ?: single_open(file, features_show, NULL);
}

const struct file_operations sf_features_fops = {
	.owner = THIS_MODULE,
	.open = features_open,
	.read = seq_read,
	.llseek = seq_lseek,
	.release = single_release,
};
