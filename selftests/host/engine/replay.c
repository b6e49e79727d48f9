// SPDX-License-Identifier: GPL-2.0
/* Feeds the engine from standard input; ../traces/README has the format. */
#include <unistd.h>

#include "host.h"

static const char usage[] = "usage: replay [FLAG...] [NAME=VALUE...] <EVENTS\n"
			    "  -c N  have N CPUs (8)\n"
			    "  -p N  give only the first N a pool\n"
			    "  -l    take the least memory that is allowed\n"
			    "  -f N  refuse the allocation after the first N\n"
			    "  -s N  sweep N events late (0), or never for -1\n"
			    "  -o F  append the snapshots to the file F\n"
			    "  -e    print live events";

static void start(struct tracer *tracer, int argc, char **argv)
{
	struct sf_engine_config *config = &tracer->options.engine;
	u32 nr_cpus = 8, nr_pools = 0;
	struct sf_error error;
	bool least = false;
	int flag;

	while ((flag = getopt(argc, argv, "c:p:lf:s:o:e")) != -1) {
		switch (flag) {
		case 'c':
			nr_cpus = atoi(optarg);
			break;
		case 'p':
			nr_pools = atoi(optarg);
			break;
		case 'l':
			least = true;
			break;
		case 'f':
			allocations_until_failure = atoi(optarg);
			break;
		case 's':
			sweep_lag = atoi(optarg);
			break;
		case 'o':
			snapshots_path = optarg;
			break;
		case 'e':
			schedflow_flow_enabled = true;
			schedflow_wait_enabled = true;
			break;
		default:
			errx(2, "%s", usage);
		}
	}

	sf_options_init(&tracer->options);
	for (; optind < argc; optind++)
		if (sf_option_assign(&tracer->options, argv[optind], &error))
			errx(2, "%s", error.text);
	session_size(config, nr_cpus);
	if (least)
		config->memory =
			sf_engine_least_memory(config->max_tasks, nr_cpus);
	session_start(&tracer->engine, config, nr_cpus, nr_pools ?: nr_cpus);
}

static char *next_field(char **line)
{
	if (!*line)
		errx(1, "a line has too few fields");
	return strsep(line, "\t");
}

static void parse_event(char *line, struct event *event)
{
	line[strcspn(line, "\n")] = '\0';
	event->now = EPOCH + strtoull(next_field(&line), NULL, 10);
	event->cpu = atoi(next_field(&line));
	event->context = next_field(&line);
	event->tid = atoi(next_field(&line));
	event->kind = next_field(&line);
	for (event->nr_args = 0; line && event->nr_args < MAX_ARGS;)
		event->args[event->nr_args++] = next_field(&line);
}

int main(int argc, char **argv)
{
	static struct tracer tracer;
	struct event event = { .now = EPOCH };
	char line[512];

	start(&tracer, argc, argv);
	while (fgets(line, sizeof(line), stdin)) {
		parse_event(line, &event);
		if (!strcmp(event.kind, "stop"))
			break;
		if (!strcmp(event.kind, "snapshot"))
			session_print(&tracer.engine, event.now);
		else
			play_event(&tracer, &event);
		session_sweep_if_due(&tracer.engine);
	}
	stop_tracer(&tracer, event.now);
	session_print(&tracer.engine, event.now);
	session_free(&tracer.engine);
	return 0;
}
