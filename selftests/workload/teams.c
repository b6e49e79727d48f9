// SPDX-License-Identifier: GPL-2.0
/*
 * Threads that share a fixed amount of work, so that their figure is elapsed
 * time. Work is given in turns of a loop: a clock would count the delays too.
 */
#include "workload.h"

#define MAX_MEMBERS 4
#define UNEVEN_FACTOR 4

enum team_kind {
	TEAM_EVEN,
	TEAM_ONE_SLOW,
	TEAM_ROTATING,
	TEAM_POLLING,
	TEAM_LOCKED,
};

static struct {
	long kind, members, rounds, turns;
	bool is_timed; /* a turn is a microsecond */
	pthread_barrier_t barrier;
	pthread_mutex_t lock;
	atomic_long arrivals;
} team;

static struct {
	long rounds, nap_ns, on_path_ns, off_path_ns;
	long started, slept_ns;
	struct channel to_ask, to_answer, to_thief, to_aside, to_blocker;
} relay;

static __attribute__((noinline)) void do_share(long turns)
{
	while (turns--)
		pass_time();
}

/* Its name does not give away that it spins. */
static __attribute__((noinline)) void meet_the_others(long round)
{
	team.arrivals++;
	while (team.arrivals < (round + 1) * team.members)
		pass_time();
}

static bool is_slow(const struct thread *self, long round)
{
	if (team.kind == TEAM_ROTATING)
		return self->index == round % team.members;
	return team.kind == TEAM_ONE_SLOW && self->index == 1;
}

static void member(struct thread *self)
{
	long round;

	pthread_barrier_wait(&team.barrier);
	for (round = 0; round < team.rounds; round++) {
		long turns =
			team.turns * (is_slow(self, round) ? UNEVEN_FACTOR : 1);

		if (team.kind == TEAM_LOCKED)
			pthread_mutex_lock(&team.lock);
		if (team.is_timed)
			spin(turns * US);
		else
			do_share(turns);
		if (team.kind == TEAM_LOCKED)
			pthread_mutex_unlock(&team.lock);
		else if (team.kind == TEAM_POLLING)
			meet_the_others(round);
		else
			pthread_barrier_wait(&team.barrier);
	}
}

void run_team(void)
{
	static const char *const names[] = { "ant", "bee", "cat", "dog" };
	struct thread threads[MAX_MEMBERS] = {};
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);
	pthread_mutexattr_t in_turn;
	int i;

	team.kind = args[0];
	team.members = args[1];
	team.rounds = args[2];
	team.turns = args[3];
	if (team.members < 1 || team.members > MAX_MEMBERS)
		errx(2, "a team has 1 to %d members", MAX_MEMBERS);

	/* This kind of mutex is handed to its waiter, which makes a convoy. */
	pthread_mutexattr_init(&in_turn);
	pthread_mutexattr_setprotocol(&in_turn, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&team.lock, &in_turn);
	pthread_barrier_init(&team.barrier, NULL, team.members);
	for (i = 0; i < team.members; i++)
		threads[i] = (struct thread){
			.name = names[i],
			.body = member,
			.cpu = args[4] ? i % cpus : ANY_CPU,
		};
	run_threads(threads, team.members);
}

/* For CPUs that truly run at once, and whose speed is up to their host. */
void run_timed_team(void)
{
	team.is_timed = true;
	run_team();
}

static void ask(struct thread *self __attribute__((unused)))
{
	long round, start;

	usleep(1000); /* until the others listen */
	relay.slept_ns = now() - relay.started;
	for (round = 0; round < relay.rounds; round++) {
		channel_send(&relay.to_blocker, relay.off_path_ns);
		channel_send(&relay.to_aside, 0);
		start = now();
		sleep_until(start + relay.nap_ns);
		relay.slept_ns += now() - start;
		channel_send(&relay.to_answer, 0);
		channel_receive(&relay.to_ask);
	}
}

static void answer(struct thread *self __attribute__((unused)))
{
	long round;

	for (round = 0; round < relay.rounds; round++) {
		channel_receive(&relay.to_answer);
		channel_send(&relay.to_thief, relay.on_path_ns);
		channel_send(&relay.to_ask, 0);
	}
}

static void spin_on_request(struct channel *requests)
{
	long round;

	for (round = 0; round < relay.rounds; round++)
		spin(channel_receive(requests));
}

static void thief(struct thread *self __attribute__((unused)))
{
	spin_on_request(&relay.to_thief);
}

static void blocker(struct thread *self __attribute__((unused)))
{
	spin_on_request(&relay.to_blocker);
}

static void aside(struct thread *self __attribute__((unused)))
{
	spin_on_request(&relay.to_aside);
}

/*
 * The run ends when "ask" has had its answers, and "thief" preempts each.
 * While "ask" naps, "aside" waits behind "blocker", which delays no answer.
 */
void run_relay(void)
{
	struct thread threads[] = {
		{ .name = "thief", .body = thief, .priority = 5 },
		{ .name = "blocker", .body = blocker, .priority = 2 },
		{ .name = "aside", .body = aside, .priority = 1 },
		{ .name = "answer", .body = answer, .priority = 3 },
		{ .name = "ask", .body = ask, .priority = 4 },
	};

	relay.rounds = args[0];
	relay.nap_ns = args[1] * US;
	relay.on_path_ns = args[2] * US;
	relay.off_path_ns = args[3] * US;
	channel_open(&relay.to_ask);
	channel_open(&relay.to_answer);
	channel_open(&relay.to_thief);
	channel_open(&relay.to_aside);
	channel_open(&relay.to_blocker);
	relay.started = now();
	run_threads(threads, ARRAY_SIZE(threads));
	printf("{\"slept_ns\": %ld}\n", relay.slept_ns);
}

/* A neighbour that is no part of the workload, until it is killed. */
void run_neighbour(void)
{
	pin(args[0]);
	set_name("neighbour");
	for (;;)
		pass_time();
}
