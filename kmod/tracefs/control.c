// SPDX-License-Identifier: GPL-2.0
/*
 * Starting and stopping: options/, enable and last_error for a person, and
 * control for a program.
 */
#include <linux/mutex.h>
#include <linux/seq_file.h>
#include <linux/uaccess.h>

#include "session.h"
#include "text.h"
#include "tracefs/files.h"

/* A name, '=', a value, and a line end. */
#define MAX_WRITE (SF_VALUE_SIZE + 64)

/* One who sets options and starts sessions. */
struct client {
	struct mutex mutex; /* guards the rest; taken before the session's */
	bool has_options;
	struct sf_options options;
	struct sf_error error; /* of the last write */
};

/* Everybody who uses echo. Each open control file is a client of its own. */
static struct client people = { .mutex = __MUTEX_INITIALIZER(people.mutex) };

static struct sf_options *options_of(struct client *client)
{
	lockdep_assert_held(&client->mutex);
	if (!client->has_options)
		sf_options_init(&client->options);
	client->has_options = true;
	return &client->options;
}

typedef int command_fn(struct client *client, struct file *file, char *text);

/* One write is one command. */
static ssize_t run_command(struct client *client, struct file *file,
			   const char __user *buf, size_t count,
			   command_fn *command)
{
	char *text = memdup_user_nul(buf, min_t(size_t, count, MAX_WRITE));
	int err;

	mutex_lock(&client->mutex);
	client->error.text[0] = '\0';
	if (text == ERR_PTR(-ENOMEM))
		err = sf_no_memory(&client->error);
	else if (IS_ERR(text))
		err = PTR_ERR(text);
	else if (strlen(text) != count)
		err = sf_fail(
			&client->error, -EINVAL,
			"bad write: give one line of at most %d bytes, with no NUL",
			MAX_WRITE);
	else
		err = command(client, file, strim(text));
	mutex_unlock(&client->mutex);

	if (!IS_ERR(text))
		kfree(text);
	return err ?: count;
}

static ssize_t read_error(struct client *client, char __user *buf, size_t count,
			  loff_t *pos)
{
	char line[sizeof(client->error.text) + 1];
	size_t len = 0;

	mutex_lock(&client->mutex);
	if (client->error.text[0])
		len = scnprintf(line, sizeof(line), "%s\n", client->error.text);
	mutex_unlock(&client->mutex);
	return simple_read_from_buffer(buf, count, pos, line, len);
}

static int control_open(struct inode *inode, struct file *file)
{
	struct client *client;
	int err = sf_may_open();

	if (err)
		return err;
	client = kzalloc(sizeof(*client), GFP_KERNEL);
	if (!client)
		return -ENOMEM;
	mutex_init(&client->mutex);
	file->private_data = client;
	return 0;
}

static int control_command(struct client *client, struct file *file, char *text)
{
	if (!strcmp(text, "start"))
		return sf_session_start(options_of(client), client,
					&client->error);
	if (!strcmp(text, "stop"))
		return sf_session_stop(client, &client->error);
	return sf_option_assign(options_of(client), text, &client->error);
}

static ssize_t control_write(struct file *file, const char __user *buf,
			     size_t count, loff_t *pos)
{
	return run_command(file->private_data, file, buf, count,
			   control_command);
}

static ssize_t control_read(struct file *file, char __user *buf, size_t count,
			    loff_t *pos)
{
	return read_error(file->private_data, buf, count, pos);
}

/* So a recorder that is killed leaves no probe behind. */
static int control_release(struct inode *inode, struct file *file)
{
	sf_session_release(file->private_data);
	kfree(file->private_data);
	return 0;
}

const struct file_operations sf_control_fops = {
	.owner = THIS_MODULE,
	.open = control_open,
	.read = control_read,
	.write = control_write,
	.llseek = default_llseek,
	.release = control_release,
};

static int plain_open(struct inode *inode, struct file *file)
{
	return sf_may_open();
}

static ssize_t last_error_read(struct file *file, char __user *buf,
			       size_t count, loff_t *pos)
{
	return read_error(&people, buf, count, pos);
}

