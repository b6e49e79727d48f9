// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>
#include <linux/math64.h>

#include "text.h"

const char *const sf_situation_names[] = { SF_SITUATIONS(SF_AS_NAME) };
const char *const sf_wait_names[] = { SF_WAITS(SF_AS_NAME) };
const char *const sf_flow_kind_names[] = { SF_FLOW_KINDS(SF_AS_NAME) };
const char *const sf_hist_names[] = { SF_HISTS(SF_AS_NAME) };

/*
 * Writes one byte of untrusted text, and returns the length. What could steer
 * a terminal, or pass for the separator in a path, becomes \xNN.
 */
size_t sf_escape(char *buf, char c)
{
	static const char digits[] = "0123456789abcdef";

	if (c >= ' ' && c <= '~' && c != '\\' && c != '>') {
		buf[0] = c;
		return 1;
	}
	buf[0] = '\\';
	buf[1] = 'x';
	buf[2] = digits[(u8)c / 16];
	buf[3] = digits[(u8)c % 16];
	return SF_ESCAPE_SIZE;
}

/* Left-aligned in @width. */
void sf_put_text(struct seq_file *m, const char *text, int width)
{
	char buf[SF_ESCAPE_SIZE];

	for (; *text; text++) {
		size_t len = sf_escape(buf, *text);

		seq_write(m, buf, len);
		width -= len;
	}
	if (width > 0)
		seq_printf(m, "%*s", width, "");
}

/* A space, then three or more digits and a unit, right-aligned in @width. */
void sf_put_time(struct seq_file *m, u64 ns, int width)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	u64 scale = 1, hundredths;
	size_t unit = 0;
	char buf[32];

	while (unit + 1 < ARRAY_SIZE(units) && ns >= 1000 * scale) {
		scale *= 1000;
		unit++;
	}
	hundredths = unit ? DIV_ROUND_CLOSEST_ULL(ns, scale / 100) : 0;

	if (!unit || hundredths >= 9995)
		snprintf(buf, sizeof(buf), "%llu%s",
			 DIV_ROUND_CLOSEST_ULL(ns, scale), units[unit]);
	else if (hundredths >= 1000)
		snprintf(buf, sizeof(buf), "%llu.%llu%s",
			 (hundredths + 5) / 100, (hundredths + 5) / 10 % 10,
			 units[unit]);
	else
		snprintf(buf, sizeof(buf), "%llu.%02llu%s", hundredths / 100,
			 hundredths % 100, units[unit]);
	seq_printf(m, " %*s", width, buf);
}

/* A space, then the share, or a dash if there is no whole. */
void sf_put_percent(struct seq_file *m, u64 part, u64 whole, int width)
{
	if (whole)
		seq_printf(m, " %*llu%%", max(width - 1, 0),
			   (mul_u64_u64_div_u64(part, 200, whole) + 1) / 2);
	else
		seq_printf(m, " %*s", width, "-");
}
