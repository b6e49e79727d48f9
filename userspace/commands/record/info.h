/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SCHEDFLOW_COMMANDS_RECORD_INFO_H
#define SCHEDFLOW_COMMANDS_RECORD_INFO_H

#include "commands/record/options.h"
#include "reader/recording/writer.h"

/* Notes what a reader on another machine needs to know about this run. */
void info_describe_run(struct writer *writer, char **argv,
		       const struct record_options *options);

#endif /* SCHEDFLOW_COMMANDS_RECORD_INFO_H */
