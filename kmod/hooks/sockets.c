// SPDX-License-Identifier: GPL-2.0
/* The hooks of Unix sockets, TCP and UDP. */
#include <linux/interrupt.h>
#include <net/af_unix.h>
#include <net/tcp.h>
#include <net/udp.h>
#include <trace/events/skb.h>
#include <trace/events/tcp.h>

#include "compat/net.h"
#include "hooks/work.h"

static __always_inline bool follows(const struct sf_tracer *tracer,
				    enum sf_channel_kind kind)
{
	return tracer->engine.links & BIT(kind);
}

static __always_inline u64 packet_key(const struct sk_buff *skb)
{
	return sf_key_of_address(skb, SF_KEY_OF_PACKET);
}

/* Only an accepted socket, or one that was bound, has an address. */
static __always_inline enum sf_side unix_side(const struct sock *own,
					      const struct sock *peer)
{
	bool is_named = READ_ONCE(((struct unix_sock *)own)->addr);

	if (is_named == !!READ_ONCE(((struct unix_sock *)peer)->addr))
		return SF_PEER;
	return is_named ? SF_SERVER : SF_CLIENT;
}

/* A datagram socket's can change, and serves many. It holds a reference to any other's. */
static __always_inline struct sock *unix_partner(const struct sock *sk)
{
	return sk->sk_type == SOCK_DGRAM ?
		       NULL :
		       READ_ONCE(((struct unix_sock *)sk)->peer);
}

void sf_on_skb_fill(struct sf_tracer *tracer, struct sk_buff *skb,
		    struct iov_iter *from, int len)
{
	struct sock *sk = skb->sk, *peer;
	struct sf_transfer send;

	if (!sk || sk->sk_family != AF_UNIX || !in_task())
		return;
	sf_transfer_init(&send, tracer, SF_UNIX);
	send.route = sf_key_of_address(sk, SF_KEY_OF_SOCKET);
	send.is_queued = refcount_read(&sk->sk_wmem_alloc) > skb->truesize + 1;
	peer = unix_partner(sk);
	if (peer) {
		send.port = send.route;
		send.side = unix_side(sk, peer);
	}
	sf_packet_send(&send, packet_key(skb), iov_iter_count(from),
		       iov_iter_count(from) > len);
}

/* The packet is still its sender's. If that has a peer, the reader has it open. */
static void unix_receive(struct sf_transfer *receive, struct sk_buff *skb,
			 bool is_whole)
{
	struct sock *own = unix_partner(skb->sk);

	receive->route = sf_key_of_address(skb->sk, SF_KEY_OF_SOCKET);
	if (own) {
		receive->port = sf_key_of_address(own, SF_KEY_OF_SOCKET);
		receive->side = unix_side(own, skb->sk);
	}
	sf_packet_receive(receive, packet_key(skb), is_whole);
}

void sf_on_unix_destruct(struct sf_tracer *tracer, struct sock *sk)
{
	sf_channel_closed(sf_this_cpu(tracer),
			  sf_key_of_address(sk, SF_KEY_OF_SOCKET));
}

static __always_inline bool is_tcp(const struct sock *sk)
{
	return sk->sk_protocol == IPPROTO_TCP && sk->sk_type == SOCK_STREAM &&
	       (sk->sk_family == AF_INET || sk->sk_family == AF_INET6);
}

static __always_inline bool is_local(const struct sock *sk)
{
	return sk->sk_route_caps & NETIF_F_LOOPBACK;
}

/* Both ends of a connection come to the same two keys, the other way round. */
static __always_inline void tcp_keys(const struct sock *sk, u64 *in, u64 *out)
{
	u64 own = (__force u32)sk->sk_rcv_saddr,
	    peer = (__force u32)sk->sk_daddr;
	bool is_loopback = ipv4_is_loopback(sk->sk_daddr);

#if IS_ENABLED(CONFIG_IPV6)
	if (sk->sk_family == AF_INET6 &&
	    !ipv6_addr_v4mapped(&sk->sk_v6_daddr)) {
		own = ipv6_addr_hash(&sk->sk_v6_rcv_saddr);
		peer = ipv6_addr_hash(&sk->sk_v6_daddr);
		is_loopback = ipv6_addr_loopback(&sk->sk_v6_daddr);
	}
#endif
	own = own << 16 | ntohs(inet_sk(sk)->inet_sport);
	peer = peer << 16 | ntohs(sk->sk_dport);
	if (is_loopback) {
		own ^= (unsigned long)sock_net(sk) << 16;
		peer ^= (unsigned long)sock_net(sk) << 16;
	}
	*in = sf_channel_key((peer * GOLDEN_RATIO_64 + own) << 3,
			     SF_KEY_OF_STREAM);
	*out = sf_channel_key((own * GOLDEN_RATIO_64 + peer) << 3,
			      SF_KEY_OF_STREAM);
}

/* An accepted socket has inherited its listener's backlog. */
static __always_inline void tcp_transfer(struct sf_transfer *transfer,
					 const struct sock *sk)
{
	tcp_keys(sk, &transfer->port, &transfer->route);
	transfer->side = READ_ONCE(sk->sk_max_ack_backlog) ? SF_SERVER :
							     SF_CLIENT;
}

void sf_on_tcp_send(struct sf_tracer *tracer, struct sock *sk)
{
	struct sf_transfer send;

	/* The kernel asks for the segment size before it finds that it cannot send. */
	if (!in_task() || READ_ONCE(sk->sk_err) ||
	    READ_ONCE(sk->sk_shutdown) & SEND_SHUTDOWN)
		return;
	sf_transfer_init(&send, tracer, SF_TCP);
	tcp_transfer(&send, sk);
	sf_stream_send(&send, tcp_sk(sk)->write_seq, is_local(sk));
}

