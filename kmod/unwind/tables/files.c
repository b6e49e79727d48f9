// SPDX-License-Identifier: GPL-2.0
/* Adds to a session's files, and gives a walk their tables. */
#include "compat/user.h"
#include "unwind/tables/files.h"

#define PATH_SIZE 512

/* Of one file, so that one that keeps changing leaves room for the others. */
#define MAX_VERSIONS 64

/* Processes come and go, so their anonymous code gets only a part of the ids. */
#define ANONYMOUS_SHARE 4

/* What kmalloc() takes for a file and its notice, without its path. */
#define FILE_COST (roundup_pow_of_two(sizeof(struct sf_file)) + SF_NOTICE_SIZE)

/* All that the files take stays within @memory. NULL for lack of memory. */
struct sf_files *sf_files_create(const struct sf_lease *lease,
				 u64 table_wait_ns, size_t memory)
{
	u32 capacity = min_t(size_t, memory / FILE_COST, SF_FILE_KERNEL - 1);
	struct sf_files *files;
	size_t size = PAGE_ALIGN(struct_size(files, by_id, capacity + 1));

	files = vzalloc(size);
	if (files) {
		files->lease = lease;
		files->table_wait_ns = table_wait_ns;
		files->capacity = capacity;
		files->room = memory - size;
	}
	return files;
}

static const char *copy_path(const struct sf_file_key *key, struct file *mapped)
{
	char *buf, *path;

	if (sf_is_anonymous(key))
		return kstrdup(SF_ANONYMOUS_PATH, GFP_KERNEL);
	if (!mapped)
		return kstrdup("[vdso]", GFP_KERNEL);
	buf = kmalloc(PATH_SIZE, GFP_KERNEL);
	if (!buf)
		return NULL;
	path = d_path(sf_file_user_path(mapped), buf, PATH_SIZE);
	path = IS_ERR(path) ? kasprintf(GFP_KERNEL, ".../%pD", mapped) :
			      kstrdup(path, GFP_KERNEL);
	kfree(buf);
	return path;
}

static void free_file(struct sf_file *file)
{
	struct sf_copy *copy;

	if (!file)
		return;
	while ((copy = file->copies)) {
		file->copies = copy->next;
		kfree(copy);
	}
	kfree(file->path);
	kfree(file);
}

static struct sf_file *make_file(const struct sf_files *files,
				 const struct sf_file_key *key,
				 struct file *mapped)
{
	struct sf_file *file = kzalloc(sizeof(*file), GFP_KERNEL);

	if (!file)
		return NULL;
	file->path = copy_path(key, mapped);
	if (!file->path) {
		kfree(file);
		return NULL;
	}
	file->key = *key;
	file->lease = files->lease;
	file->deadline = jiffies + nsecs_to_jiffies(files->table_wait_ns);
	file->own_state = SF_END_NO_TABLE;
	return file;
}

static bool has_room(const struct sf_files *files,
		     const struct sf_file_key *key)
{
	if (sf_is_anonymous(key) &&
	    READ_ONCE(files->nr_anonymous) >= files->capacity / ANONYMOUS_SHARE)
		return false;
	return READ_ONCE(files->count) < files->capacity &&
	       READ_ONCE(files->room) >= FILE_COST + PATH_SIZE;
}

static u32 count_versions(const struct sf_file *file,
			  const struct sf_file_key *key)
{
	u32 count = 0;

	for (; file; file = file->next)
		count += file->key.inode == key->inode &&
			 file->key.device_and_generation ==
				 key->device_and_generation;
	return count;
}

static bool publish(struct sf_files *files, struct sf_file *file,
		    struct file *mapped)
{
	struct sf_file **bucket = &files->buckets[sf_file_bucket(&file->key)];
	size_t cost = FILE_COST + roundup_pow_of_two(strlen(file->path) + 1);

	if (!has_room(files, &file->key) ||
	    count_versions(*bucket, &file->key) >= MAX_VERSIONS)
		return false;
	file->registered = sf_registry_find(&file->key);
	/* A registered table can do without the file's own. */
	if (!sf_load_begin(file, mapped) && !file->registered)
		return false;
	WRITE_ONCE(files->room, files->room - cost);
	if (sf_is_anonymous(&file->key))
		WRITE_ONCE(files->nr_anonymous, files->nr_anonymous + 1);
	file->id = files->count + 1;
	file->next = *bucket;
	files->by_id[file->id] = file;
	sf_server_notify(file, mapped);
	/* For readers, which take no lock. */
	smp_store_release(&files->count, file->id);
	smp_store_release(bucket, file); /* likewise */
	return true;
}

/*
 * @mapped is NULL for the vDSO and for anonymous code. Returns NULL without room,
 * or a turn to be read.
 */
struct sf_file *sf_file_add(struct sf_files *files,
			    const struct sf_file_key *key, struct file *mapped)
{
	struct sf_file *file, *fresh = NULL;

	if (has_room(files, key))
		fresh = make_file(files, key, mapped);
	mutex_lock(&sf_tables_mutex);
	file = sf_file_find(files, key);
	/* Once it is closed, a load would outlive its file. */
	if (!file && fresh && READ_ONCE(files->lease->open) &&
	    publish(files, fresh, mapped))
		swap(file, fresh);
	mutex_unlock(&sf_tables_mutex);

	free_file(fresh);
	if (!file)
		sf_lease_count(files->lease, SF_COUNT_FILES_REFUSED);
	return file;
}

static bool is_loading(const struct sf_file *file)
{
	/* Pairs with deliver(). */
	return smp_load_acquire(&file->own_state) == SF_END_TABLE_PENDING;
}

static bool is_worth_waiting(const struct sf_file *file, bool needs_all)
{
	if (!READ_ONCE(file->lease->open))
		return false;
	if (READ_ONCE(file->registered))
		return needs_all && is_loading(file);
	return is_loading(file) ||
	       (READ_ONCE(file->awaited) && !sf_current_is_server());
}

/*
 * Fills in what @code has from its file. A registered table ends the wait, unless
 * @needs_all asks for the file's own too.
 */
void sf_file_tables(struct sf_file *file, struct sf_code *code, bool needs_all)
{
	bool awaited;

	if (unlikely(is_worth_waiting(file, needs_all))) {
		long left = file->deadline - jiffies;

		if (left > 0)
			wait_event_killable_timeout(
				sf_tables_changed,
				!is_worth_waiting(file, needs_all), left);
	}

	/* Each state before the table that it announces. */
	awaited = smp_load_acquire(&file->awaited);
	code->why_uncovered = smp_load_acquire(&file->own_state); /* likewise */
	code->tables[0] = smp_load_acquire(&file->registered); /* likewise */
	code->tables[1] = smp_load_acquire(&file->own); /* likewise */
	code->file = file->id;
	if (awaited && !code->tables[0])
		code->why_uncovered = SF_END_TABLE_PENDING;
}

/* No walk can run any more. The paths stay, for the results. */
void sf_files_drop_tables(struct sf_files *files)
{
	u32 id;

	for (id = 1; id <= files->count; id++) {
		sf_sframe_free(files->by_id[id]->own);
		sf_tables_unreserve(files->by_id[id]->own_memory);
	}
	sf_registry_unuse();
}

void sf_files_free(struct sf_files *files)
{
	while (files && files->count)
		free_file(files->by_id[files->count--]);
	vfree(files);
}
