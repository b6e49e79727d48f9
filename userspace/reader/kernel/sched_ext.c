// SPDX-License-Identifier: GPL-2.0
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "reader/kernel/sched_ext.h"
#include "reader/kernel/system.h"
#include "reader/recording/conditions.h"
#include "reader/recording/difference.h"
#include "util/file.h"

#define ROOT "/sys/kernel/sched_ext/root"
#define OPERATIONS "sched_ext_ops"

/* Its descriptor keeps its figures, even if the scheduler is ejected. */
struct ext_program {
	int fd;
	char *name;
	__u64 count, ns; /* at the start */
};

static struct pairs read_events(void)
{
	struct buffer text = {};
	struct pairs events = {};
	struct lines words;

	read_file(ROOT "/events", &text);
	words = lines_split(text.data ?: "", "\n ");
	for (size_t i = 0; i + 1 < words.count; i += 2)
		pairs_push(&events, words.items[i], words.items[i + 1]);
	lines_free(&words);
	buffer_free(&text);
	return events;
}

/* Other kinds of BPF object, such as TCP's congestion controls, have such programs too. */
static bool is_of_a_scheduler(const struct btf *types)
{
	for (__u32 id = 1; id < btf__type_cnt(types); id++) {
		const struct btf_type *type = btf__type_by_id(types, id);

		if (btf_is_struct(type) &&
		    !strncmp(btf__name_by_offset(types, type->name_off),
			     OPERATIONS, strlen(OPERATIONS)))
			return true;
	}
	return false;
}

/* Returns the function's name, which the kernel's own cuts short; or NULL. */
static char *callback_name(const struct bpf_prog_info *info,
			   const struct bpf_func_info *function)
{
	const struct btf_type *type = NULL;
	char *name = NULL;
	struct btf *types;

	if (info->type != BPF_PROG_TYPE_STRUCT_OPS)
		return NULL;
	types = btf__load_from_kernel_by_id(info->btf_id);
	if (types && is_of_a_scheduler(types))
		type = btf__type_by_id(types, function->type_id);
	if (type)
		name = xstrdup(btf__name_by_offset(types, type->name_off));
	btf__free(types);
	return name;
}

static bool read_info(int fd, struct bpf_prog_info *info,
		      struct bpf_func_info *function)
{
	__u32 size = sizeof(*info);

	memset(info, 0, size);
	info->nr_func_info = 1;
	info->func_info_rec_size = sizeof(*function);
	info->func_info = (unsigned long)function;
	return !bpf_obj_get_info_by_fd(fd, info, &size);
}

static void open_programs(struct ext_meter *meter)
{
	for (__u32 id = 0; !bpf_prog_get_next_id(id, &id);) {
		int fd = bpf_prog_get_fd_by_id(id);
		struct bpf_func_info function = {};
		struct bpf_prog_info info;
		char *name = fd >= 0 && read_info(fd, &info, &function) ?
				     callback_name(&info, &function) :
				     NULL;

		if (name)
			*ARRAY_PUSH(meter->programs, meter->nr_programs) =
				(struct ext_program){ .fd = fd, .name = name };
		else if (fd >= 0)
			close(fd);
	}
}

void ext_meter_open(struct ext_meter *meter, bool times_callbacks)
{
	if (!file_exists(ROOT))
		return;
	meter->loads = system_sched_ext_loads();
	meter->statistics =
		times_callbacks ? bpf_enable_stats(BPF_STATS_RUN_TIME) : -1;
	if (meter->statistics >= 0)
		open_programs(meter);
}

void ext_meter_start(struct ext_meter *meter)
{
	for (size_t i = 0; i < meter->nr_programs; i++) {
		struct ext_program *program = &meter->programs[i];
		struct bpf_func_info function;
		struct bpf_prog_info info;

		read_info(program->fd, &info, &function);
		program->count = info.run_cnt;
		program->ns = info.run_time_ns;
	}
	if (meter->loads)
		meter->events = read_events();
}

static void add_info(struct pairs *info, const char *prefix, const char *name,
		     char *value)
{
	char *key = xasprintf("%s%s", prefix, name);

	pairs_push(info, key, value);
	free(key);
	free(value);
}

static void add_events(const struct ext_meter *meter, struct pairs *info)
{
	struct pairs events = read_events();

	/* Another scheduler's counters have started from zero. */
	for (size_t i = 0;
	     i < events.count && system_sched_ext_loads() == meter->loads;
	     i++) {
		const struct pair *now = &events.items[i];
		const char *first = pairs_get(&meter->events, now->name, NULL);

		if (first)
			add_info(
				info, EXT_EVENT_KEY, now->name,
				xasprintf("%llu",
					  growth(strtoull(now->value, NULL, 10),
						 strtoull(first, NULL, 10))));
	}
	pairs_free(&events);
}

void ext_meter_finish(struct ext_meter *meter, struct pairs *info)
{
	if (!meter->loads)
		return;
	add_events(meter, info);
	for (size_t i = 0; i < meter->nr_programs; i++) {
		struct ext_program *program = &meter->programs[i];
		struct bpf_func_info function;
		struct bpf_prog_info now;

		if (read_info(program->fd, &now, &function))
			add_info(info, CALLBACK_KEY, program->name,
				 xasprintf("%llu %llu",
					   now.run_cnt - program->count,
					   now.run_time_ns - program->ns));
		close(program->fd);
		free(program->name);
	}
	if (meter->statistics >= 0)
		close(meter->statistics);
	free(meter->programs);
	pairs_free(&meter->events);
	*meter = (struct ext_meter){};
}
