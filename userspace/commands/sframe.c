// SPDX-License-Identifier: GPL-2.0
/* schedflow sframe: shows, dumps and registers converted tables. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <schedflow/stacks.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands/commands.h"
#include "reader/kernel/system.h"
#include "reader/kernel/tracefs.h"
#include "symbols/sframe/coverage.h"
#include "symbols/sframe/files.h"
#include "symbols/sframe/tables.h"
#include "util/file.h"
#include "util/text.h"
#include "util/units.h"

struct job {
	bool needed;
	bool registers;
	bool all;
	bool forgets;
	__u64 pid;
	const char *dump;
	char **files;
	int nr_files;

	int tables;
	const char *named; /* the FILE whose turn it is */
	int status;
};

static void complain(struct job *job, const char *path)
{
	fflush(stdout);
	if (path)
		message("%s: %s", path, last_error());
	else
		message("%s", last_error());
	job->status = EXIT_ERROR;
}

static int dump_table(const char *path, const struct buffer *table)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	int error = fd < 0 || write_all(fd, table->data, table->size);

	if ((fd >= 0 && close(fd)) || error)
		return fail("cannot write %s: %m; choose another --dump", path);
	return 0;
}

static void print_outcome(const char *path, const char *reason)
{
	char *name = text_escape(path);

	if (reason)
		printf("skipped %s: %s\n", name, reason);
	else
		printf("registered %s\n", name);
	free(name);
}

/* A file with nothing to convert is a failure only if the user named it. */
static bool is_excused(const struct job *job, const char *path)
{
	return errno == ENODATA && path != job->named;
}

static bool show_file(void *context, const char *path, int fd, int root)
{
	struct job *job = context;
	struct conversion result;
	struct image image;

	if (image_open(&image, fd)) {
		complain(job, path);
		return true;
	}
	if (!convert(&image, root, &result)) {
		print_coverage(path, &image, &result);
		if (job->dump && dump_table(job->dump, &result.table))
			complain(job, NULL);
		buffer_free(&result.table);
	} else if (is_excused(job, path)) {
		print_outcome(path, last_error());
	} else {
		complain(job, path);
		print_coverage(path, &image, NULL);
	}
	image_close(&image);
	return true;
}

/* Returns false once the module takes no more. */
static bool note_outcome(struct job *job, const char *path, int error)
{
	bool is_full = error && errno == ENOSPC;

	if (!error || is_excused(job, path))
		print_outcome(path, error ? last_error() : NULL);
	else
		complain(job, path);
	return !is_full;
}

static bool register_file(void *context, const char *path, int fd, int root)
{
	struct job *job = context;

	return note_outcome(job, path,
			    sframe_register_file(job->tables, fd, root));
}

static void show_named(struct job *job, const char *path)
{
	int fd = strcmp(path, VDSO_NAME) ? open_regular(path) : open_vdso();

	job->named = path;
	if (fd < 0) {
		complain(job, path);
		return;
	}
	show_file(job, path, fd, -1);
	close(fd);
}

static void visit_named(struct job *job, struct file_visitor *visitor)
{
	for (int i = 0; i < job->nr_files; i++) {
		job->named = job->files[i];
		if (strcmp(job->named, VDSO_NAME) != 0) {
			if (visit_program(visitor, job->named))
				complain(job, job->named);
		} else if (!job->registers) {
			show_named(job, job->named);
		}
	}
}

static void show_all(struct job *job)
{
	struct file_visitor visitor = { .visit = show_file, .context = job };

	if (job->needed)
		visit_named(job, &visitor);
	else
		for (int i = 0; i < job->nr_files; i++)
			show_named(job, job->files[i]);
	visitor_free(&visitor);
}

static void register_all(struct job *job)
{
	struct file_visitor visitor = { .visit = register_file,
					.context = job };

	visitor.ended = !note_outcome(job, VDSO_NAME,
				      sframe_register_vdso(job->tables));
	visit_named(job, &visitor);
	if ((job->all || job->pid) && visit_process(&visitor, (pid_t)job->pid))
		complain(job, NULL);
	visitor_free(&visitor);
}

static int forget(int tables)
{
	struct sf_tables_command command = { .op = SF_TABLES_FORGET };

	if (write(tables, &command, sizeof(command)) >= 0)
		return 0;
	if (errno == EBUSY)
		return fail(
			"the tables are in use; stop the session that takes stacks first");
	return fail("cannot drop the tables: %m; run 'schedflow check'");
}

static void use_module(struct job *job)
{
	if (system_check_admin()) {
		complain(job, NULL);
		return;
	}
	job->tables = tracefs_open_tables();
	if (job->tables < 0) {
		if (errno == ENOENT)
			set_error(
				"the module is not loaded, or tracefs is not mounted; run 'insmod schedflow.ko' first");
		complain(job, NULL);
		return;
	}
	if (job->registers)
		register_all(job);
	else if (forget(job->tables))
		complain(job, NULL);
	close(job->tables);
}

static struct job parsed;

static const struct option_row rows[] = {
	{ "--needed", 0, NULL, "also take FILE's interpreter and libraries",
	  SET_FLAG(parsed.needed) },
	{ "--dump", 0, "OUT", "write the table of one FILE to OUT",
	  SET_TEXT(parsed.dump) },
	{ "--register", 0, NULL,
	  "give the module the tables of FILE, all it needs, and the vDSO",
	  SET_FLAG(parsed.registers) },
	{ "--pid", 'p', "PID", "register the files that this process runs",
	  SET_COUNT(parsed.pid) },
	{ "--all", 'a', NULL, "register the files that any process runs",
	  SET_FLAG(parsed.all) },
	{ "--forget", 0, NULL, "drop all registered tables",
	  SET_FLAG(parsed.forgets) },
	{},
};

static int check_job(const struct job *job)
{
	int subjects = (job->nr_files > 0) + (job->pid > 0) + job->all;

	if (job->forgets)
		return subjects || job->registers || job->needed || job->dump ?
			       fail("--forget takes nothing else") :
			       0;
	if (subjects != 1)
		return fail("give one of FILE, -p PID and -a");
	if (!job->nr_files && !job->registers)
		return fail("-p and -a need --register");
	if (job->pid > INT_MAX)
		return fail("--pid is too large");
	if (job->dump && (job->nr_files != 1 || job->needed))
		return fail("--dump takes one FILE, without --needed");
	return 0;
}

static int run(const struct command_line *line)
{
	struct job job = parsed;

	job.files = line->words;
	job.nr_files = line->nr_words;
	if (check_job(&job))
		return BAD_USAGE;
	if (!job.registers || job.dump)
		show_all(&job);
	if (job.registers || job.forgets)
		use_module(&job);
	return job.status;
}

const struct command sframe_command = {
	.name = "sframe",
	.summary = "convert unwind tables for stacks, and show their coverage",
	.usage =
		"usage: schedflow sframe [--needed] [--register] [--dump OUT] FILE...\n"
		"       schedflow sframe --register -p PID | -a\n"
		"       schedflow sframe --forget\n"
		"\n"
		"Converts the .eh_frame of each FILE to SFrame, and shows what the table covers.\n"
		"FILE can be [vdso]. Only --register and --forget need root and the loaded module.\n",
	.rows = rows,
	.notes =
		"'schedflow record' registers tables by itself.\n"
		"The exit status is 0, or 2 if a file could not be converted or registered.\n"
		"\n"
		"Examples:\n"
		"  schedflow sframe --needed /usr/bin/python3\n"
		"  schedflow sframe --register -p 1234\n",
	.run = run,
};
