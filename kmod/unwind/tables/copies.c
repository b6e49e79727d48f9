// SPDX-License-Identifier: GPL-2.0
#include <linux/hugetlb.h>
#include <linux/uaccess.h>
#include <linux/userfaultfd_k.h>

#include "unwind/tables/copies.h"

/* Gaps, and further copies, between a copy and the file's next mapping. */
#define MAX_BETWEEN 6

/* Of one file. Where its load address is random, so is the part that is moved. */
#define MAX_COPIES 512
#define COPY_COST roundup_pow_of_two(sizeof(struct sf_copy))

struct memory_source {
	struct sf_elf_source source;
	bool may_fault;
};

bool sf_suspect_copy(struct vm_area_struct *vma, struct sf_suspect *suspect)
{
	struct vm_area_struct *next = vma;
	u32 between = 0;

	do {
		next = find_vma(vma->vm_mm, next->vm_end);
		if (!next || between++ > MAX_BETWEEN)
			return false;
	} while (!next->vm_file || !(next->vm_flags & VM_ACCESS_FLAGS) ||
		 !sf_file_key_of(next, &suspect->key));

	/* No text lies before the start of a file, and a device has none. */
	if (!next->vm_pgoff || next->vm_flags & (VM_IO | VM_PFNMAP))
		return false;
	suspect->start = vma->vm_start;
	suspect->may_fault =
		(vma_is_anonymous(vma) || is_vm_hugetlb_page(vma)) &&
		!userfaultfd_armed(vma);
	suspect->place = (struct sf_copy_place){
		.size = vma->vm_end - vma->vm_start,
		.distance = next->vm_start - vma->vm_start,
		.next_offset = (u64)next->vm_pgoff << PAGE_SHIFT,
		.next_is_code = next->vm_flags & VM_EXEC,
	};
	suspect->mapped = get_file(next->vm_file);
	return true;
}

static struct sf_copy *find_copy(const struct sf_file *file,
				 const struct sf_copy_place *place, u32 *count)
{
	/* Pairs with add_copy(). */
	struct sf_copy *copy = smp_load_acquire(&file->copies);

	for (*count = 0; copy; copy = copy->next, ++*count)
		if (copy->place.size == place->size &&
		    copy->place.distance == place->distance &&
		    copy->place.next_offset == place->next_offset &&
		    copy->place.next_is_code == place->next_is_code)
			break;
	return copy;
}

static struct sf_copy *add_copy(struct sf_files *files, struct sf_file *file,
				const struct sf_suspect *suspect)
{
	struct sf_copy *copy, *fresh = kzalloc(sizeof(*fresh), GFP_KERNEL);
	u32 count;

	if (!fresh)
		return NULL;
	fresh->place = suspect->place;
	fresh->deadline = jiffies + nsecs_to_jiffies(files->table_wait_ns);

	mutex_lock(&sf_tables_mutex);
	copy = find_copy(file, &suspect->place, &count);
	/* Once it is closed, a load would outlive its file. */
	if (!copy && count < MAX_COPIES && files->room >= COPY_COST &&
	    READ_ONCE(files->lease->open) &&
	    sf_load_fingerprint(file, fresh, suspect->mapped)) {
		WRITE_ONCE(files->room, files->room - COPY_COST);
		fresh->next = file->copies;
		/* For readers, which take no lock. */
		smp_store_release(&file->copies, fresh);
		swap(copy, fresh);
	}
	mutex_unlock(&sf_tables_mutex);
	kfree(fresh);
	return copy;
}

static bool is_measured(const struct sf_copy *copy)
{
	/* Pairs with deliver_fingerprint(). */
	return smp_load_acquire(&copy->is_measured);
}

static bool await_fingerprint(const struct sf_files *files,
			      const struct sf_copy *copy)
{
	long left = copy->deadline - jiffies;

	if (!is_measured(copy) && left > 0)
		wait_event_killable_timeout(
			sf_tables_changed,
			is_measured(copy) || !READ_ONCE(files->lease->open),
			left);
	return is_measured(copy);
}

static bool read_memory(struct sf_elf_source *source, u64 address, void *buf,
			size_t size)
{
	const void __user *from = u64_to_user_ptr(address);

	if (container_of(source, struct memory_source, source)->may_fault)
		return !copy_from_user(buf, from, size);
	return !copy_from_user_nofault(buf, from, size);
}

struct sf_file *sf_confirm_copy(struct sf_files *files,
				struct sf_suspect *suspect,
				struct sf_text_part *text)
{
	struct memory_source memory = { { read_memory }, suspect->may_fault };
	struct sf_copy *copy = NULL;
	struct sf_file *file;
	u64 fingerprint;
	u32 count;

	file = sf_file_find(files, &suspect->key) ?:
		       sf_file_add(files, &suspect->key, suspect->mapped);
	if (file) {
		copy = find_copy(file, &suspect->place, &count);
		if (!copy && count < MAX_COPIES)
			copy = add_copy(files, file, suspect);
	}
	fput(suspect->mapped);
	if (!copy || !await_fingerprint(files, copy) ||
	    !sf_fingerprint(&memory.source, suspect->start + copy->text.skip,
			    copy->text.size, &fingerprint) ||
	    fingerprint != copy->text.fingerprint)
		return NULL;
	*text = copy->text;
	return file;
}
