// SPDX-License-Identifier: GPL-2.0
/*
 * Tables that user space has registered.
 *
 * A table is freed only while no unwinder is busy, so walks need no reference.
 */
#include <linux/hashtable.h>
#include <linux/uaccess.h>

#include "unwind/tables/files.h"

struct registered {
	struct hlist_node node;
	struct sf_file_key key;
	struct sf_sframe *table;
	size_t memory;
};

/* sf_tables_mutex guards all below. */
static DEFINE_HASHTABLE(registry, 8);
static unsigned int nr_busy_unwinders;

static struct registered *find(const struct sf_file_key *key)
{
	struct registered *entry;

	hash_for_each_possible(registry, entry, node, key->inode)
		if (sf_same_file(&entry->key, key))
			return entry;
	return NULL;
}

static void free_entry(struct registered *entry)
{
	sf_sframe_free(entry->table);
	sf_tables_unreserve(entry->memory);
	kfree(entry);
}

/* Until sf_registry_unuse(), walks through @files may use any table. */
void sf_registry_open(struct sf_files *files)
{
	sf_server_drop_notices();
	mutex_lock(&sf_tables_mutex);
	sf_open_files = files;
	nr_busy_unwinders++;
	mutex_unlock(&sf_tables_mutex);
}

/* No file can be added any more. */
void sf_registry_close(void)
{
	mutex_lock(&sf_tables_mutex);
	sf_open_files = NULL;
	sf_loads_abandon();
	mutex_unlock(&sf_tables_mutex);
	wake_up_all(&sf_tables_changed);
}

void sf_registry_unuse(void)
{
	mutex_lock(&sf_tables_mutex);
	nr_busy_unwinders--;
	mutex_unlock(&sf_tables_mutex);
}

const struct sf_sframe *sf_registry_find(const struct sf_file_key *key)
{
	struct registered *entry = find(key);

	lockdep_assert_held(&sf_tables_mutex);
	return entry ? entry->table : NULL;
}

/* User space cannot work out the key: overlayfs and btrfs show it others. */
static int key_at(unsigned long address, struct sf_file_key *key)
{
	struct mm_struct *mm = current->mm;
	struct vm_area_struct *vma;
	bool found;

	if (!mm || mmap_read_lock_killable(mm))
		return -EINTR;
	vma = vma_lookup(mm, address);
	found = vma && sf_file_key_of(vma, key);
	mmap_read_unlock(mm);
	return found ? 0 : -EINVAL;
}

static int copy_table(const struct sf_tables_command *command,
		      struct registered *entry)
{
	void *data;
	int err;

	if (!sf_tables_reserve(sf_sframe_memory(command->size), true))
		return -ENOSPC;
	entry->memory = sf_sframe_memory(command->size);

	data = vmemdup_user(u64_to_user_ptr(command->table), command->size);
	if (IS_ERR(data))
		return PTR_ERR(data);
	err = sf_sframe_adopt(data, command->size, SF_NATIVE_ABI,
			      &entry->table);
	if (err) {
		entry->table = NULL;
		kvfree(data);
	}
	return err;
}

static bool is_registered(const struct sf_file_key *key)
{
	bool found;

	mutex_lock(&sf_tables_mutex);
	found = find(key);
	mutex_unlock(&sf_tables_mutex);
	return found;
}

int sf_registry_add(const struct sf_tables_command *command)
{
	struct registered *entry;
	struct sf_file_key key;
	struct sf_file *file;
	int err;

	if (!command->size || command->size > SF_SFRAME_MAX_SIZE)
		return -EINVAL;
	err = key_at(command->address, &key);
	if (err || is_registered(&key))
		return err;

	entry = kzalloc(sizeof(*entry), GFP_KERNEL);
	if (!entry)
		return -ENOMEM;
	entry->key = key;
	err = copy_table(command, entry);

	mutex_lock(&sf_tables_mutex);
	file = sf_open_files ? sf_file_find(sf_open_files, &key) : NULL;
	if (!err && !find(&key)) {
		hash_add(registry, &entry->node, key.inode);
		if (file) /* pairs with sf_file_tables() */
			smp_store_release(&file->registered, entry->table);
		entry = NULL;
	}
	if (file && err == -ENOSPC)
		sf_lease_count(file->lease, SF_COUNT_TABLES_REFUSED);
	mutex_unlock(&sf_tables_mutex);

	wake_up_all(&sf_tables_changed);
	if (entry)
		free_entry(entry);
	return err;
}

int sf_registry_forget(void)
{
	struct registered *entry;
	struct hlist_node *next;
	int bucket, err = -EBUSY;

	mutex_lock(&sf_tables_mutex);
	if (!nr_busy_unwinders) {
		hash_for_each_safe(registry, bucket, next, entry, node) {
			hash_del(&entry->node);
			free_entry(entry);
		}
		err = 0;
	}
	mutex_unlock(&sf_tables_mutex);
	return err;
}
