// SPDX-License-Identifier: GPL-2.0
/* JITs that name their code in a perf map. $JIT_NAME is that name. */
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "chains.h"

#define JIT_SIZE ((size_t)(jit_end - jit_start))

FRAME action_t map_at_exit, map_deleted, map_of_each, map_by_others;

static char map_path[32];

static void *compile(void)
{
	char *code = mmap(NULL, JIT_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(code, jit_start, JIT_SIZE);
	__builtin___clear_cache(code, code + JIT_SIZE);
	return code;
}

static FILE *open_map(const char *mode)
{
	FILE *map;

	snprintf(map_path, sizeof(map_path), "/tmp/perf-%d.map", getpid());
	map = fopen(map_path, mode);
	if (!map)
		err(1, "%s", map_path);
	return map;
}

static void announce(const void *code, const char *name, const char *mode)
{
	FILE *map = open_map(mode);

	fprintf(map, "%lx %zx %s\n", (long)code, JIT_SIZE, name);
	fclose(map);
}

/* As a JVM does. */
void map_at_exit(void)
{
	typeof(without_cfi) *function = compile();

	function(nap);
	announce(function, getenv("JIT_NAME"), "w");
}

void map_deleted(void)
{
	typeof(without_cfi) *function = compile();

	announce(function, getenv("JIT_NAME"), "w");
	function(nap);
	unlink(map_path);
}

/* Two processes, with other names for one address. */
void map_of_each(void)
{
	typeof(without_cfi) *function = compile();
	pid_t child = fork();

	announce(function, child ? "parent" : "child", "w");
	function(nap);
	wait(NULL);
}

/* Prints the map's path and the code's address, and naps for each byte read. */
void map_by_others(void)
{
	typeof(without_cfi) *function = compile();

	printf("/tmp/perf-%d.map %lx\n", getpid(), (long)function);
	fflush(stdout);
	while (getchar() != EOF)
		function(nap);
}
