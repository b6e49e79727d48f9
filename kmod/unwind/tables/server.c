// SPDX-License-Identifier: GPL-2.0
/* The one program that is told of new files, to convert and to name them. */
#include <linux/fs_struct.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <linux/uaccess.h>

#include "unwind/tables/files.h"

/* Holds its paths until the server takes it. */
struct notice {
	struct list_head node;
	struct path path;
	struct path root;
	u64 start_ns;
	u32 file;
	u32 flags;
	pid_t pid;
	kuid_t fsuid;
	kuid_t user;
	u32 turn; /* users take turns, so that none can keep the others waiting */
};

static_assert(sizeof(struct notice) <= SF_NOTICE_SIZE);

/* sf_tables_mutex guards all three. */
static LIST_HEAD(notices);
static u32 turn_served;
static struct {
	const void *token; /* also read unlocked, as a hint */
	pid_t tgid; /* likewise */
	bool converts;
} server;

static void free_notice(struct notice *notice)
{
	if (notice->path.dentry)
		path_put(&notice->path);
	path_put(&notice->root);
	kfree(notice);
}

/* The last reference to a path can start I/O, so the mutex is not held. */
static void free_notices(struct list_head *list)
{
	struct notice *notice, *next;

	list_for_each_entry_safe(notice, next, list, node)
		free_notice(notice);
}

void sf_server_drop_notices(void)
{
	LIST_HEAD(stale);

	mutex_lock(&sf_tables_mutex);
	list_splice_init(&notices, &stale);
	mutex_unlock(&sf_tables_mutex);
	free_notices(&stale);
}

static void enqueue(struct notice *fresh)
{
	struct notice *notice;

	if (list_empty(&notices))
		turn_served = 0;
	fresh->turn = turn_served + 1;
	list_for_each_entry(notice, &notices, node)
		if (uid_eq(notice->user, fresh->user))
			fresh->turn = notice->turn + 1;
	list_for_each_entry(notice, &notices, node)
		if (notice->turn > fresh->turn)
			break;
	list_add_tail(&fresh->node, &notice->node);
}

/* Older kernels give the overlay's path, which would pass open_noticed(). */
static bool is_fuse_under_overlay(const struct file *mapped)
{
	const struct super_block *real = file_inode(mapped)->i_sb;

	return real->s_magic == FUSE_SUPER_MAGIC &&
	       real != mapped->f_path.dentry->d_sb;
}

/* current has met a new file. @mapped is as for sf_file_add(). */
void sf_server_notify(struct sf_file *file, struct file *mapped)
{
	struct notice *notice;

	lockdep_assert_held(&sf_tables_mutex);
	notice = server.token ? kzalloc(sizeof(*notice), GFP_KERNEL) : NULL;
	if (!notice)
		return;
	notice->user = sf_current_user();
	notice->fsuid = current_fsuid();
	notice->pid = task_tgid_vnr(current);
	notice->start_ns = current->group_leader->start_boottime;
	get_fs_root(current->fs, &notice->root);
	notice->file = file->id;
	notice->flags = file->registered ? SF_NOTICE_HAS_TABLE : 0;
	if (sf_is_anonymous(&file->key)) {
		notice->flags |= SF_NOTICE_ANONYMOUS;
	} else if (!mapped) {
		notice->flags |= SF_NOTICE_VDSO;
	} else if (!is_fuse_under_overlay(mapped)) {
		notice->path = mapped->f_path;
		path_get(&notice->path);
	}
	file->awaited = server.converts && !file->registered;
	enqueue(notice);
	wake_up_all(&sf_tables_changed);
}

/* The server's own threads must not wait for it. */
bool sf_current_is_server(void)
{
	return READ_ONCE(server.tgid) == current->tgid;
}

int sf_server_join(const void *token, bool converts)
{
	int err = -EBUSY;

	mutex_lock(&sf_tables_mutex);
	if (!server.token || server.token == token) {
		WRITE_ONCE(server.token, token);
		WRITE_ONCE(server.tgid, current->tgid);
		server.converts = converts;
		err = 0;
	}
	mutex_unlock(&sf_tables_mutex);
	return err;
}

