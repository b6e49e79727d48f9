// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <zlib.h>

#include "reader/kernel/config.h"
#include "util/file.h"

static gzFile open_config(void)
{
	gzFile config = gzopen("/proc/config.gz", "re");
	struct utsname system;
	char *path;

	if (config)
		return config;
	uname(&system);
	path = xasprintf("/boot/config-%s", system.release);
	config = gzopen(path, "re"); /* reads plain text too */
	free(path);
	return config;
}

enum config_answer config_lookup(const char *option, const char *evidence)
{
	enum config_answer answer = CONFIG_IS_UNSET;
	size_t length = strlen(option);
	char line[256];
	gzFile config;

	if (file_exists(evidence))
		return CONFIG_IS_SET;
	config = open_config();
	if (!config)
		return CONFIG_IS_UNKNOWN;
	while (answer == CONFIG_IS_UNSET && gzgets(config, line, sizeof(line)))
		if (!strncmp(line, option, length) && line[length] == '=')
			answer = CONFIG_IS_SET;
	gzclose(config);
	return answer;
}
