// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/names/code_file.h"
#include "symbols/names/perf_map.h"
#include "util/memory.h"

struct code_file code_file_of(int fd)
{
	struct stat status = {};

	fstat(fd, &status);
	return (struct code_file){
		.fd = fd,
		.folders = NO_FOLDERS,
		.modified = status.st_mtim,
	};
}

/* A mount point is always cached, and the root leads to any other folder. */
static void keep(struct code_file *file, enum folder which, const char *path,
		 struct folders *folders)
{
	file->folders[which] = folders_keep(
		folders, folder_find_cached(file->folders[FOLDER_ROOT], path,
					    O_DIRECTORY));
}

static void keep_folder_of_file(struct code_file *file, struct folders *folders)
{
	char *link = xasprintf("/proc/self/fd/%d", file->fd);
	char path[PATH_MAX] = "";

	if (readlink(link, path, sizeof(path) - 1) > 0)
		keep(file, FOLDER_OF_FILE, dirname(path), folders);
	free(link);
}

static void keep_map(struct code_file *file)
{
	char *path =
		xasprintf(PERF_MAP_FOLDER PERF_MAP_NAME, file->process.pid);

	file->fd = folder_find_cached(file->folders[FOLDER_ROOT], path,
				      O_NOFOLLOW);
	free(path);
}

void code_file_locate(struct code_file *file,
		      const struct sf_file_notice *notice,
		      struct folders *folders)
{
	bool is_anonymous = notice->flags & SF_NOTICE_ANONYMOUS;

	if (!is_anonymous && folder_is_our_root(notice->root)) {
		close(notice->root);
		return;
	}
	file->folders[FOLDER_ROOT] = folders_keep(folders, notice->root);
	if (is_anonymous) {
		file->process = (struct jit_process){
			.pid = notice->pid,
			.uid = notice->uid,
			.start_ns = notice->start_ns,
		};
		keep(file, FOLDER_TMP, PERF_MAP_FOLDER, folders);
		keep_map(file);
	} else {
		keep(file, FOLDER_DEBUG, DEBUG_FOLDER, folders);
		keep_folder_of_file(file, folders);
	}
}
