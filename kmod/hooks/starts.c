// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the function that a thread was started in, with no unwind table. glibc keeps
 * it in the thread's descriptor, a little after the word that the kernel clears at
 * the thread's exit. Nothing else there points into the program's code.
 */
#include <linux/auxvec.h>
#include <linux/compat.h>
#include <linux/file.h>
#include <linux/uaccess.h>

#include "compat/user.h"
#include "hooks/starts.h"
#include "task/task.h"

#define SEARCHED_BYTES 1024
#define MOST_DESCRIPTOR_SIZE 4096
#define PATH_SIZE 512

/* A snapshot usually comes first, and has the path as its reader sees it. */
#define LONGEST_HOLD (2 * HZ)

/* The program's headers are in its first page, so this gives offsets in its file. */
static unsigned long base_of_program(const struct mm_struct *mm)
{
	size_t i;

	for (i = 0; i + 1 < ARRAY_SIZE(mm->saved_auxv) && mm->saved_auxv[i];
	     i += 2)
		if (mm->saved_auxv[i] == AT_PHDR)
			return round_down(mm->saved_auxv[i + 1], SZ_4K);
	return 0;
}

/* Returns the function's offset, or SF_START_NONE. */
u32 sf_find_start(void)
{
	unsigned long from = round_down((unsigned long)current->clear_child_tid,
					sizeof(long));
	unsigned long words[16], at, offset;
	struct mm_struct *mm = current->mm;
	size_t i;

	if (!mm || !from ||
	    abs((long)(from - sf_thread_pointer(current))) >
		    MOST_DESCRIPTOR_SIZE)
		return SF_START_NONE;
	for (at = from; at < from + SEARCHED_BYTES; at += sizeof(words)) {
		if (copy_from_user_nofault(words, (void __user *)at,
					   sizeof(words)))
			break;
		for (i = 0; i < ARRAY_SIZE(words); i++) {
			if (words[i] < mm->start_code ||
			    words[i] >= mm->end_code)
				continue;
			offset = words[i] - base_of_program(mm);
			return offset > SF_START_NONE && offset <= U32_MAX ?
				       offset :
				       SF_START_NONE;
		}
	}
	return SF_START_NONE;
}

void sf_note_start(struct sf_starts *starts, const char *role, u32 offset)
{
	struct sf_start *start;

	raw_spin_lock(&starts->lock);
	for (start = starts->items; start < starts->items + starts->count;
	     start++)
		if (start->offset == offset && !strcmp(start->role, role))
			goto out;
	if (starts->count == SF_MOST_STARTS || !current->mm)
		goto out;
	start->program = sf_get_program(current->mm);
	start->offset = offset;
	strscpy(start->role, role, sizeof(start->role));
	/* Pairs with count_of(). */
	smp_store_release(&starts->count, starts->count + 1);
	irq_work_queue(&starts->kick);
out:
	raw_spin_unlock(&starts->lock);
}

static u32 count_of(const struct sf_starts *starts)
{
	/* Pairs with sf_note_start(). */
	return smp_load_acquire(&starts->count);
}

/* A probe cannot take a path's locks, so it has kept the file. */
static void settle(struct sf_start *start)
{
	char *buf, *path;
	struct timespec64 ctime;

	if (!start->program)
		return;
	ctime = sf_inode_ctime(file_inode(start->program));
	start->ctime_ns = timespec64_to_ns(&ctime);
	/* A recorder that was killed stops its session after it has lost its root. */
	buf = current->fs ? kmalloc(PATH_SIZE, GFP_KERNEL) : NULL;
	path = buf ? file_path(start->program, buf, PATH_SIZE) : NULL;
	if (!IS_ERR_OR_NULL(path))
		start->path = kstrdup(path, GFP_KERNEL);
	kfree(buf);
	fput(start->program);
	start->program = NULL;
}

/* Or the program's file system could not be unmounted. */
static void let_go(struct work_struct *work)
{
	struct sf_starts *starts =
		container_of(work, struct sf_starts, letting_go.work);
	u32 i;

	mutex_lock(&starts->mutex);
	for (i = 0; i < count_of(starts); i++)
		settle(&starts->items[i]);
	mutex_unlock(&starts->mutex);
}

static void kick(struct irq_work *work)
{
	schedule_delayed_work(
		&container_of(work, struct sf_starts, kick)->letting_go,
		LONGEST_HOLD);
}

void sf_starts_init(struct sf_starts *starts)
{
	raw_spin_lock_init(&starts->lock);
	mutex_init(&starts->mutex);
	init_irq_work(&starts->kick, kick);
	INIT_DELAYED_WORK(&starts->letting_go, let_go);
}

/* No probe runs any more. */
void sf_starts_stop(struct sf_starts *starts)
{
	irq_work_sync(&starts->kick);
	cancel_delayed_work_sync(&starts->letting_go);
	let_go(&starts->letting_go.work);
}

/* After the names, so that each of those that has a start finds it here. */
void sf_starts_list(struct sf_starts *starts, struct sf_records *list)
{
	struct sf_start_record *record;
	struct sf_start *start;

	mutex_lock(&starts->mutex);
	for (start = starts->items; start < starts->items + count_of(starts);
	     start++) {
		settle(start);
		if (!start->path)
			continue;
		record = sf_records_append(list, SF_RECORD_START,
					   sizeof(*record) +
						   strlen(start->path) + 1);
		if (!record)
			break;
		memcpy(record->role, start->role, sizeof(record->role));
		record->offset = start->offset;
		record->ctime_ns = start->ctime_ns;
		memcpy(record->path, start->path, strlen(start->path));
	}
	mutex_unlock(&starts->mutex);
}

void sf_starts_free(struct sf_starts *starts)
{
	while (starts->count)
		kfree(starts->items[--starts->count].path);
}
