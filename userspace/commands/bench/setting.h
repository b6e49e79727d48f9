/* SPDX-License-Identifier: GPL-2.0 */
/* What follows --under: a way to set the scheduler up, and to put it back. */
#ifndef SCHEDFLOW_COMMANDS_BENCH_SETTING_H
#define SCHEDFLOW_COMMANDS_BENCH_SETTING_H

#include <signal.h>

#include "reader/recording/records.h"

/* What a part needs to run a command of the user's. */
struct shell {
	const sigset_t *mask;
	int log; /* takes the output */
	const char *folder; /* to run it in, unless NULL */
};

struct part {
	const struct part_kind *kind;
	char *value;
	const struct shell *shell; /* from apply to restore */
	bool is_applied; /* also in part; then it has to be restored */
	char *saved; /* what restoring writes back */
	pid_t loader;
	struct bpf_object *object;
	struct bpf_link *link;
};

/* Any of the functions may be NULL. */
struct part_kind {
	const char *prefix;
	const char *flag; /* of the recorder, if that applies it */
	bool takes_the_rest; /* its value may hold a '+' */
	int (*check)(const char *value); /* touches nothing */
	int (*apply)(struct part *part);
	int (*verify)(struct part *part);
	int (*restore)(struct part *part);
};

extern const struct part_kind features_part, slice_part, commands_part;
extern const struct part_kind scx_part, loader_part;

/* Returns NULL unless @text starts with the prefix of one. */
const struct part_kind *part_kind_of(const char *text);

struct bench_setting {
	char *name; /* fit for a folder */
	char *text; /* as it was given, but for its name */
	const char *policy; /* or NULL */
	struct part *parts;
	size_t nr_parts;
	struct pairs conditions; /* as they were when it was first applied */
};

/* @setting has to be zero. */
int setting_parse(struct bench_setting *setting, const char *text);

/* Restore it in any case. */
int setting_apply(struct bench_setting *setting, const struct shell *shell);
int setting_verify(struct bench_setting *setting);
int setting_restore(struct bench_setting *setting);

/* Runs @command in a session of its own, out of the reach of Ctrl-C. */
pid_t shell_start(const struct shell *shell, const char *command,
		  int parent_death_signal);

#endif /* SCHEDFLOW_COMMANDS_BENCH_SETTING_H */
