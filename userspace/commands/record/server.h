/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Serves the module's tables file during a session with stacks: registers
 * tables, ahead of time and on demand, and keeps the files for their names.
 */
#ifndef SCHEDFLOW_COMMANDS_RECORD_SERVER_H
#define SCHEDFLOW_COMMANDS_RECORD_SERVER_H

#include "commands/record/options.h"
#include "symbols/names/namer.h"

/*
 * Call it before the session starts, and after the workload is forked. If it
 * returns NULL, the error says why; the module still takes stacks.
 */
struct server *server_open(const struct record_options *options);

/* Call it once the session runs: until then, notices may be the last one's. */
int server_start(struct server *server);

/* Gives @namer each file that the module has met since the last call. */
void server_hand_over(struct server *server, struct namer *namer);

/* Also says how many files could not be kept. Accepts NULL. */
void server_close(struct server *server);

#endif /* SCHEDFLOW_COMMANDS_RECORD_SERVER_H */
