// SPDX-License-Identifier: GPL-2.0
/* An entry is a part's prefix, our folder and its saved text, each with a NUL. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands/bench/journal.h"
#include "util/file.h"
#include "util/message.h"

/* Only root can make a file there, so only root's commands are run from it. */
#define JOURNAL "/run/schedflow-bench"

enum {
	PREFIX,
	FOLDER,
	SAVED,
	NR_FIELDS
};

static int journal = -1;

static int undo(char *const *entry,
		const struct part_kind *(*kind_of)(const char *))
{
	struct shell shell = { .log = STDERR_FILENO, .folder = entry[FOLDER] };
	struct part part = { .kind = kind_of(entry[PREFIX]),
			     .saved = entry[SAVED],
			     .shell = &shell };
	sigset_t mask;

	sigprocmask(SIG_SETMASK, NULL, &mask);
	shell.mask = &mask;
	if (!part.kind || !part.kind->restore)
		return fail("its entry '%s' is unknown", entry[PREFIX]);
	if (part.kind->restore(&part))
		return -1;
	message("an earlier bench was killed; undid its '%s'", entry[PREFIX]);
	return 0;
}

static int undo_all(const struct buffer *text,
		    const struct part_kind *(*kind_of)(const char *))
{
	struct lines fields = {};
	int result = 0;

	for (size_t at = 0; at < text->size; at += strlen(text->data + at) + 1)
		lines_add(&fields, "%s", text->data + at);
	for (size_t i = fields.count / NR_FIELDS; !result && i--;)
		result = undo(&fields.items[i * NR_FIELDS], kind_of);
	lines_free(&fields);
	if (result)
		return fail(
			"cannot undo what a killed bench has left: %s; set that back yourself, and remove " JOURNAL,
			last_error());
	journal_clear();
	return 0;
}

int journal_open(const struct part_kind *(*kind_of)(const char *))
{
	/* Unlike flock()'s, this lock does not live on in a child. */
	struct flock lock = { .l_type = F_WRLCK };
	struct buffer text = {};
	int result;

	journal = open(JOURNAL,
		       O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC,
		       0600);
	/* Who is not root can change no knob, and runs no command as root. */
	if (journal < 0 && geteuid())
		return 0;
	if (journal < 0)
		return fail("cannot open " JOURNAL ": %m; make /run writable");
	if (fcntl(journal, F_SETLK, &lock))
		return fail("another bench is running; wait for it to end");
	result = read_to_end(journal, &text) ?
			 fail("cannot read " JOURNAL ": %m; remove it") :
			 undo_all(&text, kind_of);
	buffer_free(&text);
	return result;
}

int journal_add(const struct part *part, const char *saved)
{
	char *folder = get_current_dir_name();
	const char *fields[NR_FIELDS] = { [PREFIX] = part->kind->prefix,
					  [FOLDER] = folder ?: "/",
					  [SAVED] = saved };
	struct buffer entry = {};
	int result = 0;

	for (int i = 0; i < NR_FIELDS; i++)
		buffer_append(&entry, fields[i], strlen(fields[i]) + 1);
	if (journal >= 0 && write_all(journal, entry.data, entry.size))
		result =
			fail("cannot write " JOURNAL ": %m; make room in /run");
	buffer_free(&entry);
	free(folder);
	return result;
}

void journal_clear(void)
{
	if (journal >= 0 && ftruncate(journal, 0))
		message("cannot empty " JOURNAL ": %m; remove it");
}
