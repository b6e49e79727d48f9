/* SPDX-License-Identifier: GPL-2.0 */
/* What differs, kernel by kernel, in reading a process. */
#ifndef _SCHEDFLOW_COMPAT_USER_H
#define _SCHEDFLOW_COMPAT_USER_H

#include <linux/fs.h>
#include <linux/mm.h>

#include "sf_trials.h"

static inline bool sf_vma_is_vdso(const struct vm_area_struct *vma)
{
	return !vma->vm_file &&
	       vma->vm_start == (__force unsigned long)vma->vm_mm->context.vdso;
}

/* Whether current's vDSO is the one that all 64-bit programs have. */
static inline bool sf_has_native_vdso(void)
{
#ifdef CONFIG_X86_64
	return !test_thread_flag(TIF_ADDR32);
#else
	return !test_thread_flag(TIF_32BIT);
#endif
}

#define SF_MM_CHANGING 1

/*
 * Another number after each change to @mm's mappings. It has SF_MM_CHANGING
 * during one, and always on a kernel that does not count them.
 */
static inline u32 sf_mm_version(const struct mm_struct *mm)
{
#if defined(SF_HAS_MM_SEQCOUNT) && defined(CONFIG_PER_VMA_LOCK)
	return READ_ONCE(mm->mm_lock_seq.sequence);
#else
	return SF_MM_CHANGING;
#endif
}

#ifdef SF_HAS_CTIME_ACCESSOR
#define sf_inode_ctime inode_get_ctime
#else
#define sf_inode_ctime(inode) ((inode)->i_ctime)
#endif

/* Returns a reference, or NULL. The caller is in an RCU read section. */
static inline struct file *sf_get_program(struct mm_struct *mm)
{
#ifdef SF_HAS_FILE_RCU_BY_POINTER
	return get_file_rcu(&mm->exe_file);
#else
	struct file *file = rcu_dereference(mm->exe_file);

	return file && get_file_rcu(file) ? file : NULL;
#endif
}

static inline unsigned long sf_thread_pointer(const struct task_struct *p)
{
#ifdef CONFIG_X86_64
	return p->thread.fsbase;
#else
	return p->thread.uw.tp_value;
#endif
}

#ifdef SF_HAS_FILE_USER_PATH
#define sf_file_user_path file_user_path
#else
/* There, a mapping on overlayfs has the overlay's path. */
#define sf_file_user_path(file) (&(file)->f_path)
#endif

#endif /* _SCHEDFLOW_COMPAT_USER_H */
