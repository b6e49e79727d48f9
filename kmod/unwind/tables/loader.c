// SPDX-License-Identifier: GPL-2.0
/*
 * Reads files' own tables, and the fingerprints of their text.
 *
 * A worker does that. In the traced task it would raise fanotify events and be
 * charged as its I/O, and a FUSE server could end up waiting for itself.
 *
 * A read can last for ever. So a load holds nothing of its session, and no user
 * can have so many that another's would have to queue.
 */
#include <linux/module.h>

#include "unwind/tables/files.h"

#define LOADS_PER_USER 32

/* Pins the module. */
struct load {
	struct work_struct work;
	struct sf_elf_source source;
	struct file *file;
	u64 file_size;
	size_t memory; /* reserved for the table */
	kuid_t user;
	struct sf_copy_place place; /* only for a fingerprint */

	/* Under sf_tables_mutex. */
	struct list_head node;
	struct sf_file *target; /* NULL once its session has stopped */
	struct sf_copy *copy; /* lives as long as @target */
};

static struct workqueue_struct *workers;
static LIST_HEAD(loads); /* under sf_tables_mutex */

int __init sf_loader_init(void)
{
	workers = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND, WQ_MAX_ACTIVE);
	return workers ? 0 : -ENOMEM;
}

void sf_loader_exit(void)
{
	destroy_workqueue(workers);
}

static bool read_elf(struct sf_elf_source *source, u64 offset, void *buf,
		     size_t size)
{
	struct load *load = container_of(source, struct load, source);
	loff_t pos = offset;

	if (offset > load->file_size || size > load->file_size - offset)
		return false;
	while (size) {
		ssize_t done = kernel_read(load->file, buf, size, &pos);

		if (done <= 0)
			return false;
		buf += done;
		size -= done;
	}
	return true;
}

static bool reserve_table(struct sf_elf_source *source, size_t size)
{
	if (!sf_tables_reserve(size, false))
		return false;
	container_of(source, struct load, source)->memory = size;
	return true;
}

/* O_DIRECT would fail the small reads, and so hide the table from everybody. */
static int reopen_buffered(struct load *load)
{
	struct file *buffered;

	if (!(READ_ONCE(load->file->f_flags) & O_DIRECT))
		return 0;
	buffered = dentry_open(&load->file->f_path, O_RDONLY | O_LARGEFILE,
			       current_cred());
	if (IS_ERR(buffered))
		return -EIO;
	fput(load->file);
	load->file = buffered;
	return 0;
}

static void deliver(struct load *load, struct sf_sframe *table, int err)
{
	struct sf_file *file = load->target;

	if (err || !file) {
		sf_sframe_free(table);
		sf_tables_unreserve(load->memory);
	} else {
		file->own_memory = load->memory;
		/* Pairs with sf_file_tables(). */
		smp_store_release(&file->own, table);
	}
	if (!file)
		return;
	if (err == -ENOSPC || err == -ENOMEM)
		sf_lease_count(file->lease, SF_COUNT_TABLES_REFUSED);
	smp_store_release(&file->own_state, /* likewise */
			  err == -EINVAL ? SF_END_BAD_TABLE : SF_END_NO_TABLE);
}

static void deliver_fingerprint(struct load *load,
				const struct sf_text_part *text)
{
	if (!load->target)
		return;
	load->copy->text = *text;
	/* Pairs with is_measured(). */
	smp_store_release(&load->copy->is_measured, true);
}

static void load_work(struct work_struct *work)
{
	struct load *load = container_of(work, struct load, work);
	struct sf_sframe *table = NULL;
	struct sf_text_part text = {};
	const struct cred *own_cred;
	int err;

	own_cred = override_creds(load->file->f_cred);
	err = reopen_buffered(load);
	if (!err && !load->copy)
		err = sf_sframe_from_elf(&load->source, SF_NATIVE_ABI, &table);
	else if (!err && !sf_text_from_elf(&load->source, SF_NATIVE_ABI,
					   &load->place, &text))
		text.size = 0;
	revert_creds(own_cred);
	fput(load->file);

	mutex_lock(&sf_tables_mutex);
	if (load->copy)
		deliver_fingerprint(load, &text);
	else
		deliver(load, err ? NULL : table, err);
	list_del(&load->node);
	mutex_unlock(&sf_tables_mutex);
	wake_up_all(&sf_tables_changed);
	kfree(load);
	/* The module's exit waits for the workers. */
	module_put(THIS_MODULE);
}

/* kernel_read() warns about any other kind of file. */
static bool is_readable(const struct file *file)
{
	return file && file->f_mode & FMODE_READ && file->f_op->read_iter &&
	       !file->f_op->read;
}

/* The result is delivered under the mutex, so not before the caller is done. */
static bool queue_load(struct sf_file *file, struct sf_copy *copy,
		       struct file *mapped)
{
	kuid_t user = sf_current_user();
	unsigned int count = 0;
	struct load *load;

	lockdep_assert_held(&sf_tables_mutex);
	list_for_each_entry(load, &loads, node)
		count += uid_eq(load->user, user);
	if (count >= LOADS_PER_USER)
		return false;
	load = kzalloc(sizeof(*load), GFP_KERNEL);
	if (!load)
		return false;

	INIT_WORK(&load->work, load_work);
	load->source = (struct sf_elf_source){ read_elf, reserve_table };
	load->file = get_file(mapped);
	load->file_size = file->key.size;
	load->user = user;
	load->target = file;
	load->copy = copy;
	if (copy)
		load->place = copy->place;
	list_add(&load->node, &loads);
	/* The open unwinder pins it already. */
	__module_get(THIS_MODULE);
	queue_work(workers, &load->work);
	return true;
}

/* Returns false if the caller's user has to try again later. */
bool sf_load_begin(struct sf_file *file, struct file *mapped)
{
	if (!is_readable(mapped))
		return true;
	if (!queue_load(file, NULL, mapped))
		return false;
	file->own_state = SF_END_TABLE_PENDING;
	return true;
}

/* Returns false if it will not be taken. */
bool sf_load_fingerprint(struct sf_file *file, struct sf_copy *copy,
			 struct file *mapped)
{
	return is_readable(mapped) && queue_load(file, copy, mapped);
}

/* The session has stopped. Its loads run on, and throw away what they read. */
void sf_loads_abandon(void)
{
	struct load *load;

	lockdep_assert_held(&sf_tables_mutex);
	list_for_each_entry(load, &loads, node)
		load->target = NULL;
}
