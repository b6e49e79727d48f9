/* SPDX-License-Identifier: GPL-2.0 */
/* What the recorder holds of a file with code, or of a process's anonymous code. */
#ifndef SCHEDFLOW_SYMBOLS_NAMES_CODE_FILE_H
#define SCHEDFLOW_SYMBOLS_NAMES_CODE_FILE_H

#include <time.h>

#include <schedflow/stacks.h>

#include "symbols/names/folders.h"

/* A process with anonymous code. Its map was last written between these times. */
struct jit_process {
	__u32 pid; /* in its own namespace */
	__u32 uid;
	__u64 start_ns; /* by CLOCK_BOOTTIME */
	__u64 successor_ns; /* when another took its pid and /tmp, or 0 */
};

struct code_file {
	/*
	 * Or -1, for the worker to open its path. Of anonymous code, the perf map
	 * by O_PATH, in case that gets deleted; or -1.
	 */
	int fd;
	int folders[NR_FOLDERS]; /* borrowed, or -1 */
	__u64 ctime_ns; /* what a file that is opened by path must have */
	struct timespec modified; /* when its code ran */
	bool plain; /* see symbols_open() */
	struct jit_process process; /* its pid is 0 for a file */
};

/* Notes the state of the file @fd, whose code is running now. */
struct code_file code_file_of(int fd);

/*
 * Completes @file by the @notice that told of it. Takes over the notice's root.
 * @folders has to outlive @file.
 */
void code_file_locate(struct code_file *file,
		      const struct sf_file_notice *notice,
		      struct folders *folders);

#endif /* SCHEDFLOW_SYMBOLS_NAMES_CODE_FILE_H */
