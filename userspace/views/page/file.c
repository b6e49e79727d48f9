// SPDX-License-Identifier: GPL-2.0
/* Puts a page together, and keeps it within its size. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "util/file.h"
#include "util/message.h"
#include "util/text.h"
#include "util/version.h"
#include "views/page/page.h"
#include "views/page/parts.h"

int page_check_path(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char magic[sizeof(RECORDING_MAGIC)] = "";

	if (fd < 0)
		return 0;
	if (pread(fd, magic, sizeof(magic) - 1, 0) < 0)
		magic[0] = '\0';
	close(fd);
	if (strcmp(magic, RECORDING_MAGIC) != 0)
		return 0;
	return fail(
		"--html: %s is a recording; name the page to write, such as page.html",
		path);
}

/* With no '<' in it, nothing can end the element that holds it. */
static void append_json(struct buffer *page, json_object *data)
{
	const char *text = must_have((void *)json_object_to_json_string_ext(
		data, JSON_C_TO_STRING_NOSLASHESCAPE));

	for (const char *end; *text; text = end + !!*end) {
		end = strchrnul(text, '<');
		buffer_append(page, text, end - text);
		if (*end)
			buffer_append(page, "\\u003c", strlen("\\u003c"));
	}
}

size_t page_size_of(json_object *data)
{
	struct buffer text = {};
	size_t size;

	append_json(&text, data);
	size = text.size;
	buffer_free(&text);
	return size;
}

size_t shorten_list(json_object *array, size_t count)
{
	size_t extra = length_of(array) > count ? length_of(array) - count : 0;

	if (extra)
		json_object_array_del_idx(array, count, extra);
	return extra;
}

void shorten_texts(json_object *value)
{
	struct json_object_iter member;

	if (json_object_is_type(value, json_type_object)) {
		json_object_object_foreachC(value, member)
			shorten_texts(member.val);
	} else if (json_object_is_type(value, json_type_array)) {
		for (size_t i = 0; i < length_of(value); i++)
			shorten_texts(item_of(value, i));
	} else if (json_object_get_string_len(value) > MAX_TEXT_SIZE) {
		char *brief = text_shorten(json_object_get_string(value),
					   MAX_TEXT_SIZE);

		json_object_set_string(value, brief);
		free(brief);
	}
}

static int write_page_file(const char *path, const struct buffer *page)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	int result = fd < 0 ? -1 : write_all(fd, page->data, page->size);

	if ((fd >= 0 && close(fd)) || result)
		return fail("cannot write %s: %m; give --html another file",
			    path);
	return 0;
}

int page_write(const char *path, json_object *data)
{
	struct buffer page = {};
	int result = 0;

	put(data, "version", string(SCHEDFLOW_VERSION));
	buffer_printf(&page, "%s", page_head);
	append_json(&page, data);
	buffer_printf(&page, "%s", page_script);
	if (!strcmp(path, "-"))
		fputs(page.data, stdout);
	else
		result = write_page_file(path, &page);
	buffer_free(&page);
	json_object_put(data);
	return result;
}