void sf_on_socket_full(struct sf_tracer *tracer, struct sock *sk)
{
	struct sf_transfer send;

	if (!is_tcp(sk) || !in_task())
		return;
	sf_transfer_init(&send, tracer, SF_TCP);
	tcp_transfer(&send, sk);
	sf_stream_is_full(&send, tcp_sk(sk)->write_seq);
}

/* It also runs for a peek, which is then the receive. */
void sf_on_skb_copy(struct sf_tracer *tracer, struct sk_buff *skb, int offset,
		    struct iov_iter *to, int len)
{
	struct sf_transfer receive;
	struct sock *sk = skb->sk;
	bool is_unix;
	u32 from;

	/* Only then does it hold a reference to the socket. */
	if (!skb->destructor || !sk || !in_task())
		return;
	is_unix = sk->sk_family == AF_UNIX;
	/* A tap reads packets that are still their sender's. */
	if (is_unix ? !follows(tracer, SF_UNIX) :
		      skb->destructor != sf_sock_rfree || !is_tcp(sk) ||
			      !follows(tracer, SF_TCP))
		return;
	sf_transfer_init(&receive, tracer, is_unix ? SF_UNIX : SF_TCP);
	receive.is_later = to->iov_offset;
	if (is_unix) {
		unix_receive(&receive, skb,
			     offset + len == skb->len ||
				     sk->sk_type != SOCK_STREAM);
		return;
	}
	tcp_transfer(&receive, sk);
	receive.route = receive.port;
	from = TCP_SKB_CB(skb)->seq + offset;
	sf_stream_receive(&receive, from, from + len, tcp_sk(sk)->rcv_nxt);
}

static u64 udp_route(const struct net *net, u16 port)
{
	return sf_channel_key(sf_mix((unsigned long)net, port),
			      SF_KEY_OF_ROUTE);
}

void sf_on_ip_send(struct sf_tracer *tracer, struct sk_buff *skb)
{
	struct sf_transfer send;
	struct sock *sk = skb->sk;

	if (!in_task() || !sk || sk->sk_type != SOCK_DGRAM ||
	    sk->sk_protocol != IPPROTO_UDP || !skb_dst(skb) ||
	    !(READ_ONCE(skb_dst(skb)->dev)->flags & IFF_LOOPBACK))
		return;
	sf_transfer_init(&send, tracer, SF_UDP);
	send.route = udp_route(sock_net(sk), ntohs(udp_hdr(skb)->dest));
	sf_packet_send(&send, packet_key(skb),
		       skb->len - skb_transport_offset(skb) -
			       sizeof(struct udphdr),
		       false);
}

static u32 network_role(const struct sf_tracer *tracer)
{
	return tracer->engine.softirq_roles[NET_RX_SOFTIRQ];
}

void sf_on_udp_enqueue(struct sf_tracer *tracer, struct sock *sk,
		       struct sk_buff *skb)
{
	if (skb->skb_iif != LOOPBACK_IFINDEX)
		sf_packet_arrival(sf_this_cpu(tracer),
				  udp_route(sock_net(sk), sk->sk_num),
				  network_role(tracer), packet_key(skb),
				  skb->len);
}

/* The length of a peek is negative. */
void sf_on_udp_consume(struct sf_tracer *tracer, struct sock *sk,
		       struct sk_buff *skb, int len)
{
	struct sf_transfer receive;

	if (len < 0 || !in_task())
		return;
	sf_transfer_init(&receive, tracer, SF_UDP);
	receive.route = udp_route(sock_net(sk), sk->sk_num);
	sf_packet_receive(&receive, packet_key(skb), true);
	sf_channel_closed(receive.cpu, packet_key(skb));
}

static void on_tcp_probe(void *data, struct sock *sk, SF_TCP_PROBE_SKB *skb)
{
	const struct tcp_skb_cb *segment = TCP_SKB_CB(skb);
	unsigned long flags;
	u64 in, out;

	if (likely(skb->skb_iif == LOOPBACK_IFINDEX) ||
	    segment->seq == segment->end_seq ||
	    segment->seq != tcp_sk(sk)->rcv_nxt)
		return;
	tcp_keys(sk, &in, &out);
	local_irq_save(flags);
	if (sf_is_live(data))
		sf_stream_arrival(sf_this_cpu(data), in, network_role(data),
				  segment->seq, segment->end_seq - segment->seq,
				  segment->tcp_flags & TCPHDR_PSH);
	local_irq_restore(flags);
}

static void close_channel(struct sf_tracer *tracer, u64 key)
{
	unsigned long flags;

	local_irq_save(flags);
	if (sf_is_live(tracer))
		sf_channel_closed(sf_this_cpu(tracer), key);
	local_irq_restore(flags);
}

static void on_tcp_destroy_sock(void *data, struct sock *sk)
{
	u64 in, out;

	tcp_keys(sk, &in, &out);
	close_channel(data, in);
}

/* It fires for a packet that is dropped. */
static void on_kfree_skb(void *data, SF_KFREE_SKB_PARAMETERS(skb))
{
	if (!in_nmi())
		close_channel(data, packet_key(skb));
}

struct sf_probe sf_socket_probes[] = {
	SF_PROBE(tcp_probe),
	SF_PROBE(tcp_destroy_sock),
	SF_PROBE(kfree_skb),
	{},
};
