// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "symbols/sframe/files.h"
#include "symbols/sframe/libraries.h"
#include "util/message.h"

#define MAX_DEPTH 16
#define MAX_LOOKUPS 2048
#define SCRIPT_HEAD_SIZE 256
#define BLANKS " \t"

/* The search from one program. */
struct descent {
	struct file_visitor *visitor;
	int depth;
	int lookups;
};

static int descend_to(struct descent *descent, const char *path,
		      const struct library_search *parent);

static int compare_texts(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* Takes over @key. */
static bool is_new(struct file_visitor *visitor, char *key)
{
	char **kept = must_have(tsearch(key, &visitor->seen, compare_texts));

	if (*kept == key)
		return true;
	free(key);
	return false;
}

static bool is_new_file(struct file_visitor *visitor, int fd)
{
	struct stat status;

	return !fstat(fd, &status) &&
	       is_new(visitor,
		      xasprintf("%lx:%lx", status.st_dev, status.st_ino));
}

static void show(struct file_visitor *visitor, const char *path, int fd,
		 int root)
{
	if (!visitor->ended)
		visitor->ended =
			!visitor->visit(visitor->context, path, fd, root);
}

static char *find_in_path(const char *command)
{
	const char *folders = getenv("PATH");
	char *copy, *rest, *path = NULL;

	if (strchr(command, '/'))
		return xstrdup(command);
	copy = xstrdup(folders ? folders : "/bin:/usr/bin");
	for (rest = copy; rest && !path;) {
		const char *folder = strsep(&rest, ":");
		struct stat status;

		path = xasprintf("%s/%s", *folder ? folder : ".", command);
		if (access(path, X_OK) || stat(path, &status) ||
		    !S_ISREG(status.st_mode)) {
			free(path);
			path = NULL;
		}
	}
	free(copy);
	return path;
}

/* Frees @path, which can be NULL. */
static void follow(struct descent *descent, char *path,
		   const struct library_search *parent)
{
	if (path)
		descend_to(descent, path, parent);
	free(path);
}

/* False if it is no script. */
static bool follow_script(struct descent *descent, int fd)
{
	char head[SCRIPT_HEAD_SIZE + 1] = "";
	char *word, *rest;

	if (pread(fd, head, SCRIPT_HEAD_SIZE, 0) < 2 || head[0] != '#' ||
	    head[1] != '!')
		return false;
	*strchrnul(head, '\n') = '\0';
	word = strtok_r(head + 2, BLANKS, &rest);
	if (!word || descend_to(descent, word, NULL))
		return false;
	if (strcmp(basename(word), "env") != 0)
		return true;
	do {
		word = strtok_r(NULL, BLANKS, &rest);
	} while (word && (*word == '-' || strchr(word, '=')));
	if (word)
		follow(descent, find_in_path(word), NULL);
	return true;
}

static void follow_library(struct descent *descent,
			   const struct library_search *search,
			   const char *name)
{
	if (name && *name && descent->lookups++ < MAX_LOOKUPS)
		follow(descent, library_find(search, name), search);
}

static void follow_preloads(struct descent *descent,
			    const struct library_search *search)
{
	const char *names = getenv("LD_PRELOAD");
	char *copy = names ? xstrdup(names) : NULL;

	for (char *rest = copy; rest;)
		follow_library(descent, search, strsep(&rest, ": "));
	free(copy);
}

static void follow_needs(struct descent *descent, const char *path, int fd,
			 const struct library_search *parent)
{
	struct library_search search;
	const Elf64_Phdr *loader;
	struct image image;

	if (image_open(&image, fd))
		return;
	library_search_start(&search, &image, path, parent);
	loader = parent ? NULL : image_segment(&image, PT_INTERP);
	if (loader) {
		char *name = image_read(&image, loader->p_offset,
					MIN(loader->p_filesz, PATH_MAX));

		follow_library(descent, &search, name);
		free(name);
		follow_preloads(descent, &search);
	}
	for (size_t i = 0; i < image.nr_dynamic; i++) {
		if (image.dynamic[i].d_tag == DT_NEEDED) {
			char *name = image_dynamic_text(&image, i);

			follow_library(descent, &search, name);
			free(name);
		}
	}
	library_search_end(&search);
	image_close(&image);
}

static int descend_to(struct descent *descent, const char *path,
		      const struct library_search *parent)
{
	struct file_visitor *visitor = descent->visitor;
	int fd;

	if (visitor->ended || descent->depth == MAX_DEPTH)
		return 0;
	fd = open_regular(path);
	if (fd < 0)
		return -1;
	descent->depth++;
	if (is_new_file(visitor, fd) && !follow_script(descent, fd)) {
		show(visitor, path, fd, -1);
		follow_needs(descent, path, fd, parent);
	}
	descent->depth--;
	close(fd);
	return 0;
}

int visit_program(struct file_visitor *visitor, const char *path)
{
	return descend_to(&(struct descent){ .visitor = visitor }, path, NULL);
}

void visit_command(struct file_visitor *visitor, const char *command)
{
	follow(&(struct descent){ .visitor = visitor }, find_in_path(command),
	       NULL);
}

/* map_files also reaches a deleted file, and another mount namespace. */
static void visit_mapping(struct file_visitor *visitor, pid_t pid, char *line)
{
	unsigned long start, end;
	char *link, *path, *rest;
	int fd;

	start = strtoul(line, &rest, 16);
	end = strtoul(rest + (*rest == '-'), &rest, 16);
	path = strchr(rest, '/');
	if (!path || path - rest < 4 || rest[3] != 'x')
		return;
	*strchrnul(path, '\n') = '\0';
	link = xasprintf("/proc/%d/map_files/%lx-%lx", pid, start, end);
	fd = open_regular(link);
	free(link);
	if (fd < 0)
		return;
	if (is_new_file(visitor, fd)) {
		int root;

		link = xasprintf("/proc/%d/root", pid);
		root = open(link, O_PATH | O_CLOEXEC);
		free(link);
		show(visitor, path, fd, root);
		if (root >= 0)
			close(root);
	}
	close(fd);
}

static int visit_mappings(struct file_visitor *visitor, pid_t pid)
{
	char *path = xasprintf("/proc/%d/maps", pid);
	FILE *maps = fopen(path, "re");
	size_t capacity = 0;
	char *line = NULL;

	free(path);
	if (!maps && errno == ENOENT)
		return fail("there is no process %d; see 'ps -e'", pid);
	if (!maps)
		return fail("cannot inspect process %d: %m; run it as root",
			    pid);
	while (!visitor->ended && getline(&line, &capacity, maps) > 0)
		visit_mapping(visitor, pid, line);
	free(line);
	fclose(maps);
	return 0;
}

int visit_process(struct file_visitor *visitor, pid_t pid)
{
	const struct dirent *entry;
	DIR *processes;

	if (pid)
		return visit_mappings(visitor, pid);
	processes = opendir("/proc");
	if (!processes)
		return fail("cannot list the processes: %m; mount /proc");
	while (!visitor->ended && (entry = readdir(processes))) {
		pid = (pid_t)strtol(entry->d_name, NULL, 10);
		if (pid > 0)
			visit_mappings(visitor, pid);
	}
	closedir(processes);
	return 0;
}

void visitor_free(struct file_visitor *visitor)
{
	tdestroy(visitor->seen, free);
	visitor->seen = NULL;
}
