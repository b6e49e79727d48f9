// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "symbols/names/folders.h"
#include "util/memory.h"

/* Any mount or rename on the machine can fail a confined lookup. */
#define LOOKUP_TRIES 8

struct kept_folder {
	struct statx status;
	int fd;
};

static bool identify(int fd, const char *path, struct statx *status)
{
	return !statx(fd, path, AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
		      STATX_INO | STATX_MNT_ID, status);
}

static bool same_inode(const struct statx *a, const struct statx *b)
{
	return a->stx_ino == b->stx_ino &&
	       a->stx_dev_major == b->stx_dev_major &&
	       a->stx_dev_minor == b->stx_dev_minor;
}

static bool same_place(const struct statx *a, const struct statx *b)
{
	return same_inode(a, b) && a->stx_mnt_id == b->stx_mnt_id;
}

int folders_keep(struct folders *folders, int fd)
{
	struct kept_folder fresh = { .fd = fd };

	if (fd < 0)
		return -1;
	if (!identify(fd, "", &fresh.status)) {
		close(fd);
		return -1;
	}
	for (size_t i = 0; i < folders->count; i++) {
		if (same_place(&folders->items[i].status, &fresh.status)) {
			close(fd);
			return folders->items[i].fd;
		}
	}
	*ARRAY_PUSH(folders->items, folders->count) = fresh;
	return fd;
}

void folders_free(struct folders *folders)
{
	for (size_t i = 0; i < folders->count; i++)
		close(folders->items[i].fd);
	free(folders->items);
}

bool folder_is_our_root(int fd)
{
	struct statx theirs, ours;

	return identify(fd, "", &theirs) && identify(AT_FDCWD, "/", &ours) &&
	       same_place(&theirs, &ours);
}

bool folders_are_same(int a, int b)
{
	struct statx first, second;

	return identify(a, "", &first) && identify(b, "", &second) &&
	       same_inode(&first, &second);
}

static int find(int root, const char *path, int flags, __u64 resolve)
{
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC | flags,
		.resolve = resolve | (root == AT_FDCWD ? 0 : RESOLVE_IN_ROOT),
	};
	int tries = LOOKUP_TRIES, fd;

	do
		fd = (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
	while (fd < 0 && errno == EAGAIN && --tries);
	return fd;
}

int folder_find(int root, const char *path, int flags)
{
	return find(root, path, flags, 0);
}

int folder_find_cached(int root, const char *path, int flags)
{
	return find(root, path, flags, RESOLVE_CACHED);
}

int open_found(int found)
{
	struct stat status;
	char *link;
	int fd;

	if (fstat(found, &status) || !S_ISREG(status.st_mode))
		return -1;
	link = xasprintf("/proc/self/fd/%d", found);
	fd = open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	free(link);
	return fd;
}
