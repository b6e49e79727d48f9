/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds and keeps the unwind tables of the files that stacks pass through.
 *
 * Say a walk meets libc.so for the first time. files.c gives the file an id, and
 * the task waits, for table_wait at most. Meanwhile loader.c reads the file's own
 * SFrame section, and server.c tells the recorder of it. If the file has none, the
 * recorder makes one from .eh_frame, and registry.c keeps that, for later sessions
 * too. Each later walk finds the file in index.c, without a lock.
 *
 * A file is known by value, never by reference: a reference would block umount,
 * and a file that changes simply becomes another. Everything here runs in task
 * context, and may sleep but for sf_file_key_of() and sf_file_find().
 */
#ifndef _SCHEDFLOW_UNWIND_TABLES_FILES_H
#define _SCHEDFLOW_UNWIND_TABLES_FILES_H

#include <linux/cred.h>
#include <linux/file.h>
#include <linux/user_namespace.h>

#include "task/engine.h"
#include "unwind/tables/code.h"

/* For what can outlive its session. */
struct sf_lease {
	/*
	 * While this is set, the engine may be used with interrupts off. The stop
	 * clears it and waits for an RCU grace period.
	 */
	bool open;
	struct sf_engine *engine;
};

/* Counts a loss from task context, unless the session is over. */
static inline void sf_lease_count(const struct sf_lease *lease,
				  enum sf_counter counter)
{
	local_irq_disable();
	if (READ_ONCE(lease->open))
		sf_count(&lease->engine->cpus[smp_processor_id()]->store,
			 counter);
	local_irq_enable();
}

/*
 * All zeros for the vDSO; for anonymous code, see sf_anonymous_key(). Btrfs
 * repeats inode numbers within one device.
 */
struct sf_file_key {
	u64 device_and_generation;
	u64 inode;
	u64 size;
	u64 ctime_ns;
};

#define SF_ANONYMOUS_DEVICE U64_MAX

/* A JIT's addresses mean something only in one process, and until its exec. */
static inline struct sf_file_key sf_anonymous_key(void)
{
	return (struct sf_file_key){
		.device_and_generation = SF_ANONYMOUS_DEVICE,
		.inode = current->tgid,
		.size = current->self_exec_id,
		.ctime_ns = current->group_leader->start_boottime,
	};
}

static inline bool sf_is_anonymous(const struct sf_file_key *key)
{
	return key->device_and_generation == SF_ANONYMOUS_DEVICE;
}

/* A place where a process may hold a copy of a file's text; see copies.h. */
struct sf_copy {
	/* Constant once it is in its file's list. */
	struct sf_copy *next;
	struct sf_copy_place place;
	unsigned long deadline; /* as a file's */

	bool is_measured; /* set once, with release order, after @text */
	struct sf_text_part text; /* of size 0 if none belongs there */
};

struct sf_file {
	/* Constant once it is in the index. */
	struct sf_file *next;
	struct sf_file_key key;
	u32 id;
	const char *path;
	const struct sf_lease *lease;
	unsigned long deadline; /* in jiffies; nobody waits for it longer */

	/* Each changes once, with release order; walks read them unlocked. */
	const struct sf_sframe *registered;
	struct sf_sframe *own;
	enum sf_stack_end own_state; /* pending, until the load has ended */
	bool awaited; /* a converter has yet to answer */
	size_t own_memory;

	/* Only grows, under sf_tables_mutex. Readers take no lock. */
	struct sf_copy *copies;
};

#define SF_FILE_BUCKET_BITS 10

/* Only grows, under sf_tables_mutex. Readers take no lock. */
struct sf_files {
	struct sf_file *buckets[1 << SF_FILE_BUCKET_BITS];
	const struct sf_lease *lease;
	u64 table_wait_ns;
	size_t room; /* what is left of their memory; also read unlocked */
	u32 capacity;
	u32 count;
	u32 nr_anonymous; /* also read unlocked */
	struct sf_file *by_id[];
};

/* index.c */
bool sf_file_key_of(const struct vm_area_struct *vma, struct sf_file_key *key);
struct sf_file *sf_file_find(const struct sf_files *files,
			     const struct sf_file_key *key);
bool sf_tables_reserve(size_t size, bool registered);
void sf_tables_unreserve(size_t size);

static inline u32 sf_file_bucket(const struct sf_file_key *key)
{
	return hash_64(key->inode, SF_FILE_BUCKET_BITS);
}

/* files.c */
struct sf_files *sf_files_create(const struct sf_lease *lease,
				 u64 table_wait_ns, size_t memory);
struct sf_file *sf_file_add(struct sf_files *files,
			    const struct sf_file_key *key, struct file *mapped);
void sf_file_tables(struct sf_file *file, struct sf_code *code, bool needs_all);
void sf_files_drop_tables(struct sf_files *files);
void sf_files_free(struct sf_files *files);

static inline bool sf_same_file(const struct sf_file_key *a,
				const struct sf_file_key *b)
{
	return a->inode == b->inode && a->ctime_ns == b->ctime_ns &&
	       a->size == b->size &&
	       a->device_and_generation == b->device_and_generation;
}

/* Whoever made a user namespace answers for all the users in it. */
static inline kuid_t sf_current_user(void)
{
	const struct user_namespace *ns;
	kuid_t user = current_uid();

	for (ns = current_user_ns(); ns->parent; ns = ns->parent)
		user = ns->owner;
	return user;
}

/* The rest outlives sessions. */

/* Guards the registry, the server, loads, and adding files. Never held for I/O. */
extern struct mutex sf_tables_mutex;
extern struct sf_files *sf_open_files; /* of the running session, or NULL */

/* Woken whenever a file's tables may have changed, or a session ends. */
extern wait_queue_head_t sf_tables_changed;

/* loader.c */
int sf_loader_init(void);
void sf_loader_exit(void);
bool sf_load_begin(struct sf_file *file, struct file *mapped);
bool sf_load_fingerprint(struct sf_file *file, struct sf_copy *copy,
			 struct file *mapped);
void sf_loads_abandon(void);

/* registry.c */
void sf_registry_open(struct sf_files *files);
void sf_registry_close(void);
void sf_registry_unuse(void);
const struct sf_sframe *sf_registry_find(const struct sf_file_key *key);
int sf_registry_add(const struct sf_tables_command *command);
int sf_registry_forget(void);

/* server.c. @token is any address that tells descriptors apart. */
#define SF_NOTICE_SIZE 96

int sf_server_join(const void *token, bool converts);
void sf_server_leave(const void *token);
bool sf_current_is_server(void);
void sf_server_notify(struct sf_file *file, struct file *mapped);
bool sf_server_has_notice(const void *token);
ssize_t sf_server_read_notice(const void *token, void __user *buf,
			      size_t count);
int sf_server_answer(const void *token, u32 id);
void sf_server_drop_notices(void);

#endif /* _SCHEDFLOW_UNWIND_TABLES_FILES_H */
