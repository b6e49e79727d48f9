// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "symbols/names/perf_map.h"
#include "util/clock.h"
#include "util/memory.h"

/* Of a larger map, the end counts: that has the entries that still hold. */
#define MAX_SIZE (256L << 20)
/* A file's times come from a clock that lags by up to a tick. */
#define TICK_NS (10 * NS_PER_MS)

static __u64 to_ns(struct timespec time)
{
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

/* Anybody can write to /tmp, and maps stay there when their pid is reused. */
static bool belongs_to(const struct stat *status,
		       const struct jit_process *process)
{
	__u64 boot_ns = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME);
	__s64 written_ns = (__s64)(to_ns(status->st_mtim) - boot_ns);

	return (status->st_uid == process->uid || !status->st_uid) &&
	       written_ns >= (__s64)(process->start_ns - 2 * TICK_NS) &&
	       (!process->successor_ns ||
		written_ns < (__s64)(process->successor_ns - TICK_NS));
}

static int open_if_own(int found, const struct jit_process *process,
		       struct stat *status)
{
	if (fstat(found, status) || !belongs_to(status, process))
		return -1;
	return open_found(found);
}

static int open_map(const struct code_file *code, struct stat *status)
{
	int tmp = code->folders[FOLDER_TMP];
	char *path = xasprintf("%s" PERF_MAP_NAME,
			       tmp < 0 ? PERF_MAP_FOLDER : "",
			       code->process.pid);
	int found = folder_find(tmp < 0 ? code->folders[FOLDER_ROOT] : tmp,
				path, O_NOFOLLOW);
	int fd = open_if_own(found, &code->process, status);

	if (found >= 0)
		close(found);
	free(path);
	return fd >= 0 ? fd : open_if_own(code->fd, &code->process, status);
}

/* Takes a number and the blanks behind it. */
static bool take_hex(char **text, __u64 *number)
{
	if (!isxdigit((unsigned char)**text))
		return false;
	*number = strtoull(*text, text, 16);
	if (!isblank((unsigned char)**text))
		return false;
	*text += strspn(*text, " \t");
	return true;
}

static void add_entry(struct perf_map *map, char *line)
{
	__u64 start, size;

	line += strspn(line, " \t");
	if (take_hex(&line, &start) && take_hex(&line, &size) && *line)
		spans_add(&map->entries,
			  (struct span){ .start = start,
					 .end = start + size,
					 .rank = MAX_SIZE - (line - map->text),
					 .value = line - map->text });
}

/* A line without an end is still being written, so its name may be cut. */
static void parse(struct perf_map *map, size_t size, bool starts_midway)
{
	char *line = map->text, *end;

	for (; (end = memchr(line, '\n', map->text + size - line));
	     line = end + 1) {
		*end = '\0';
		if (end > line && end[-1] == '\r')
			end[-1] = '\0';
		if (line > map->text || !starts_midway)
			add_entry(map, line);
	}
	spans_sort(&map->entries);
}

static void read_map(struct perf_map *map, int fd, const struct stat *status)
{
	off_t skipped =
		status->st_size > MAX_SIZE ? status->st_size - MAX_SIZE : 0;
	ssize_t size = status->st_size - skipped;

	free(map->text);
	free(map->entries.items);
	map->status = *status;
	map->text = must_have(malloc(size + 1));
	map->entries = (struct spans){};
	size = pread(fd, map->text, size, skipped);
	if (size > 0)
		parse(map, size, skipped);
}

bool perf_map_load(struct perf_map *map, const struct code_file *code)
{
	struct stat status;
	int fd = open_map(code, &status);

	if (fd < 0)
		return false;
	if (status.st_dev != map->status.st_dev ||
	    status.st_ino != map->status.st_ino ||
	    status.st_size != map->status.st_size ||
	    to_ns(status.st_ctim) != to_ns(map->status.st_ctim))
		read_map(map, fd, &status);
	close(fd);
	return true;
}

const char *perf_map_find(const struct perf_map *map, __u64 address)
{
	const struct span *entry = spans_find_best(&map->entries, address);

	return entry ? map->text + entry->value : NULL;
}
