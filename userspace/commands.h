/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SCHEDFLOW_COMMANDS_H
#define SCHEDFLOW_COMMANDS_H

#define SCHEDFLOW_VERSION "0.1.0"

struct command {
	const char *name;
	const char *summary;
	const char *help;
	/* @argv[0] is the command's name. Returns the exit status. */
	int (*run)(int argc, char **argv);
};

extern const struct command record_command;
extern const struct command report_command;
extern const struct command compare_command;
extern const struct command bench_command;
extern const struct command top_command;
extern const struct command export_command;
extern const struct command counters_command;
extern const struct command check_command;

#endif /* SCHEDFLOW_COMMANDS_H */
