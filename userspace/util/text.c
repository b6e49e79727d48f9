// SPDX-License-Identifier: GPL-2.0
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#include "util/memory.h"
#include "util/text.h"

#define NEEDS_QUOTES " \t\n\"'\\`$&|;<>()[]{}*?#~!"

#define INVALID UINT32_MAX
#define ELLIPSIS "..."

/* Returns the length of the character at @text; 1 for an INVALID one. */
static size_t decode(const char *text, uint32_t *code)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;
	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	uint32_t value = bytes[0] & (0x7f >> length);

	*code = bytes[0] < 0x80 ? bytes[0] : INVALID;
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return 1;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 1;
		value = value << 6 | (bytes[i] & 0x3f);
	}
	if (value < least[length] || value > 0x10ffff ||
	    (value >= 0xd800 && value <= 0xdfff))
		return 1;
	*code = value;
	return length;
}

static bool needs_escape(uint32_t code)
{
	static const uint32_t ranges[][2] = {
		{ 0x00, 0x1f }, /* C0 */
		{ '\\', '\\' },	      { 0x7f, 0x9f }, /* DEL and C1 */
		{ 0x061c, 0x061c }, /* Arabic letter mark */
		{ 0x200b, 0x200f }, /* zero width, direction marks */
		{ 0x2028, 0x202e }, /* line breaks, direction overrides */
		{ 0x2060, 0x206f }, /* invisible operators, isolates */
		{ 0xfeff, 0xfeff }, /* byte order mark */
		{ INVALID, INVALID },
	};

	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++)
		if (code >= ranges[i][0] && code <= ranges[i][1])
			return true;
	return false;
}

char *text_escape(const char *bytes)
{
	struct buffer safe = {};

	buffer_extend(&safe, 0);
	while (*bytes) {
		uint32_t code;
		size_t length = decode(bytes, &code);

		if (needs_escape(code))
			for (size_t i = 0; i < length; i++)
				buffer_printf(&safe, "\\x%02x",
					      (unsigned char)bytes[i]);
		else
			buffer_append(&safe, bytes, length);
		bytes += length;
	}
	return safe.data;
}

/* Steps over one character, and returns its width. */
static size_t advance(const char **text)
{
	uint32_t code;
	int width;

	*text += decode(*text, &code);
	width = wcwidth((wchar_t)code);
	return width < 0 ? 1 : width;
}

size_t text_width(const char *text)
{
	size_t width = 0;

	while (*text)
		width += advance(&text);
	return width;
}

/* Returns the end of the longest prefix that fits in @width. */
static const char *prefix_end(const char *text, size_t width)
{
	const char *next = text;
	size_t used = 0;

	while (*next) {
		used += advance(&next);
		if (used > width)
			break;
		text = next;
	}
	return text;
}

char *text_elide(const char *text, size_t width)
{
	size_t left = text_width(text);
	const char *tail = text;
	size_t kept;

	if (left <= width)
		return xstrdup(text);
	kept = width - strlen(ELLIPSIS);
	while (left > kept / 2)
		left -= advance(&tail);
	return xasprintf("%.*s" ELLIPSIS "%s",
			 (int)(prefix_end(text, kept - left) - text), text,
			 tail);
}

static const char *start_of_character(const char *byte)
{
	while ((*byte & 0xc0) == 0x80)
		byte++;
	return byte;
}

char *text_shorten(const char *text, size_t size)
{
	size_t length = strlen(text);

	if (length <= size)
		return xstrdup(text);
	return xasprintf("%.*s" ELLIPSIS "%s",
			 (int)(start_of_character(text + size / 2) - text),
			 text, start_of_character(text + length - size / 2));
}

void text_wrap(const char *text, size_t column, size_t indent)
{
	for (;;) {
		const char *end = prefix_end(text, LINE_WIDTH - column);
		const char *space = end;

		while (*end && space > text &&
		       (*space != ' ' || space[-1] == ' '))
			space--;
		if (space > text)
			end = space;
		printf("%.*s\n", (int)(end - text), text);
		text = end + strspn(end, " ");
		if (!*text)
			return;
		printf("%*s", (int)indent, "");
		column = indent;
	}
}

void text_quote(struct buffer *line, const char *word)
{
	const char *quote = !*word || strpbrk(word, NEEDS_QUOTES) ? "'" : "";

	buffer_printf(line, "%s", quote);
	for (; *word; word++)
		if (*word == '\'')
			buffer_printf(line, "'\"'\"'");
		else
			buffer_append(line, word, 1);
	buffer_printf(line, "%s", quote);
}

char *text_restore_backslashes(char *text)
{
	for (char *at = text; (at = strstr(at, "\\x5c")); at++)
		memmove(at + 1, at + 4, strlen(at + 4) + 1);
	return text;
}
