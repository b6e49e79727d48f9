// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <zlib.h>

#include "symbols/sframe/cache.h"
#include "util/file.h"
#include "util/units.h"

#define MAX_CACHE_BYTES (256L << 20)
#define MAX_CACHE_ENTRIES 1024
#define ENTRY_PREFIX "table-"

struct file_key {
	uint64_t device;
	uint64_t inode;
	uint64_t size;
	uint64_t change_ns; /* which, unlike a build id, no user can choose */
};

struct entry_key {
	struct file_key converter; /* another build may convert otherwise */
	struct file_key file;
	uint64_t file_checksum; /* for changes within one tick of the clock */
};

/* The table follows. */
struct entry_head {
	struct entry_key key;
	struct coverage coverage;
	uint64_t checksum;
};

struct entry_file {
	char name[NAME_MAX + 1];
	off_t size;
	time_t last_use;
};

static struct file_key file_key(const struct stat *status)
{
	return (struct file_key){ status->st_dev, status->st_ino,
				  status->st_size,
				  status->st_ctim.tv_sec * NS_PER_S +
					  status->st_ctim.tv_nsec };
}

/* A deleted file will not be met again, and a FUSE server can claim any key. */
static bool make_key(const struct image *image, struct entry_key *key)
{
	struct statfs filesystem;
	struct stat self;

	if (!image->status.st_nlink || fstatfs(image->fd, &filesystem) ||
	    filesystem.f_type == FUSE_SUPER_MAGIC ||
	    stat("/proc/self/exe", &self))
		return false;
	*key = (struct entry_key){ file_key(&self), file_key(&image->status),
				   image->checksum };
	return true;
}

static char *entry_name(const struct entry_key *key)
{
	return xasprintf(ENTRY_PREFIX "%lx-%lx", key->file.device,
			 key->file.inode);
}

static uint64_t entry_checksum(const struct conversion *result)
{
	return crc32(crc32(0, (const void *)&result->coverage,
			   sizeof(result->coverage)),
		     (const void *)result->table.data, result->table.size);
}

static bool is_private(int fd, struct stat *status)
{
	return !fstat(fd, status) && status->st_uid == geteuid() &&
	       !(status->st_mode & 0022);
}

/* Closes @parent. Under sudo, it leaves nothing in another user's home. */
static int descend(int parent, const char *name, bool create)
{
	struct stat status;
	int folder;

	if (parent < 0)
		return -1;
	if (create && !fstat(parent, &status) &&
	    (status.st_uid == geteuid() || !status.st_uid))
		mkdirat(parent, name, 0700);
	folder = openat(parent, name, O_PATH | O_DIRECTORY | O_CLOEXEC);
	close(parent);
	return folder;
}

static int open_folder(bool create)
{
	const char *base = getenv("XDG_CACHE_HOME");
	const char *home = getenv("HOME");
	char *path, *rest, *name;
	struct stat status;
	int folder;

	if (base && *base == '/')
		path = xasprintf("%s/schedflow/sframe", base);
	else if (home && *home == '/')
		path = xasprintf("%s/.cache/schedflow/sframe", home);
	else
		return -1;
	folder = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
	for (rest = path; (name = strsep(&rest, "/"));)
		if (*name)
			folder = descend(folder, name, create);
	free(path);
	if (folder < 0 || is_private(folder, &status))
		return folder;
	close(folder);
	return -1;
}

static bool read_entry(int fd, const struct entry_key *key,
		       struct conversion *result)
{
	struct conversion stored = {};
	struct entry_head head;
	struct stat status;
	ssize_t size;

	if (!is_private(fd, &status) || status.st_size > MAX_CACHE_BYTES ||
	    status.st_size <= (off_t)sizeof(head) ||
	    read(fd, &head, sizeof(head)) != sizeof(head) ||
	    memcmp(&head.key, key, sizeof(*key)) != 0)
		return false;
	stored.coverage = head.coverage;
	size = status.st_size - (off_t)sizeof(head);
	if (read(fd, buffer_extend(&stored.table, size), size) != size ||
	    entry_checksum(&stored) != head.checksum) {
		buffer_free(&stored.table);
		return false;
	}
	futimens(fd, NULL); /* for trim() */
	*result = stored;
	return true;
}

bool cache_load(const struct image *image, struct conversion *result)
{
	struct entry_key key;
	int folder = make_key(image, &key) ? open_folder(false) : -1;
	bool found;
	char *name;
	int fd;

	if (folder < 0)
		return false;
	name = entry_name(&key);
	fd = openat(folder, name,
		    O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	free(name);
	close(folder);
	if (fd < 0)
		return false;
	found = read_entry(fd, &key, result);
	close(fd);
	return found;
}

static int newest_first(const void *first, const void *second)
{
	const struct entry_file *a = first, *b = second;

	return (a->last_use < b->last_use) - (a->last_use > b->last_use);
}

static size_t list_entries(int folder, struct entry_file **files)
{
	int fd = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *listing = fd < 0 ? NULL : must_have(fdopendir(fd));
	const struct dirent *found;
	size_t count = 0;

	if (!listing)
		return 0;
	while ((found = readdir(listing))) {
		const char *name = found->d_name;
		struct entry_file *file;
		struct stat status;

		if (strncmp(name, ENTRY_PREFIX, strlen(ENTRY_PREFIX)) != 0 ||
		    fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW))
			continue;
		file = ARRAY_PUSH(*files, count);
		snprintf(file->name, sizeof(file->name), "%s", name);
		file->size = status.st_size;
		file->last_use = status.st_mtime;
	}
	closedir(listing);
	return count;
}

/* Also ages out the halves that a killed writer left. */
static void trim(int folder)
{
	struct entry_file *files = NULL;
	size_t count = list_entries(folder, &files);
	uint64_t total = 0;

	if (count)
		qsort(files, count, sizeof(*files), newest_first);
	for (size_t i = 0; i < count; i++) {
		total += files[i].size;
		if (i >= MAX_CACHE_ENTRIES || total > MAX_CACHE_BYTES)
			unlinkat(folder, files[i].name, 0);
	}
	free(files);
}

static void write_entry(int folder, const struct entry_head *head,
			const struct buffer *table)
{
	char *name = entry_name(&head->key);
	char *draft = xasprintf("%s.%d", name, gettid());
	int fd = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			0600);

	if (fd >= 0) {
		bool failed = write_all(fd, head, sizeof(*head)) ||
			      write_all(fd, table->data, table->size);

		if (close(fd) || failed ||
		    renameat(folder, draft, folder, name))
			unlinkat(folder, draft, 0);
	}
	free(draft);
	free(name);
}

void cache_store(const struct image *image, const struct conversion *result)
{
	struct entry_head head = { .coverage = result->coverage };
	int folder = make_key(image, &head.key) ? open_folder(true) : -1;

	if (folder < 0)
		return;
	head.checksum = entry_checksum(result);
	write_entry(folder, &head, &result->table);
	trim(folder);
	close(folder);
}
