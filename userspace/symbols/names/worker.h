/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A process that looks up names. Any user can write the files that it parses,
 * so it may crash, hang or run out of memory without harm to the recording.
 */
#ifndef SCHEDFLOW_SYMBOLS_NAMES_WORKER_H
#define SCHEDFLOW_SYMBOLS_NAMES_WORKER_H

#include <linux/types.h>
#include <stdbool.h>
#include <time.h>

#include "util/memory.h"

#define WORKER_MAX_FRAMES 512

/* Zero is one that has yet to start. */
struct worker {
	bool running;
	int socket;
	int pidfd;
};

struct code_file {
	int fd; /* or -1, for the worker to open its path */
	__u64 ctime_ns; /* which must then be this */
	struct timespec modified; /* when its code ran */
	bool plain; /* see symbols_open() */
};

/*
 * Appends a place record for each of @frames of which anything is known. They
 * all lie in @file. Starts the worker if need be, and stops it on failure.
 */
int worker_name(struct worker *worker, const struct code_file *file,
		const char *path, const __u64 *frames, size_t nr_frames,
		struct buffer *places);
void worker_stop(struct worker *worker);

#endif /* SCHEDFLOW_SYMBOLS_NAMES_WORKER_H */
