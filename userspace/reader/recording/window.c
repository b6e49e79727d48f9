// SPDX-License-Identifier: GPL-2.0
#include "reader/recording/window.h"
#include "util/message.h"
#include "util/units.h"

/* Bound N is where interval N starts. */
static __u64 bound_ns(const __u64 *ends_ns, size_t bound)
{
	return bound ? ends_ns[bound - 1] : 0;
}

/* The last interval is that of any later time too. */
static size_t interval_at(const __u64 *ends_ns, size_t count, __u64 ns)
{
	size_t index = 0;

	while (index + 1 < count && ends_ns[index] <= ns)
		index++;
	return index;
}

static size_t nearest_bound(const __u64 *ends_ns, size_t count, __u64 ns)
{
	size_t index = interval_at(ends_ns, count, ns);

	return index + (ns > (bound_ns(ends_ns, index) + ends_ns[index]) / 2);
}

int window_choose(const struct window *window, const __u64 *ends_ns,
		  size_t count, struct interval_range *range)
{
	__u64 length_ns = ends_ns[count - 1];
	__u64 until_ns = window->until_ns ?: length_ns;

	if (window->since_ns && window->since_ns >= length_ns)
		return fail("it is only %s long; give an earlier --since",
			    format_time(length_ns).text);
	range->first = nearest_bound(ends_ns, count, window->since_ns);
	range->end = until_ns < length_ns ?
			     nearest_bound(ends_ns, count, until_ns) :
			     count;
	if (range->first >= range->end) {
		range->first = interval_at(ends_ns, count,
					   (window->since_ns + until_ns) / 2);
		range->end = range->first + 1;
	}
	return 0;
}
