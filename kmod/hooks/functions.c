// SPDX-License-Identifier: GPL-2.0
/*
 * No tracepoint tells of a message, so the functions that move them are hooked with
 * ftrace. Each is called from another file or through a pointer, so none can be
 * inlined away.
 *
 * As throttle.c explains, unregistering can wait for ever. But some of these
 * functions are hot, so between sessions the filter is cut down to a cold one of our own.
 */
#include "compat/ftrace.h"
#include "compat/unexported.h"
#include "hooks/pipes.h"

#ifdef SF_HAS_FUNCTION_HOOKS

/* The most frequent come first. */
enum hook {
	MUTEX_UNLOCK,
	SKB_COPY,
	SKB_FILL,
	PIPE_WRITE,
	TCP_MSS,
	IP_SEND,
	IP6_SEND,
	UDP_ENQUEUE,
	UDP_CONSUME,
	EVENTFD_WRITE,
	EVENTFD_READ,
	PRCTL,
	SOCKET_FULL,
	UNIX_DESTRUCT,
	EVENTFD_RELEASE,
	NR_HOOKS
};

static const struct {
	const char *name, *later_name;
	u32 links; /* that cannot do without it */
	u32 helps; /* those that can */
} hooks[NR_HOOKS] = {
	[MUTEX_UNLOCK] = { "mutex_unlock", .links = BIT(SF_PIPE) },
	[PIPE_WRITE] = { "pipe_write", "anon_pipe_write", BIT(SF_PIPE) },
	[SKB_COPY] = { "skb_copy_datagram_iter",
		       .links = BIT(SF_UNIX) | BIT(SF_TCP) },
	[SKB_FILL] = { "skb_copy_datagram_from_iter", .links = BIT(SF_UNIX) },
	[UNIX_DESTRUCT] = { "unix_sock_destructor", .links = BIT(SF_UNIX) },
	[TCP_MSS] = { "tcp_current_mss", .links = BIT(SF_TCP) },
	[SOCKET_FULL] = { "sk_stream_wait_memory", .links = BIT(SF_TCP) },
	[IP_SEND] = { "ip_send_skb", .links = BIT(SF_UDP) },
	[IP6_SEND] = { "ip6_send_skb", .helps = BIT(SF_UDP) },
	[UDP_ENQUEUE] = { "__udp_enqueue_schedule_skb", .links = BIT(SF_UDP) },
	[UDP_CONSUME] = { "skb_consume_udp", .links = BIT(SF_UDP) },
	[EVENTFD_WRITE] = { "eventfd_write", .links = BIT(SF_EVENTFD) },
	[EVENTFD_READ] = { "eventfd_read", .links = BIT(SF_EVENTFD) },
	[EVENTFD_RELEASE] = { "eventfd_release", .links = BIT(SF_EVENTFD) },
	[PRCTL] = { "cap_task_prctl", .links = BIT(SF_MARKER) },
};

/* ftrace's call is at most so far into a function. No function is shorter. */
#define MOST_PROLOGUE 16

/* Set when the module loads. An address is 0 unless its hook is of use. */
static unsigned long addresses[NR_HOOKS] __ro_after_init;
static u32 hookable __ro_after_init; /* a bit for each kind of link */
static struct sf_function tcp_senders[2] __ro_after_init;

/* The hooks read it with interrupts off. */
static struct sf_tracer __rcu *listener;

/* Written under the session's mutex. */
static bool attached;
static bool refused; /* at the last try */

static __always_inline bool is_at(unsigned long ip, enum hook hook)
{
	return ip - addresses[hook] < MOST_PROLOGUE;
}

#define ARG(n) ((void *)sf_argument(fregs, n))

static noinline void dispatch_rare(struct sf_tracer *tracer, unsigned long ip,
				   struct ftrace_regs *fregs)
{
	if (is_at(ip, IP_SEND))
		sf_on_ip_send(tracer, ARG(1));
	else if (is_at(ip, IP6_SEND))
		sf_on_ip_send(tracer, ARG(0));
	else if (is_at(ip, UDP_ENQUEUE))
		sf_on_udp_enqueue(tracer, ARG(0), ARG(1));
	else if (is_at(ip, UDP_CONSUME))
		sf_on_udp_consume(tracer, ARG(0), ARG(1), (long)ARG(2));
	else if (is_at(ip, EVENTFD_WRITE))
		sf_on_eventfd_write(tracer, ARG(0));
	else if (is_at(ip, EVENTFD_READ))
		sf_on_eventfd_read(tracer, ARG(0));
	else if (is_at(ip, PRCTL))
		sf_on_prctl(tracer, (long)ARG(0), (long)ARG(1), (long)ARG(2));
	else if (is_at(ip, SOCKET_FULL))
		sf_on_socket_full(tracer, ARG(0));
	else if (is_at(ip, UNIX_DESTRUCT))
		sf_on_unix_destruct(tracer, ARG(0));
	else if (is_at(ip, EVENTFD_RELEASE))
		sf_on_eventfd_release(tracer, ARG(1));
}

