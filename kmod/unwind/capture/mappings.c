// SPDX-License-Identifier: GPL-2.0
/*
 * Gives the walker current's mappings and memory. mmap_lock is held only to copy
 * from a VMA. A read may fault only where the kernel alone serves the fault: a
 * FUSE server or a userfaultfd handler could be the very task that is waiting.
 */
#include <linux/mm.h>
#include <linux/uaccess.h>
#include <linux/userfaultfd_k.h>

#include "compat/user.h"
#include "unwind/capture/mappings.h"
#include "unwind/tables/copies.h"

/* A stray pointer must not reach a device's memory. */
#define NOT_MEMORY (VM_IO | VM_PFNMAP)

static struct sf_user_walk *user_walk_of(struct sf_walk *walk)
{
	return container_of(walk, struct sf_user_walk, walk);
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
		sf_file_tables(mapping->file, code, false);
}

/* Narrows @found to the part that has @pc. True if that is a file's text. */
static bool is_copied_text(struct sf_files *files, struct sf_suspect *suspect,
			   u64 pc, struct sf_code_mapping *found)
{
	struct sf_text_part text;
	struct sf_file *file = sf_confirm_copy(files, suspect, &text);
	u64 start;

	if (!file)
		return false;
	start = found->start + text.skip;
	if (pc < start) {
		found->end = start;
		return false;
	}
	if (pc >= start + text.size) {
		found->start = start + text.size;
		return false;
	}
	found->start = start;
	found->end = start + text.size;
	found->offset = text.offset;
	found->file = file;
	return true;
}

/* Drops mmap_lock. Returns false if the file was refused. */
static bool identify_file(struct sf_files *files, struct vm_area_struct *vma,
			  const struct sf_file_key *key,
			  struct sf_code_mapping *found)
{
	u64 offset = (u64)vma->vm_pgoff << PAGE_SHIFT;
	struct file *unknown = NULL;

	found->file = sf_file_find(files, key);
	if (!found->file && vma->vm_file)
		unknown = get_file(vma->vm_file);
	mmap_read_unlock(current->mm);

	if (!found->file)
		found->file = sf_file_add(files, key, unknown);
	if (unknown)
		fput(unknown);
	found->offset = found->file ? offset : found->start;
	return found->file;
}

/* Likewise, for code that has no file of its own. */
static bool identify_anonymous(struct sf_files *files,
			       struct vm_area_struct *vma, u64 pc,
			       struct sf_code_mapping *found)
{
	struct sf_suspect suspect;
	bool is_suspect = !found->is_vdso && sf_suspect_copy(vma, &suspect);
	struct sf_file_key key = sf_anonymous_key();

	mmap_read_unlock(current->mm);
	if (is_suspect && is_copied_text(files, &suspect, pc, found))
		return true;
	found->offset = found->start;
	/* Nothing could name the frames of a 32-bit vDSO. */
	if (found->is_vdso)
		return true;
	found->file = sf_file_find(files, &key) ?:
						  sf_file_add(files, &key, NULL);
	return found->file;
}

static noinline bool look_up_code(struct sf_mappings *mappings,
				  struct sf_files *files, u64 pc,
				  struct sf_code *code)
{
	struct mm_struct *mm = current->mm;
	struct sf_code_mapping found = {};
	struct vm_area_struct *vma;
	struct sf_file_key key;
	bool is_known;

	if (mmap_read_lock_killable(mm))
		return false;
	vma = vma_lookup(mm, pc);
	if (!vma || (vma->vm_flags & (VM_EXEC | NOT_MEMORY)) != VM_EXEC) {
		mmap_read_unlock(mm);
		return false;
	}

	found.start = vma->vm_start;
	found.end = vma->vm_end;
	found.is_vdso = sf_vma_is_vdso(vma);
	is_known = sf_file_key_of(vma, &key) ?
			   identify_file(files, vma, &key, &found) :
			   identify_anonymous(files, vma, pc, &found);

	/* A file that was refused is asked for, and counted, each time. */
	if (is_known && mappings->nr_codes < SF_KEPT_MAPPINGS)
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

void sf_walk_await_tables(struct sf_walk *walk, struct sf_code *code)
{
	sf_file_tables(user_walk_of(walk)->files->by_id[code->file], code,
		       true);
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

static bool read_stack(const struct sf_stack_mapping *stack, u64 address,
		       u64 *word)
{
	const u64 __user *from = u64_to_user_ptr(address);

	if (address - stack->start > stack->last)
		return false;
	if (likely(stack->may_fault))
		return !get_user(*word, from);
	return !copy_from_user_nofault(word, from, sizeof(*word));
}

bool sf_walk_read_stack(struct sf_walk *walk, u64 address, u64 *word)
{
	struct sf_user_walk *user = user_walk_of(walk);

	if (!read_stack(&user->mappings->stack, address, word)) {
		sf_reads_spoil(&user->reads);
		return false;
	}
	sf_reads_add(&user->reads, address - user->top_sp, *word);
	return true;
}

bool sf_walk_read_code(struct sf_walk *walk, const struct sf_code *code,
		       u64 address, void *buf, size_t size)
{
	const void __user *from = u64_to_user_ptr(address);

	sf_reads_spoil(&user_walk_of(walk)->reads);
	if (address < code->start || address >= code->end ||
	    size > code->end - address)
		return false;
	if (code->is_vdso)
		return !copy_from_user(buf, from, size);
	return !copy_from_user_nofault(buf, from, size);
}
