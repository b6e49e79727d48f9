// SPDX-License-Identifier: GPL-2.0
/* The wait-for graph, in Graphviz's language. */
#include <stdio.h>
#include <stdlib.h>

#include "util/message.h"
#include "util/units.h"
#include "views/export/formats.h"

#define DEFAULT_EDGES 50
#define MOST_PEN_WIDTH 6

/* Within a label's quotes, Graphviz also reads escapes and HTML's entities. */
static void print_name(const char *name)
{
	for (; *name; name++) {
		if (*name == '&')
			fputs("&amp;", stdout);
		else if (*name == '"' || *name == '\\')
			printf("\\%c", *name);
		else
			putchar(*name);
	}
}

static void print_node(const struct role *role)
{
	printf("\trole%u [label=\"", role->id);
	print_name(role->name);
	if (role->stats)
		printf("\\nrun %s, delay %s\"];\n",
		       format_time(role->stats->state_ns[SF_RUN]).text,
		       format_time(sf_delay_ns(role->stats->state_ns)).text);
	else
		puts("\", style=dashed];");
}

static void print_edge(const struct entry *edge, __u64 most_ns)
{
	__u64 count = edge->edge->count, ns = edge_latency_ns(edge);

	printf("\trole%u -> role%u [label=\"", edge->waker->id,
	       edge->wakee->id);
	if (count)
		printf("%s wakeup%s\\nlatency %s each\", penwidth=%.1f];\n",
		       format_count(count).text, plural(count),
		       format_mean(ns, count).text,
		       1 + (MOST_PEN_WIDTH - 1) * (double)ns /
				       (double)(most_ns ?: 1));
	else
		printf("%s handback%s\", style=dotted];\n",
		       format_count(edge->edge->handbacks).text,
		       plural(edge->edge->handbacks));
}

static void print_channel(const struct entry *row)
{
	const struct sf_channel_record *channel = row->channel;

	printf("\trole%u -> role%u [label=\"%s message%s\\nwait %s each\", style=dashed];\n",
	       channel->sender, channel->receiver,
	       format_count(channel->count).text, plural(channel->count),
	       format_mean(channel->wait_ns, channel->count).text);
}

int export_dot(const struct export_job *export)
{
	const struct snapshot *snapshot = &export->recording.snapshot;
	bool *is_drawn = must_have(calloc(snapshot->nr_roles + 1, 1));
	const struct entries *channels = &snapshot->tables[SF_TABLE_CHANNELS];
	size_t most = export->max_rows ?: DEFAULT_EDGES, count = most;

	if (count > snapshot->tables[SF_TABLE_EDGES].count)
		count = snapshot->tables[SF_TABLE_EDGES].count;
	puts("digraph schedflow {\n\trankdir=LR;\n\tnode [shape=box];");
	if (count < snapshot->tables[SF_TABLE_EDGES].count) {
		printf("\tlabel=\"The %zu of %zu edges with the most wakeup latency\";\n",
		       count, snapshot->tables[SF_TABLE_EDGES].count);
		if (!export->max_rows)
			message("exporting %zu of %zu edges; --all takes every one",
				count, snapshot->tables[SF_TABLE_EDGES].count);
	}
	for (size_t i = 0; i < count; i++) {
		is_drawn[snapshot->tables[SF_TABLE_EDGES].items[i].waker -
			 snapshot->roles] = true;
		is_drawn[snapshot->tables[SF_TABLE_EDGES].items[i].wakee -
			 snapshot->roles] = true;
	}
	for (size_t i = 0; i < channels->count && i < most; i++) {
		is_drawn[channels->items[i].waker - snapshot->roles] = true;
		is_drawn[channels->items[i].wakee - snapshot->roles] = true;
		print_channel(&channels->items[i]);
	}
	for (size_t i = 0; i < snapshot->nr_roles; i++)
		if (is_drawn[i])
			print_node(&snapshot->roles[i]);
	for (size_t i = 0; i < count; i++)
		print_edge(&snapshot->tables[SF_TABLE_EDGES].items[i],
			   edge_latency_ns(
				   snapshot->tables[SF_TABLE_EDGES].items));
	puts("}");
	free(is_drawn);
	return 0;
}
