// SPDX-License-Identifier: GPL-2.0
/* How a file is known and found, and the cap on the memory of all tables. */
#include <linux/hugetlb.h>
#include <linux/module.h>

#include "compat/user.h"
#include "unwind/tables/files.h"

static unsigned int table_cache_mb = 128;
module_param(table_cache_mb, uint, 0644);
MODULE_PARM_DESC(table_cache_mb, "Most memory for unwind tables, in MiB");

DEFINE_MUTEX(sf_tables_mutex);
DECLARE_WAIT_QUEUE_HEAD(sf_tables_changed);
struct sf_files *sf_open_files;

static atomic_long_t table_memory;

/* False if the code comes from no file. The caller holds mmap_lock. */
bool sf_file_key_of(const struct vm_area_struct *vma, struct sf_file_key *key)
{
	struct timespec64 ctime;
	struct inode *inode;

	if (!vma->vm_file) {
		*key = (struct sf_file_key){};
		return sf_vma_is_vdso(vma) && sf_has_native_vdso();
	}

	/*
	 * No loader maps a file so that it could be written through. A JIT does,
	 * and each page that it touches would make that another file. Huge pages
	 * have a file only for the kernel's own sake.
	 */
	if (vma->vm_flags & VM_SHARED || is_vm_hugetlb_page(vma))
		return false;

	inode = file_inode(vma->vm_file);
	ctime = sf_inode_ctime(inode);
	key->device_and_generation = (u64)inode->i_sb->s_dev << 32 |
				     inode->i_generation;
	key->inode = inode->i_ino;
	key->size = i_size_read(inode);
	key->ctime_ns = (u64)ctime.tv_sec * NSEC_PER_SEC + ctime.tv_nsec;
	return S_ISREG(inode->i_mode);
}

struct sf_file *sf_file_find(const struct sf_files *files,
			     const struct sf_file_key *key)
{
	struct sf_file *file;

	/* Pairs with the release in publish(). */
	file = smp_load_acquire(&files->buckets[sf_file_bucket(key)]);
	while (file && !sf_same_file(&file->key, key))
		file = file->next;
	return file;
}

/* Any user's own tables get half of the cache, so they cannot fill it. */
bool sf_tables_reserve(size_t size, bool registered)
{
	long most =
		(long)READ_ONCE(table_cache_mb) * SZ_1M / (registered ? 1 : 2);
	long used = atomic_long_read(&table_memory);

	do {
		if (used > most || size > most - used)
			return false;
	} while (!atomic_long_try_cmpxchg(&table_memory, &used, used + size));
	return true;
}

void sf_tables_unreserve(size_t size)
{
	atomic_long_sub(size, &table_memory);
}
