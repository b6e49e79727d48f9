// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "reader/kernel/module.h"
#include "reader/kernel/system.h"
#include "util/file.h"
#include "util/message.h"

#define MODULE_NAME "schedflow"
#define VERMAGIC_KEY "vermagic="
#define SIGN_CURE \
	"sign it with an enrolled key (the kernel's scripts/sign-file), or turn off Secure Boot"

bool module_is_loaded(void)
{
	return file_exists("/sys/module/" MODULE_NAME "/initstate");
}

/* Returns NULL if it is for modprobe to find the module. */
static char *local_file(const char *given)
{
	char *executable, *path;

	if (given)
		return xstrdup(given);
	executable = own_program();
	if (!executable)
		return NULL;
	path = xasprintf("%s/" MODULE_NAME ".ko", dirname(executable));
	free(executable);
	if (file_exists(path))
		return path;
	free(path);
	return NULL;
}

static char *modinfo(const char *field, const char *module)
{
	const char *const argv[] = { "modinfo", "-F", field, module, NULL };
	struct buffer output = {};

	if (run_tool(argv, &output))
		buffer_free(&output);
	return output.data;
}

static char *installed_file(void)
{
	char *path = modinfo("filename", MODULE_NAME);

	if (!path)
		set_error(
			"schedflow.ko is neither beside the command nor installed; build it with 'make', or name it with --module");
	return path;
}

static char *read_vermagic(const char *path)
{
	struct buffer content = {};
	const char *found;
	char *vermagic;

	if (read_file(path, &content)) {
		set_error("cannot read the module %s: %m; check the path",
			  path);
		buffer_free(&content);
		return NULL;
	}
	found = memmem(content.data, content.size, VERMAGIC_KEY,
		       strlen(VERMAGIC_KEY));
	/* modinfo can also look inside a compressed module. */
	vermagic = found ? xstrdup(found + strlen(VERMAGIC_KEY)) :
			   modinfo("vermagic", path);
	buffer_free(&content);
	if (!vermagic)
		set_error(
			"%s is not a kernel module; build schedflow.ko with 'make'",
			path);
	return vermagic;
}

static int check_release(const char *path)
{
	char *release = read_vermagic(path);
	struct utsname system;
	int result = 0;

	if (!release)
		return -1;
	*strchrnul(release, ' ') = '\0';
	uname(&system);
	if (strcmp(release, system.release) != 0)
		result = fail(
			"%s was built for Linux %s, but this is %s; rebuild it with 'make'",
			path, release, system.release);
	free(release);
	return result;
}

char *module_find(const char *given)
{
	char *path = local_file(given) ?: installed_file();

	if (path && check_release(path)) {
		free(path);
		return NULL;
	}
	return path;
}

static const char *permission_cure(void)
{
	char *disabled = read_first_line("/proc/sys/kernel/modules_disabled");
	char *lockdown = system_lockdown();
	const char *cure =
		"loading needs CAP_SYS_MODULE: run it as root, outside any container";

	if (disabled && *disabled == '1')
		cure = "kernel.modules_disabled is set: reboot, and load it before that is set";
	else if (strcmp(lockdown, "none") != 0)
		cure = "lockdown admits only signed modules: " SIGN_CURE;
	free(disabled);
	free(lockdown);
	return cure;
}

static const char *load_cure(int error)
{
	switch (error) {
	case EPERM:
		return permission_cure();
	case EKEYREJECTED:
	case ENOKEY:
	case EBADMSG:
		return SIGN_CURE;
	case ENOEXEC:
	case EINVAL:
		return "rebuild it with 'make' against this kernel's headers; dmesg has the details";
	case ENOENT:
		return "this kernel lacks a symbol, which dmesg names; run 'schedflow check'";
	default:
		return "see dmesg, and run 'schedflow check'";
	}
}

static int load_file(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	int error;

	if (fd < 0)
		return fail("cannot read the module %s: %m; check the path",
			    path);
	error = syscall(SYS_finit_module, fd, "", 0) ? errno : 0;
	close(fd);
	if (!error || error == EEXIST)
		return 0;
	/* The kernel is the judge, but the release is the clearer reason. */
	if (error != EPERM && check_release(path))
		return -1;
	return fail("cannot load %s: %s; %s", path, strerror(error),
		    load_cure(error));
}

static int load_installed(void)
{
	static const char *const argv[] = { "modprobe", MODULE_NAME, NULL };
	struct buffer output = {};
	int result = run_tool(argv, &output);
	char *path = result ? module_find(NULL) : NULL;

	if (path)
		set_error("cannot load %s: %s; %s", path,
			  output.size ? output.data : "modprobe failed",
			  load_cure(output.size && strcasestr(output.data,
							      "key") ?
					    EKEYREJECTED :
					    0));
	free(path);
	buffer_free(&output);
	return result ? -1 : 0;
}

int module_load(const char *given)
{
	char *path = local_file(given);
	int result = path ? load_file(path) : load_installed();

	free(path);
	return result;
}

int module_unload(void)
{
	if (syscall(SYS_delete_module, MODULE_NAME, O_NONBLOCK))
		return fail(
			"cannot unload the module: %m; try 'rmmod schedflow' later");
	return 0;
}