const struct file_operations sf_last_error_fops = {
	.owner = THIS_MODULE,
	.open = plain_open,
	.read = last_error_read,
	.llseek = default_llseek,
};

static int enable_command(struct client *client, struct file *file, char *text)
{
	struct sf_session_status status;

	if (!strcmp(text, "0"))
		return sf_session_stop(NULL, &client->error);
	if (strcmp(text, "1"))
		return sf_fail(&client->error, -EINVAL,
			       "bad enable \"%.64s\": give 0 or 1", text);

	/* As with any trace event, enabling twice is no error. */
	status = sf_session_status();
	if (status.running && !status.owned)
		return 0;
	return sf_session_start(options_of(client), NULL, &client->error);
}

static ssize_t enable_write(struct file *file, const char __user *buf,
			    size_t count, loff_t *pos)
{
	return run_command(&people, file, buf, count, enable_command);
}

static ssize_t read_flag(bool flag, char __user *buf, size_t count, loff_t *pos)
{
	return simple_read_from_buffer(buf, count, pos, flag ? "1\n" : "0\n",
				       2);
}

static ssize_t enable_read(struct file *file, char __user *buf, size_t count,
			   loff_t *pos)
{
	return read_flag(sf_session_status().running, buf, count, pos);
}

const struct file_operations sf_enable_fops = {
	.owner = THIS_MODULE,
	.open = plain_open,
	.read = enable_read,
	.write = enable_write,
	.llseek = default_llseek,
};

static ssize_t tripped_read(struct file *file, char __user *buf, size_t count,
			    loff_t *pos)
{
	return read_flag(sf_session_status().tripped, buf, count, pos);
}

const struct file_operations sf_tripped_fops = {
	.owner = THIS_MODULE,
	.open = plain_open,
	.read = tripped_read,
	.llseek = default_llseek,
};

static enum sf_option_id option_of(const struct file *file)
{
	return (unsigned long)file_inode(file)->i_private;
}

/* A shell writes each line by itself, so a further write adds to a list too. */
static bool adds_to_list(const struct file *file)
{
	const struct seq_file *m = file->private_data;
	enum sf_option_id id = option_of(file);

	return (id == SF_OPTION_PIDS || id == SF_OPTION_ROLES) &&
	       (file->f_flags & O_APPEND ||
		(READ_ONCE(m->private) && file->f_pos));
}

static int add_to_list(struct client *client, enum sf_option_id id,
		       const char *items)
{
	char list[SF_VALUE_SIZE], *both;
	int err;

	sf_option_show(options_of(client), id, list);
	both = kasprintf(GFP_KERNEL, "%s\n%s", list, items);
	if (!both)
		return sf_no_memory(&client->error);
	err = sf_option_set(options_of(client), id, both, &client->error);
	kfree(both);
	return err;
}

static int option_command(struct client *client, struct file *file, char *text)
{
	if (sf_session_status().running)
		return sf_fail(
			&client->error, -EBUSY,
			"options are frozen while a session runs: stop it first");
	if (adds_to_list(file))
		return add_to_list(client, option_of(file), text);
	return sf_option_set(options_of(client), option_of(file), text,
			     &client->error);
}

static ssize_t option_write(struct file *file, const char __user *buf,
			    size_t count, loff_t *pos)
{
	ssize_t done = run_command(&people, file, buf, count, option_command);
	struct seq_file *m = file->private_data;

	if (done > 0) {
		WRITE_ONCE(m->private, m); /* as a mark that it has written */
		*pos += done;
	}
	return done;
}

static int option_show(struct seq_file *m, void *unused)
{
	char value[SF_VALUE_SIZE];

	mutex_lock(&people.mutex);
	sf_option_show(options_of(&people), option_of(m->file), value);
	mutex_unlock(&people.mutex);
	sf_put_text(m, value, 0);
	seq_putc(m, '\n');
	return 0;
}

static int option_open(struct inode *inode, struct file *file)
{
	return sf_may_open() ?: single_open(file, option_show, NULL);
}

const struct file_operations sf_option_fops = {
	.owner = THIS_MODULE,
	.open = option_open,
	.read = seq_read,
	.write = option_write,
	.llseek = seq_lseek,
	.release = single_release,
};
