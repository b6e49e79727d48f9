/* SPDX-License-Identifier: GPL-2.0 */
/* What differs in the tracepoints of the network. */
#ifndef _SCHEDFLOW_COMPAT_NET_H
#define _SCHEDFLOW_COMPAT_NET_H

#include <net/sock.h>

#include "sf_trials.h"

#ifdef SF_HAS_CONST_TCP_PROBE
#define SF_TCP_PROBE_SKB const struct sk_buff
#else
#define SF_TCP_PROBE_SKB struct sk_buff
#endif

#define SF_DROP_PARAMETERS(skb) \
	struct sk_buff *skb, void *location, enum skb_drop_reason reason

#if defined(SF_HAS_CONST_DROP_SOCKET)
#define SF_KFREE_SKB_PARAMETERS(skb) \
	SF_DROP_PARAMETERS(skb), const struct sock *sk
#elif defined(SF_HAS_DROP_SOCKET)
#define SF_KFREE_SKB_PARAMETERS(skb) SF_DROP_PARAMETERS(skb), struct sock *sk
#else
#define SF_KFREE_SKB_PARAMETERS(skb) SF_DROP_PARAMETERS(skb)
#endif

#ifdef CONFIG_NET
#define sf_sock_rfree sock_rfree
#else
#define sf_sock_rfree NULL
#endif

#endif /* _SCHEDFLOW_COMPAT_NET_H */
