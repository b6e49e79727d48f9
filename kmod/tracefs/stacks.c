// SPDX-License-Identifier: GPL-2.0
/* The stacks file. */
#include <schedflow/stacks.h>

#include "tracefs/views.h"

static const char *const kind_names[] = { SF_STACK_KINDS(SF_AS_NAME) };
static const char *const end_names[] = { SF_STACK_ENDS(SF_AS_NAME) };

static unsigned long part_key(enum sf_record_type type, u32 id)
{
	return (unsigned long)id << 2 | (type - SF_RECORD_FILE);
}

/* Indexes the records that stacks refer to by id. */
static int index_part(struct sf_reading *reading,
		      const struct sf_record *record)
{
	const struct sf_text_record *part = (const void *)record;

	static_assert(offsetof(struct sf_text_record, id) ==
		      offsetof(struct sf_frames_record, id));
	if (record->type < SF_RECORD_FILE || record->type > SF_RECORD_FRAMES)
		return 0;
	return xa_err(xa_store(&reading->parts,
			       part_key(record->type, part->id), (void *)record,
			       GFP_KERNEL));
}

static void *find_part(const struct sf_reading *reading,
		       enum sf_record_type type, u32 id)
{
	return xa_load((struct xarray *)&reading->parts, part_key(type, id));
}

static void put_frame(struct seq_file *m, const struct sf_reading *reading,
		      u64 frame)
{
	const struct sf_text_record *name;

	seq_puts(m, "  ");
	if (sf_frame_file(frame) == SF_FILE_KERNEL) {
		name = find_part(reading, SF_RECORD_SYMBOL,
				 sf_frame_offset(frame));
		sf_put_text(m, name->text, 0);
		seq_puts(m, " [k]\n");
		return;
	}
	name = find_part(reading, SF_RECORD_FILE, sf_frame_file(frame));
	sf_put_text(m, name ? name->text : "[anonymous]", 0);
	seq_printf(m, "+0x%llx\n", sf_frame_offset(frame));
}

static void put_frames(struct seq_file *m, const struct sf_reading *reading,
		       u32 id)
{
	const struct sf_frames_record *part =
		find_part(reading, SF_RECORD_FRAMES, id);
	u32 i;

	for (i = 0; part && i < part->nr_frames; i++)
		put_frame(m, reading, part->frames[i]);
}

static void show_stack(struct seq_file *m, const struct sf_reading *reading,
		       const struct sf_record *record)
{
	const struct sf_stack_record *stack = (const void *)record;

	if (record->type != SF_RECORD_STACK)
		return;
	seq_printf(m, "\n%s ", kind_names[stack->kind]);
	sf_put_text(m, sf_role_in(reading, stack->role)->name, 0);
	if (stack->peer) {
		seq_puts(m, stack->kind == SF_STACK_WAKER ? " to " : " by ");
		sf_put_text(m, sf_role_in(reading, stack->peer)->name, 0);
	}
	if (stack->situation)
		seq_printf(m, " [%s]",
			   sf_situation_names[stack->situation - 1]);
	if (stack->kind == SF_STACK_EVENT)
		seq_printf(m, " %llu", stack->weight_ns);
	else
		sf_put_time(m, stack->weight_ns, 0);
	seq_printf(m, " %llu (%s)\n", stack->count, end_names[stack->end]);
	put_frames(m, reading, stack->kernel);
	put_frames(m, reading, stack->user);
}

const struct sf_view sf_stacks_view = {
	.heading =
		"# kind, role, weight, count and how the stack ends; then its frames, innermost first\n"
		"# there are none unless options/stacks, profile or sample is set\n",
	.index = index_part,
	.show = show_stack,
};
