// SPDX-License-Identifier: GPL-2.0
/* The parts of a setting that load a sched_ext scheduler: an object, or a loader. */
#include <bpf/libbpf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "commands/bench/setting.h"
#include "commands/record/watch.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/message.h"

#define STATE_FILE "/sys/kernel/sched_ext/state"
#define LOAD_TIMEOUT_S 120
#define UNLOAD_TIMEOUT_NS (10 * NS_PER_S)
#define POLL_US 10000

static bool state_is(const char *wanted)
{
	char *state = read_first_line(STATE_FILE);
	bool is = state && !strcmp(state, wanted);

	free(state);
	return is;
}

static int check_vacant(void)
{
	if (!file_exists(STATE_FILE))
		return fail(
			"this kernel has no sched_ext; use one with CONFIG_SCHED_CLASS_EXT");
	if (!state_is("disabled"))
		return fail(
			"a sched_ext scheduler is loaded already; stop it first");
	return 0;
}

static int verify_enabled(struct part *part)
{
	(void)part;
	if (!state_is("enabled"))
		return fail(
			"its sched_ext scheduler is not running; dmesg may say why");
	return 0;
}

/* The kernel takes a scheduler down in the background. */
static int wait_until_vacant(void)
{
	__u64 deadline_ns = monotonic_ns() + UNLOAD_TIMEOUT_NS;

	while (!state_is("disabled")) {
		if (monotonic_ns() > deadline_ns)
			return fail(
				"the sched_ext scheduler is still loaded; remove it with SysRq-S");
		usleep(POLL_US);
	}
	return 0;
}

static int check_object(const char *path)
{
	if (access(path, R_OK))
		return fail("cannot read %s: %m; name a compiled BPF object",
			    path);
	return 0;
}

static struct bpf_map *find_scheduler(const struct bpf_object *object)
{
	struct bpf_map *map;

	bpf_object__for_each_map(map, object)
		if (bpf_map__type(map) == BPF_MAP_TYPE_STRUCT_OPS)
			return map;
	return NULL;
}

static int apply_object(struct part *part)
{
	struct bpf_map *scheduler;

	if (check_vacant())
		return -1;
	part->object = bpf_object__open(part->value);
	if (!part->object)
		return fail(
			"%s is no BPF object; for a program, give loader:%s",
			part->value, part->value);
	part->is_applied = true;
	scheduler = find_scheduler(part->object);
	if (!scheduler)
		return fail(
			"libbpf %s finds no scheduler in %s; .struct_ops.link needs libbpf 1.2",
			libbpf_version_string(), part->value);
	if (!bpf_object__load(part->object))
		part->link = bpf_map__attach_struct_ops(scheduler);
	if (!part->link)
		return fail(
			"cannot load %s: %m; if it comes with a program of its own, give that as loader:",
			part->value);
	return 0;
}

static int restore_object(struct part *part)
{
	bpf_link__destroy(part->link);
	bpf_object__close(part->object);
	part->link = NULL;
	part->object = NULL;
	return wait_until_vacant();
}

const struct part_kind scx_part = {
	.prefix = "scx:",
	.check = check_object,
	.apply = apply_object,
	.verify = verify_enabled,
	.restore = restore_object,
};

/* Whether any of the loader's process group is left. We reap its orphans too. */
static bool loader_runs(const struct part *part)
{
	pid_t pid;

	/* Just after the fork, the group does not exist yet. */
	if (!waitpid(part->loader, NULL, WNOHANG))
		return true;
	do {
		pid = waitpid(-part->loader, NULL, WNOHANG);
	} while (pid > 0);
	return !pid;
}

static int apply_loader(struct part *part)
{
	__u64 deadline_ns = monotonic_ns() + LOAD_TIMEOUT_S * NS_PER_S;
	char *command;

	if (check_vacant())
		return -1;
	/* Without a shell in between, it also ends if we are killed. */
	command = xasprintf("exec env %s", part->value);
	part->loader = shell_start(part->shell, command, SIGINT);
	free(command);
	if (part->loader < 0)
		return -1;
	part->is_applied = true;
	while (!state_is("enabled")) {
		if (!loader_runs(part))
			return fail(
				"its loader ended without leaving a scheduler");
		if (stop_is_pending())
			return fail("its loader was interrupted");
		if (monotonic_ns() > deadline_ns)
			return fail("its loader enabled no scheduler in %d s",
				    LOAD_TIMEOUT_S);
		usleep(POLL_US);
	}
	return 0;
}

static int restore_loader(struct part *part)
{
	static const int signals[] = { SIGINT, SIGKILL };

	for (size_t i = 0; i < ARRAY_SIZE(signals) && loader_runs(part); i++) {
		__u64 deadline_ns = monotonic_ns() + UNLOAD_TIMEOUT_NS;

		kill(-part->loader, signals[i]);
		while (loader_runs(part) && monotonic_ns() < deadline_ns)
			usleep(POLL_US);
	}
	return wait_until_vacant();
}

const struct part_kind loader_part = {
	.prefix = "loader:",
	.takes_the_rest = true,
	.apply = apply_loader,
	.verify = verify_enabled,
	.restore = restore_loader,
};
