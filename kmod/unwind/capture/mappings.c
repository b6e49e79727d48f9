// SPDX-License-Identifier: GPL-2.0
/*
 * Gives the walker current's mappings and memory. mmap_lock is held only to copy
 * from a VMA. A read may fault only where the kernel alone serves the fault: a
 * FUSE server or a userfaultfd handler could be the very task that is waiting.
 */
#include <linux/jiffies.h>
#include <linux/mm.h>
#include <linux/uaccess.h>
#include <linux/userfaultfd_k.h>

#include "compat/user.h"
#include "unwind/capture/mappings.h"

/* A stray pointer must not reach a device's memory. */
#define NOT_MEMORY (VM_IO | VM_PFNMAP)

static struct sf_user_walk *user_walk_of(struct sf_walk *walk)
{
	return container_of(walk, struct sf_user_walk, walk);
}

void sf_mappings_begin(struct sf_mappings *mappings, u32 serial)
{
	u32 mm_version = sf_mm_version(current->mm);
	unsigned long tick = jiffies;

	if (!(mm_version & SF_MM_CHANGING) &&
	    mappings->mm_version == mm_version && mappings->tick == tick &&
	    mappings->serial == serial &&
	    mappings->exec_id == current->self_exec_id)
		return;

	mappings->serial = serial;
	mappings->mm_version = mm_version;
	mappings->exec_id = current->self_exec_id;
	mappings->tick = tick;
	mappings->nr_codes = 0;
	mappings->stack = (struct sf_stack_mapping){};
}

static void describe(const struct sf_code_mapping *mapping,
		     struct sf_code *code)
{
	*code = (struct sf_code){
		.start = mapping->start,
		.end = mapping->end,
		.offset = mapping->offset,
		.why_uncovered = SF_END_NO_TABLE,
		.is_vdso = mapping->is_vdso,
	};
	if (mapping->file)
		sf_file_tables(mapping->file, code);
}

static noinline bool look_up_code(struct sf_mappings *mappings,
				  struct sf_files *files, u64 pc,
				  struct sf_code *code)
{
	struct mm_struct *mm = current->mm;
	struct sf_code_mapping found = {};
	struct file *unknown = NULL;
	struct vm_area_struct *vma;
	struct sf_file_key key;
	bool has_key;

	if (mmap_read_lock_killable(mm))
		return false;
	vma = vma_lookup(mm, pc);
	if (!vma || (vma->vm_flags & (VM_EXEC | NOT_MEMORY)) != VM_EXEC) {
		mmap_read_unlock(mm);
		return false;
	}

	found.start = vma->vm_start;
	found.end = vma->vm_end;
	found.offset = (u64)vma->vm_pgoff << PAGE_SHIFT;
	found.is_vdso = sf_vma_is_vdso(vma);
	has_key = sf_file_key_of(vma, &key);
	if (!has_key)
		key = sf_anonymous_key();
	found.file = sf_file_find(files, &key);
	if (has_key && !found.file && vma->vm_file)
		unknown = get_file(vma->vm_file);
	mmap_read_unlock(mm);

	if (!found.file)
		found.file = sf_file_add(files, &key, unknown);
	if (unknown)
		fput(unknown);
	if (!has_key || !found.file)
		found.offset = found.start;

	/* A file that was refused is asked for, and counted, each time. */
	if (found.file && mappings->nr_codes < SF_KEPT_MAPPINGS)
		mappings->codes[mappings->nr_codes++] = found;
	describe(&found, code);
	return true;
}

bool sf_walk_find_code(struct sf_walk *walk, u64 pc, struct sf_code *code)
{
	struct sf_mappings *mappings = user_walk_of(walk)->mappings;
	const struct sf_code_mapping *kept = mappings->codes;

	for (; kept < mappings->codes + mappings->nr_codes; kept++) {
		if (pc >= kept->start && pc < kept->end) {
			describe(kept, code);
			return true;
		}
	}
	return look_up_code(mappings, user_walk_of(walk)->files, pc, code);
}

static noinline bool look_up_stack(struct sf_stack_mapping *stack, u64 sp)
{
	struct mm_struct *mm = current->mm;
	struct vm_area_struct *vma;
	bool found;

	if (mmap_read_lock_killable(mm))
		return false;
	/* The main stack grows only when its new end is touched. */
	vma = vma_lookup(mm, sp) ?: find_vma(mm, sp);
	found = vma && !(vma->vm_flags & NOT_MEMORY) &&
		(vma->vm_start <= sp || vma->vm_flags & VM_GROWSDOWN);
	if (found) {
		stack->start = vma->vm_start;
		stack->last = vma->vm_end - vma->vm_start - sizeof(u64);
		stack->may_fault = vma_is_anonymous(vma) &&
				   !userfaultfd_armed(vma);
	}
	mmap_read_unlock(mm);
	return found;
}

bool sf_walk_enter_stack(struct sf_walk *walk, u64 sp)
{
	struct sf_stack_mapping *stack = &user_walk_of(walk)->mappings->stack;

	return sp - stack->start < stack->last || look_up_stack(stack, sp);
}

bool sf_walk_read_stack(struct sf_walk *walk, u64 address, u64 *word)
{
	const struct sf_mappings *mappings = user_walk_of(walk)->mappings;
	const u64 __user *from = u64_to_user_ptr(address);

	if (address - mappings->stack.start > mappings->stack.last)
		return false;
	if (likely(mappings->stack.may_fault))
		return !get_user(*word, from);
	return !copy_from_user_nofault(word, from, sizeof(*word));
}

bool sf_walk_read_code(struct sf_walk *walk, const struct sf_code *code,
		       u64 address, void *buf, size_t size)
{
	const void __user *from = u64_to_user_ptr(address);

	if (address < code->start || address >= code->end ||
	    size > code->end - address)
		return false;
	if (code->is_vdso)
		return !copy_from_user(buf, from, size);
	return !copy_from_user_nofault(buf, from, size);
}
