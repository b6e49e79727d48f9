/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A process that looks up names. Any user can write the files that it parses,
 * so it may crash, hang or run out of memory without harm to the recording.
 */
#ifndef SCHEDFLOW_SYMBOLS_NAMES_WORKER_H
#define SCHEDFLOW_SYMBOLS_NAMES_WORKER_H

#include "symbols/names/code_file.h"
#include "util/memory.h"

#define WORKER_MAX_FRAMES 512

/* Zero is one that has yet to start. */
struct worker {
	bool running;
	int socket;
	int pidfd;
};

/* How many of the sorted @frames, from the first on, make one request. */
size_t worker_batch_size(const __u64 *frames, size_t count);

/*
 * Appends place records for each of @frames of which anything is known. They
 * all lie in @file. Starts the worker if need be, and stops it on failure.
 */
int worker_name(struct worker *worker, const struct code_file *file,
		const char *path, const __u64 *frames, size_t nr_frames,
		struct buffer *places);
void worker_stop(struct worker *worker);

#endif /* SCHEDFLOW_SYMBOLS_NAMES_WORKER_H */
