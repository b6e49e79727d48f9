// SPDX-License-Identifier: GPL-2.0
#include <dlfcn.h>
#include <sys/wait.h>

#include "chains.h"

void nap(void)
{
	usleep(NAP_NS / US);
}

void count_to(long limit)
{
	while (limit--)
		asm volatile("");
}

void *plugin_function(const char *name)
{
	void *plugin = dlopen("./plugin.so", RTLD_NOW);

	if (!plugin)
		errx(1, "%s", dlerror());
	return dlsym(plugin, name);
}

static FRAME void middle(action_t *scenario)
{
	scenario();
}

static FRAME void outer(action_t *scenario)
{
	middle(scenario);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		action_t *scenario = dlsym(RTLD_DEFAULT, argv[i]);
		int status;

		if (!scenario)
			errx(2, "'%s' is no scenario; see chains.h", argv[i]);
		if (!fork()) {
			set_name(argv[i]);
			outer(scenario);
			/* Libraries' destructors would run under its name. */
			_exit(fflush(stdout) != 0);
		}
		if (wait(&status) < 0 || status)
			errx(1, "%s failed", argv[i]);
	}
	return 0;
}
