// SPDX-License-Identifier: GPL-2.0
/*
 * Divides the time that work waits for a task by what that task did meanwhile. Its
 * totals are read as the wait begins, and again as it ends. Say a message waits for
 * 10 ms, in which they gain 6 ms of run and 1 of sleep. Then 6 were earlier
 * work, 1 was sleep, and the other 3 were scheduler delay.
 */
#include "flow/sample.h"
#include "task/engine.h"

/* A new culprit takes the place of the least. */
void sf_totals_charge(struct sf_totals *totals, u32 culprit, u64 ns)
{
	u32 i, place = 0;

	for (i = 0;
	     i < SF_TOTALS_CULPRITS && totals->culprits[place] != culprit; i++)
		if (totals->culprits[i] == culprit ||
		    totals->culprit_ns[i] < totals->culprit_ns[place])
			place = i;
	if (totals->culprits[place] == culprit)
		WRITE_ONCE(totals->culprit_ns[place],
			   totals->culprit_ns[place] + ns);
	else
		WRITE_ONCE(totals->culprit_ns[place], ns);
	WRITE_ONCE(totals->culprits[place], culprit);
	WRITE_ONCE(totals->charged_ns, totals->charged_ns + ns);
}

/*
 * Returns false if the task has gone. It may be switching on another CPU; that
 * spoils only the division of one wait, and never its length.
 */
static __always_inline bool read_totals(const struct sf_task *task, u32 serial,
					struct sf_totals *totals, u64 now)
{
	u64 open_ns;
	u8 state;

	if (!task || READ_ONCE(task->serial) != serial)
		return false;
	state = READ_ONCE(task->state);
	open_ns = sf_less(now, READ_ONCE(task->since));
	data_race(*totals = task->totals); /* see above */
	if (state == SF_RUN)
		totals->run_ns += open_ns;
	else if (state == SF_SLEEP)
		totals->sleep_ns += open_ns;
	return true;
}

/**
 * sf_backlog_begin() - a token starts to wait
 * @token: no task will hold it
 * @reader: who is expected to take it; may be NULL
 * @serial: the reader's, since its slot may have been reused
 * @now: when
 */
void sf_backlog_begin(struct sf_token *token, const struct sf_task *reader,
		      u32 serial, u64 now)
{
	struct sf_stamp *stamp = &token->stamp;

	stamp->since = now;
	stamp->reader_serial = serial;
	stamp->reader = read_totals(reader, serial, &stamp->totals, now) ?
				reader :
				NULL;
}

/* A wait that was open at the first reading is charged whole, so scale to fit. */
static noinline void add_culprits(struct sf_cpu *cpu, struct sf_token *token,
				  const struct sf_totals *last, u64 delay_ns)
{
	const struct sf_totals *first = &token->stamp.totals;
	u64 charged_ns = sf_less(last->charged_ns, first->charged_ns);
	u64 share_ns = min(charged_ns, delay_ns), left_ns = share_ns, ns;
	u32 i;

	for (i = 0; share_ns && i < SF_TOTALS_CULPRITS; i++) {
		ns = last->culprit_ns[i];
		if (last->culprits[i] == first->culprits[i])
			ns = sf_less(ns, first->culprit_ns[i]);
		ns = min(mul_u64_u64_div_u64(min(ns, charged_ns), share_ns,
					     charged_ns),
			 left_ns);
		if (ns)
			sf_add_detail(cpu, token, SF_DETAIL_OF(SF_CAUSE_DELAY),
				      last->culprits[i], ns);
		left_ns -= ns;
	}
	/* Less than that is rounding. */
	if (left_ns > SF_TOTALS_CULPRITS)
		sf_add_detail(cpu, token, SF_DETAIL_OF(SF_CAUSE_DELAY),
			      SF_ROLE_OTHER, left_ns);
}

/* Adds the wait since sf_backlog_begin() to the last hop. @now is not before that. */
void sf_backlog_end(struct sf_cpu *cpu, struct sf_token *token, u64 now)
{
	const struct sf_stamp *stamp = &token->stamp;
	u64 ns = now - stamp->since, work_ns, sleep_ns;
	struct sf_totals last;

	if (!read_totals(stamp->reader, stamp->reader_serial, &last, now)) {
		sf_add_time(cpu, token, SF_PART_OF(SF_CAUSE_UNKNOWN), ns);
		return;
	}
	work_ns = min(sf_less(last.run_ns, stamp->totals.run_ns), ns);
	sleep_ns = min(sf_less(last.sleep_ns, stamp->totals.sleep_ns),
		       ns - work_ns);
	ns -= work_ns + sleep_ns;
	sf_add_time(cpu, token, SF_PART_OF(SF_CAUSE_WORK), work_ns);
	sf_add_time(cpu, token, SF_PART_OF(SF_CAUSE_DELAY), ns);
	if (sleep_ns)
		sf_add_cause(cpu, token, SF_CAUSE_SLEEP,
			     READ_ONCE(stamp->reader->links.waker.role),
			     sleep_ns);
	if (last.charged_ns != stamp->totals.charged_ns)
		add_culprits(cpu, token, &last, ns);
}
