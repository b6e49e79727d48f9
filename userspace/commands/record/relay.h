/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Passes the workload's stdout and stderr on, and shows them to a function.
 *
 * They are large pipes, which a thread empties by the clock: if it slept on
 * them, each write would wake it and add a flow to the recording. Only that
 * thread waits for our own reader. If the reader stalls, the pipes fill and the
 * workload waits, as it would without us.
 */
#ifndef SCHEDFLOW_COMMANDS_RECORD_RELAY_H
#define SCHEDFLOW_COMMANDS_RECORD_RELAY_H

#include <linux/types.h>
#include <stddef.h>

struct relay;

/* @stream is 0 for stdout. Runs in one thread at a time. */
typedef void relay_look_fn(void *context, int stream, const char *text,
			   size_t size);

/* Forks, so call it early. @outputs are for the workload. May return NULL. */
struct relay *relay_open(relay_look_fn *look, void *context, int outputs[2]);

/* The workload has been forked. */
int relay_start(struct relay *relay);

/* Shows what is in the pipes. Nothing is shown after that. */
void relay_finish(struct relay *relay);

/*
 * Waits for the rest to be passed on, or for a signal to stop. After
 * @patient_until_ns, a reader that takes nothing for a second is left behind.
 * Returns the bytes that are left.
 */
size_t relay_drain(struct relay *relay, __u64 patient_until_ns);

/* Says how much was not passed on, if any. Takes NULL. */
void relay_close(struct relay *relay);

#endif /* SCHEDFLOW_COMMANDS_RECORD_RELAY_H */