/* Acknowledgements ask for the segment size too. */
static __always_inline bool is_tcp_sender(unsigned long ip)
{
	return ip - tcp_senders[0].start < tcp_senders[0].size ||
	       ip - tcp_senders[1].start < tcp_senders[1].size;
}

static void on_call(unsigned long ip, unsigned long parent_ip,
		    struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	struct sf_tracer *tracer;
	unsigned long flags;

	local_irq_save(flags);
	tracer = rcu_dereference_sched(listener);
	if (!tracer || !sf_is_live(tracer))
		goto out;
	if (is_at(ip, MUTEX_UNLOCK))
		sf_on_mutex_unlock(tracer, ARG(0));
	else if (is_at(ip, PIPE_WRITE))
		sf_on_pipe_write(tracer, ARG(0), ARG(1));
	else if (is_at(ip, SKB_COPY))
		sf_on_skb_copy(tracer, ARG(0), (long)ARG(1), ARG(2),
			       (long)ARG(3));
	else if (is_at(ip, SKB_FILL))
		sf_on_skb_fill(tracer, ARG(0), ARG(2), (long)ARG(3));
	else if (!is_at(ip, TCP_MSS))
		dispatch_rare(tracer, ip, fregs);
	else if (is_tcp_sender(parent_ip))
		sf_on_tcp_send(tracer, ARG(0));
out:
	local_irq_restore(flags);
}

/* Permanent, so that no pipe can go unseen while its channel stays. */
static struct ftrace_ops ops = {
	.func = on_call,
	.flags = SF_FTRACE_ARGUMENTS | FTRACE_OPS_FL_PERMANENT,
};

void __init sf_function_hooks_init(void)
{
	int hook;

	hookable = GENMASK(SF_NR_CHANNEL_KINDS - 1, 0);
	for (hook = 0; hook < NR_HOOKS; hook++) {
		if (hooks[hook].later_name)
			addresses[hook] =
				sf_function_address(hooks[hook].later_name);
		addresses[hook] = addresses[hook] ?:
					  sf_function_address(hooks[hook].name);
		if (addresses[hook] &&
		    !ftrace_set_filter_ip(&ops, addresses[hook], 0, 1))
			continue;
		addresses[hook] = 0;
		hookable &= ~hooks[hook].links;
	}
	tcp_senders[0] = sf_function_code("tcp_send_mss");
	tcp_senders[1] = sf_function_code("tcp_sendmsg_locked");
	if (!tcp_senders[1].size)
		hookable &= ~BIT(SF_TCP);
	for (hook = 0; hook < NR_HOOKS; hook++)
		if (!((hooks[hook].links | hooks[hook].helps) & hookable))
			addresses[hook] = 0;
}

void sf_function_hooks_exit(void)
{
	if (attached)
		unregister_ftrace_function(&ops);
	ftrace_free_filter(&ops);
}

/* With a filter that is empty, ftrace would hook every function. */
static int set_filter(bool is_on)
{
	unsigned long ips[1 + NR_HOOKS] = { (unsigned long)sf_options_init };
	int hook, count = 1;

	for (hook = 0; is_on && hook < NR_HOOKS; hook++)
		if (addresses[hook])
			ips[count++] = addresses[hook];
	return ftrace_set_filter_ips(&ops, ips, count, 0, 1);
}

void sf_function_hooks_start(struct sf_tracer *tracer)
{
	struct sf_engine *engine = &tracer->engine;
	int err = set_filter(true);

	if (!err && !attached)
		err = register_ftrace_function(&ops);
	attached |= !err;
	WRITE_ONCE(refused, err);
	engine->links = err ? 0 : hookable;
	if (!err)
		rcu_assign_pointer(listener, tracer);
}

void sf_function_hooks_stop(void)
{
	if (!rcu_access_pointer(listener))
		return;
	RCU_INIT_POINTER(listener, NULL);
	/* If this fails, the hooks stay, and do nothing. */
	set_filter(false);
	synchronize_rcu();
}

const char *sf_why_no_link(enum sf_channel_kind kind)
{
	if (READ_ONCE(refused))
		return "ftrace refused the hooks at the last start; is kernel.ftrace_enabled 0?";
	return hookable & BIT(kind) ?
		       NULL :
		       "this kernel lacks one of its functions, or cannot trace it";
}

#else

void __init sf_function_hooks_init(void)
{
}

void sf_function_hooks_exit(void)
{
}

void sf_function_hooks_start(struct sf_tracer *tracer)
{
}

void sf_function_hooks_stop(void)
{
}

const char *sf_why_no_link(enum sf_channel_kind kind)
{
	return "needs CONFIG_FUNCTION_TRACER and CONFIG_DYNAMIC_FTRACE";
}

#endif
