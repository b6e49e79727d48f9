/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps a way into the folders of traced processes, for their debug files and
 * perf maps. When a container ends, its root no longer leads to what was mounted
 * in it, so each folder that may be such a mount is kept by itself.
 */
#ifndef SCHEDFLOW_SYMBOLS_NAMES_FOLDERS_H
#define SCHEDFLOW_SYMBOLS_NAMES_FOLDERS_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

#define DEBUG_FOLDER "/usr/lib/debug"

enum folder {
	FOLDER_ROOT,
	FOLDER_OF_FILE,
	FOLDER_DEBUG,
	FOLDER_TMP,
	NR_FOLDERS
};

#define NO_FOLDERS             \
	{                      \
		-1, -1, -1, -1 \
	}

/* O_PATH descriptors, one for each distinct folder. Starts zeroed. */
struct folders {
	struct kept_folder *items;
	size_t count;
};

/* Takes over @fd, and lends a descriptor of that folder. Both can be -1. */
int folders_keep(struct folders *folders, int fd);
void folders_free(struct folders *folders);

bool folder_is_our_root(int fd);

/* Whether they are one folder, though perhaps in two mounts. */
bool folders_are_same(int a, int b);

/*
 * Both return an O_PATH descriptor or -1. No symbolic link leads out of @root,
 * unless that is AT_FDCWD. The second asks only the kernel's cache, so no user's
 * filesystem can make it wait.
 */
int folder_find(int root, const char *path, int flags);
int folder_find_cached(int root, const char *path, int flags);

/* Opens a regular file for reading. A FIFO or a device could block, or act. */
int open_found(int found);

#endif /* SCHEDFLOW_SYMBOLS_NAMES_FOLDERS_H */
