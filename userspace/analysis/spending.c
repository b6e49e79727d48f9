// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#include "analysis/phrases.h"
#include "analysis/spending.h"
#include "util/units.h"

/* A line is shown if it has one part in this many, unless all are. */
#define LEAST_PART 50

struct spender {
	const struct snapshot *snapshot;
	struct spending spending;
	size_t most_lines;
	__u64 left_ns;
};

static bool has_room_for(const struct spender *spender, __u64 ns)
{
	return spender->spending.count < spender->most_lines &&
	       (spender->most_lines == SIZE_MAX ||
		ns >= snapshot_elapsed_ns(spender->snapshot) / LEAST_PART);
}

/* Takes @text over. */
static void add_line(struct spender *spender, __u64 ns, enum sf_state state,
		     char *text)
{
	*ARRAY_PUSH(spender->spending.lines, spender->spending.count) =
		(struct spending_line){ ns, state, text };
	spender->left_ns -= ns < spender->left_ns ? ns : spender->left_ns;
}

void phrase_idle(struct buffer *text, enum term term, __u64 cpus)
{
	buffer_printf(text, "%s idle %s",
		      cpus == 1 ? "the CPU was" : "CPUs were",
		      term == TERM_IDLE ? "with no work waiting" :
					  "while the workload waited for one");
}

static void spend_ledger(struct spender *spender, const struct ledger *ledger)
{
	static const enum sf_state colours[NR_TERMS] = { SF_RUN, SF_PREEMPT,
							 SF_QUEUE, SF_SLEEP };

	spender->spending.title = xasprintf(
		"Where the %s went, on %s%llu CPU%s that the workload %s",
		format_time(spender->left_ns).text,
		ledger->cpus == 1 ? "the " : "average over the ", ledger->cpus,
		plural(ledger->cpus),
		ledger->is_busy ? "had work for" : "may use");
	for (size_t i = 0; i < ledger->count; i++) {
		const struct ledger_part *part = &ledger->parts[i];
		struct buffer text = {};

		if (!has_room_for(spender, part->ns / ledger->cpus))
			break;
		if (part->term > TERM_OTHERS) {
			phrase_idle(&text, part->term, ledger->cpus);
		} else {
			phrase_name(&text,
				    part->role ? part->role->name : "(other)");
			buffer_printf(&text, " ran%s",
				      part->term == TERM_OWN ?
					      "" :
					      ", outside the workload");
		}
		add_line(spender, part->ns / ledger->cpus, colours[part->term],
			 text.data);
	}
}

static char *phrase_part(const struct snapshot *snapshot,
			 const struct sf_critical_part *part)
{
	const char *name = snapshot_role(snapshot, part->role)->name;
	struct buffer text = {};

	if (is_end_role(name))
		return xstrdup(END_ROLE_PHRASE);
	phrase_name(&text, name);
	buffer_printf(&text, " was ");
	phrase_state(&text, part->state);
	if (part->culprit)
		phrase_culprit(&text, part->state, part->culprit,
			       snapshot_role(snapshot, part->culprit)->name);
	return text.data;
}

static void spend_path(struct spender *spender,
		       const struct sf_critical_record *path)
{
	spender->spending.title = xasprintf(
		"Where the %s went, along the %s",
		format_time(spender->left_ns).text,
		path->kind == SF_CRITICAL_COMMAND ?
			"critical path" :
			"path that slept least, since the work did not set the run's length");
	for_each_part(part, path)
		if (has_room_for(spender, part->ns))
			add_line(spender, part->ns, part->state,
				 phrase_part(spender->snapshot, part));
}

struct spending spending_of(const struct recording *recording, bool other,
			    size_t most_lines)
{
	const struct sf_critical_record *path = critical_path_of(recording);
	const struct snapshot *snapshot = &recording->snapshot;
	struct spender spender = {
		snapshot, {}, most_lines, snapshot_elapsed_ns(snapshot)
	};
	struct ledger ledger = ledger_of(snapshot);
	bool by_ledger = (ledger.is_busy || !path) != other;

	if (by_ledger && ledger.cpus)
		spend_ledger(&spender, &ledger);
	else if (!by_ledger && path)
		spend_path(&spender, path);
	/* Less than that is rounding. */
	if (spender.spending.title && spender.left_ns > spender.spending.count)
		add_line(&spender, spender.left_ns, SF_SLEEP,
			 xstrdup("everything else"));
	free(ledger.parts);
	return spender.spending;
}

void spending_free(struct spending *spending)
{
	for (size_t i = 0; i < spending->count; i++)
		free(spending->lines[i].text);
	free(spending->lines);
	free(spending->title);
}

char *phrase_headroom(const struct recording *recording)
{
	struct headroom headroom = headroom_of(recording);

	if (!critical_path_of(recording))
		return NULL;
	if (headroom.why_not)
		return xasprintf(
			"There is no forecast for a run with no scheduler delay, since %s.",
			headroom.why_not);
	return xasprintf(
		"With no scheduler delay this run would be at most %.0f%% shorter, if its work took as long: %s %s.",
		ceil(100 * headroom.gain),
		headroom.floor_ns > headroom.chain_ns ?
			"that work divided by its CPUs is" :
			"its longest chain of work is",
		format_time(headroom.floor_ns > headroom.chain_ns ?
				    headroom.floor_ns :
				    headroom.chain_ns)
			.text);
}