/* An answer can come after its session has ended; it then means nothing. */
static bool end_wait(u32 id)
{
	if (!sf_open_files || !id || id > sf_open_files->count)
		return false;
	/* Pairs with sf_file_tables(). */
	smp_store_release(&sf_open_files->by_id[id]->awaited, false);
	return true;
}

int sf_server_answer(const void *token, u32 id)
{
	int err = -EINVAL;

	mutex_lock(&sf_tables_mutex);
	if (server.token == token) {
		end_wait(id);
		err = 0;
	}
	mutex_unlock(&sf_tables_mutex);
	wake_up_all(&sf_tables_changed);
	return err;
}

/* Nobody goes on waiting for a server that has gone. */
void sf_server_leave(const void *token)
{
	LIST_HEAD(unread);
	u32 id = 1;

	mutex_lock(&sf_tables_mutex);
	if (server.token == token) {
		WRITE_ONCE(server.token, NULL);
		WRITE_ONCE(server.tgid, 0);
		list_splice_init(&notices, &unread);
		while (end_wait(id))
			id++;
	}
	mutex_unlock(&sf_tables_mutex);
	wake_up_all(&sf_tables_changed);
	free_notices(&unread);
}

bool sf_server_has_notice(const void *token)
{
	return READ_ONCE(server.token) == token && !list_empty(&notices);
}

/*
 * A user's FUSE server could keep ours in open() for ever. FUSE guards other
 * users from that, root too, but only in the test of permission.
 */
static struct file *open_noticed(const struct notice *notice)
{
	int err = notice->path.dentry ?
			  path_permission(&notice->path, MAY_READ) :
			  -ENOENT;

	if (err)
		return ERR_PTR(err);
	return dentry_open(&notice->path, O_RDONLY | O_LARGEFILE | O_NONBLOCK,
			   current_cred());
}

static int reserve_fd(const struct file *file)
{
	return IS_ERR(file) ? PTR_ERR(file) : get_unused_fd_flags(O_CLOEXEC);
}

static void install_or_drop(struct file *file, int fd, bool install)
{
	if (install && fd >= 0) {
		fd_install(fd, file);
	} else if (!IS_ERR(file)) {
		fput(file);
		if (fd >= 0)
			put_unused_fd(fd);
	}
}

static ssize_t tell(struct notice *notice, void __user *buf, size_t count)
{
	struct file *file = open_noticed(notice);
	/* O_PATH asks nothing of the filesystem. */
	struct file *root = dentry_open(&notice->root, O_PATH, current_cred());
	struct sf_file_notice told = {
		.file = notice->file,
		.flags = notice->flags,
		.pid = notice->pid,
		.uid = from_kuid_munged(current_user_ns(), notice->fsuid),
		.start_ns = notice->start_ns,
	};
	bool is_whole = count >= sizeof(told), copied;

	count = is_whole ? sizeof(told) : offsetof(typeof(told), root);
	told.fd = reserve_fd(file);
	told.root = reserve_fd(root);
	copied = !copy_to_user(buf, &told, count);
	install_or_drop(file, told.fd, copied);
	install_or_drop(root, told.root, copied && is_whole);
	return copied ? (ssize_t)count : -EFAULT;
}

ssize_t sf_server_read_notice(const void *token, void __user *buf, size_t count)
{
	struct notice *notice = NULL;
	ssize_t result;

	mutex_lock(&sf_tables_mutex);
	result = server.token == token ? -EAGAIN : -EINVAL;
	if (sf_server_has_notice(token)) {
		notice = list_first_entry(&notices, struct notice, node);
		list_del(&notice->node);
		turn_served = notice->turn;
	}
	mutex_unlock(&sf_tables_mutex);

	if (notice) {
		result = tell(notice, buf, count);
		free_notice(notice);
	}
	return result;
}
