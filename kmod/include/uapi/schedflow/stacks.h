/* SPDX-License-Identifier: GPL-2.0 */
/* The records of stacks, and the protocol of the tables file. */
#ifndef _UAPI_SCHEDFLOW_STACKS_H
#define _UAPI_SCHEDFLOW_STACKS_H

#include "records.h"

#define SF_MAX_USER_FRAMES 256
#define SF_MAX_KERNEL_FRAMES 48

/* clang-format off */
/* What the task did at a stack, and so what the weight measures. */
#define SF_STACK_KINDS(X)						\
	X(SF_STACK_CPU, "cpu") /* samples times their period */		\
	X(SF_STACK_SLEEP, "sleep")					\
	X(SF_STACK_WAKEUP, "wakeup") /* the latency after that sleep */	\
	X(SF_STACK_PREEMPT, "preempt")					\
	X(SF_STACK_YIELD, "yield")					\
	X(SF_STACK_WAKER, "waker") /* the sleep that it ended in another */ \
	X(SF_STACK_EVENT, "event") /* no time, but occurrences of "sample" */

/* How a stack ends. Only the first is known to have every frame. */
#define SF_STACK_ENDS(X)						\
	X(SF_END_COMPLETE, "complete")					\
	/* At the outermost frame, but a step had only the frame pointer. */ \
	X(SF_END_FRAME_POINTER, "frame pointer")			\
	X(SF_END_TOO_DEEP, "too deep")					\
	X(SF_END_NO_TABLE, "no table")					\
	X(SF_END_TABLE_PENDING, "table pending")			\
	/* Invalid, or it leads nowhere, or it needs a register that is lost. */ \
	X(SF_END_BAD_TABLE, "bad table")				\
	X(SF_END_UNREADABLE, "unreadable")				\
	X(SF_END_COMPAT, "32-bit task") /* Arm's frame pointer failed */ \
	/* The rest have no user part. */				\
	X(SF_END_EXEC, "exec")						\
	X(SF_END_EXIT, "exit")						\
	X(SF_END_STILL_WAITING, "still waiting") /* in the kernel at the stop */ \
	X(SF_END_KERNEL_ONLY, "kernel only") /* no walk could be queued */

enum sf_stack_kind { SF_STACK_KINDS(SF_AS_ENUM) SF_NR_STACK_KINDS };
enum sf_stack_end { SF_STACK_ENDS(SF_AS_ENUM) SF_NR_STACK_ENDS };
/* clang-format on */

/*
 * A frame is a file and an offset in it. With SF_FRAME_RETURN the offset is a
 * return address, and the call lies one byte before it.
 */
#define SF_FRAME_OFFSET_BITS 48
#define SF_FRAME_RETURN (1ULL << SF_FRAME_OFFSET_BITS)

#define SF_FILE_NONE 0 /* its file was refused; the offset is its address */
#define SF_FILE_KERNEL 0x7fff /* the offset is the id of a SYMBOL record */

static inline __u64 sf_frame(__u64 file, __u64 offset)
{
	return file << (SF_FRAME_OFFSET_BITS + 1) |
	       (offset & (SF_FRAME_RETURN - 1));
}

static inline __u32 sf_frame_file(__u64 frame)
{
	return frame >> (SF_FRAME_OFFSET_BITS + 1);
}

static inline __u64 sf_frame_offset(__u64 frame)
{
	return frame & (SF_FRAME_RETURN - 1);
}

/* The code that one process has in no file. Its offsets are addresses. */
#define SF_ANONYMOUS_PATH "[anonymous]"

/*
 * A FILE record, with a path as the first task to meet it saw it, "[vdso]" or
 * SF_ANONYMOUS_PATH; or a SYMBOL record, with the name of a kernel function. The
 * text is untrusted, and ends with a NUL. Ids start at 1 and hold for the session.
 */
struct sf_text_record {
	struct sf_record head;
	__u32 id;
	__u32 pad;
	char text[];
};

/*
 * The kernel or the user part of stacks, innermost frame first. It follows the
 * FILE and SYMBOL records that it uses. Ids are not 0, are not dense, and hold
 * for the session.
 */
struct sf_frames_record {
	struct sf_record head;
	__u32 id;
	__u32 nr_frames;
	__u64 frames[];
};

/*
 * Follows its FRAMES records; ordered by weight. Two records can differ only in
 * where within a function they stood.
 */
struct sf_stack_record {
	struct sf_record head;
	__u16 kind;
	__u16 situation; /* of a sample: enum sf_situation plus 1; else 0 */
	__u32 end;
	__u32 role;
	__u32 peer; /* the edge's other role, or SF_ROLE_NONE */
	__u32 kernel; /* the id of a FRAMES record, or 0 */
	__u32 user; /* likewise */
	__u64 count;
	__u64 weight_ns;
};

/*
 * SFrame does not follow x86-64's rbx. A registered table can, in rows at this
 * much more than the code's offset, where "the frame pointer" stands for rbx.
 */
#define SF_RBX_ROWS (1ULL << 40)

/*
 * Likewise, any row here marks code that may have switched stacks. Its frame
 * pointer leads back to the stack of its caller.
 */
#define SF_SWITCH_ROWS (2ULL << 40)

/* What a write to the tables file asks for. */
enum sf_tables_op {
	/*
	 * Takes the SFrame table at @table, of @size bytes, for the file or the
	 * vDSO that the writer has mapped at @address. Its addresses are offsets
	 * in that file, and the table itself counts as lying at offset 0. A file
	 * keeps its first table. Fails with EINVAL for a bad table or address,
	 * and with ENOSPC if the cache is full.
	 */
	SF_TABLES_REGISTER = 1,
	/* Drops all registered tables. EBUSY while stacks are being walked. */
	SF_TABLES_FORGET,
	/*
	 * From now on, this descriptor is told of each file that a stack meets.
	 * EBUSY if another is. With SF_SERVE_CONVERTS in @flags, tasks of other
	 * processes wait for a missing table, for options/table_wait at most.
	 */
	SF_TABLES_SERVE,
	/* Ends the wait for @file, whether or not it now has a table. */
	SF_TABLES_DONE,
};

#define SF_SERVE_CONVERTS 0x1

struct sf_tables_command {
	__u32 op;
	__u32 flags;
	__u32 file;
	__u32 pad;
	__u64 address;
	__u64 table;
	__u64 size;
};

#define SF_NOTICE_VDSO 0x1
#define SF_NOTICE_HAS_TABLE 0x2 /* one is registered already */
#define SF_NOTICE_ANONYMOUS 0x4 /* see SF_ANONYMOUS_PATH; there is no @fd */

/*
 * A read returns one of these, or fails with EAGAIN: use poll(). Notices stay
 * until the next start, and keep a file reachable although it was deleted, or
 * lies in another mount namespace. A shorter read gets the part before @root.
 */
struct sf_file_notice {
	__u32 file; /* its id in this session */
	__u32 flags;
	__s32 fd; /* new, read-only and close-on-exec; or a negative errno */
	__u32 pad;

	/* Of the process that met the file, which may have exited since. */
	__s32 root; /* its root directory: like @fd, but O_PATH */
	__u32 pid; /* in its own pid namespace */
	__u32 uid; /* the owner of the files that it makes */
	__u32 pad2;
	__u64 start_ns; /* by CLOCK_BOOTTIME */
};

#endif /* _UAPI_SCHEDFLOW_STACKS_H */
