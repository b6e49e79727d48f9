// SPDX-License-Identifier: GPL-2.0
/*
 * Finds figures in standard input as the recorder does, and prints what it would
 * keep. Each figure takes two arguments: its pattern, and a heading or nothing.
 * After "--" comes the command line of a known benchmark instead.
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "commands/record/benchmarks.h"
#include "util/message.h"

int main(int argc, char **argv)
{
	struct metric_request requests[MAX_METRICS] = {};
	struct metrics metrics = {};
	struct pairs info = {};
	size_t count = 0;
	char byte;

	if (argc > 2 && !strcmp(argv[1], "--")) {
		const struct benchmark *known = benchmark_of(argv + 2);

		for (; known && known->figures[count].pattern; count++)
			requests[count] = known->figures[count];
		argc = 0;
	}
	for (int i = 1; i + 1 < argc; i += 2, count++) {
		requests[count].pattern = argv[i];
		requests[count].heading = *argv[i + 1] ? argv[i + 1] : NULL;
	}
	metrics_describe(requests, count, &info);
	if (metrics_compile(&metrics, requests, count))
		return 2;
	/* Output can be cut anywhere. */
	while (read(STDIN_FILENO, &byte, 1) > 0)
		metrics_search(&metrics, 0, &byte, 1);
	metrics_finish(&metrics, &info);
	for (size_t i = 0; i < info.count; i++)
		printf("%s\t%s\n", info.items[i].name, info.items[i].value);
	metrics_free(&metrics);
	pairs_free(&info);
	return 0;
}
