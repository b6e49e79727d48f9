// SPDX-License-Identifier: GPL-2.0
/*
 * For the selftests only. An emulated x86 has no PMU, so this stands in for its
 * interrupt: it notes the perf events that other modules create, and calls
 * their overflow handlers from a real NMI.
 */
#include <linux/delay.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/perf_event.h>

#include <asm/apic.h>
#include <asm/nmi.h>

static DEFINE_PER_CPU(struct perf_event *, last_event);
static DEFINE_PER_CPU(bool, nmi_is_ours);

static unsigned int handled;
module_param(handled, uint, 0444);

/* Of those, the ones that interrupted user code. */
static unsigned int in_user;
module_param(in_user, uint, 0444);

/* If set, events pass for precise ones that happened there, or in msleep(). */
static unsigned long user_pc;
module_param(user_pc, ulong, 0644);

static int note_event(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	struct perf_event *event = (void *)regs_return_value(regs);

	if (!IS_ERR(event) && event->cpu >= 0)
		per_cpu(last_event, event->cpu) = event;
	return 0;
}

static struct kretprobe creation = {
	.kp.symbol_name = "perf_event_create_kernel_counter",
	.handler = note_event,
};

/* PEBS hands over a copy of the registers, with the event's own address. */
static void overflow_precisely(struct perf_event *event,
			       struct perf_sample_data *data,
			       const struct pt_regs *regs)
{
	struct pt_regs precise = *regs;

	precise.ip = user_mode(&precise) ? user_pc : (unsigned long)msleep + 1;
	event->attr.precise_ip = 2;
	event->overflow_handler(event, data, &precise);
	event->attr.precise_ip = 0;
}

static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	struct perf_event *event = this_cpu_read(last_event);
	struct perf_sample_data data;

	if (!this_cpu_read(nmi_is_ours))
		return NMI_DONE;
	perf_sample_data_init(&data, 0, event->hw.last_period);
	if (user_pc)
		overflow_precisely(event, &data, regs);
	else
		event->overflow_handler(event, &data, regs);
	handled++;
	in_user += user_mode(regs);
	this_cpu_write(nmi_is_ours, false);
	return NMI_HANDLED;
}

/* Takes "CPU COUNT GAP_US". The writer keeps the event alive. */
static int send(const char *text, const struct kernel_param *param)
{
	unsigned int cpu, count, gap_us;

	if (sscanf(text, "%u %u %u", &cpu, &count, &gap_us) != 3 ||
	    cpu >= nr_cpu_ids)
		return -EINVAL;
	if (!cpu_online(cpu) || !per_cpu(last_event, cpu))
		return -ENODEV;

	while (count--) {
		WRITE_ONCE(per_cpu(nmi_is_ours, cpu), true);
		apic->send_IPI_mask(cpumask_of(cpu), NMI_VECTOR);
		do {
			usleep_range(gap_us, 2 * gap_us);
		} while (READ_ONCE(per_cpu(nmi_is_ours, cpu)));
	}
	return 0;
}

static const struct kernel_param_ops send_ops = { .set = send };
module_param_cb(send, &send_ops, NULL, 0200);

static int __init sample_nmi_init(void)
{
	int error = register_kretprobe(&creation);

	if (error)
		return error;
	error = register_nmi_handler(NMI_LOCAL, on_nmi, 0, KBUILD_MODNAME);
	if (error)
		unregister_kretprobe(&creation);
	return error;
}
module_init(sample_nmi_init);

static void __exit sample_nmi_exit(void)
{
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
	unregister_kretprobe(&creation);
}
module_exit(sample_nmi_exit);

MODULE_DESCRIPTION("Calls perf overflow handlers from an NMI, for tests");
MODULE_LICENSE("GPL");
