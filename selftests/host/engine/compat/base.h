/* SPDX-License-Identifier: GPL-2.0 */
/* Takes the place of kmod/compat/base.h, with libc and compiler builtins. */
#ifndef _SCHEDFLOW_COMPAT_BASE_H
#define _SCHEDFLOW_COMPAT_BASE_H

#include <assert.h>
#include <ctype.h>
#include <elf.h>
#include <errno.h>
#include <limits.h>
#include <linux/types.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define s8 __s8
#define s32 __s32
#define s64 __s64
#define u8 __u8
#define u16 __u16
#define u32 __u32
#define u64 __u64
#define U32_MAX UINT_MAX
#define U64_MAX ULLONG_MAX

#define SZ_1K (1 << 10)
#define SZ_4K (4 << 10)
#define SZ_8K (8 << 10)
#define SZ_16K (16 << 10)
#define SZ_128K (128 << 10)
#define SZ_1M (1 << 20)
#define SZ_2M (2 << 20)
#define SZ_8M (8 << 20)
#define SZ_16M (16 << 20)
#define SZ_64M (64 << 20)
#define SZ_1G (1 << 30)

#define CACHE_LINE 64
#define ____cacheline_aligned __attribute__((aligned(CACHE_LINE)))
#define __packed __attribute__((packed))
#define __aligned(n) __attribute__((aligned(n)))
#define noinline __attribute__((__noinline__))
#define __printf(text, args) __attribute__((format(printf, text, args)))
#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#define BIT(n) (1UL << (n))
#define GENMASK(high, low) (2 * BIT(high) - BIT(low))
#define DIV_ROUND_UP(n, by) (((n) + (by)-1) / (by))
#define BITS_TO_LONGS(n) DIV_ROUND_UP(n, LONG_BIT)
#define round_up(n, to) (DIV_ROUND_UP(n, to) * (to))
#define round_down(n, to) ((n) / (to) * (to))
#define mult_frac(x, n, d) ((x) / (d) * (n) + (x) % (d) * (n) / (d))
#define ilog2(n) (63 - __builtin_clzll(n))
#define rounddown_pow_of_two(n) BIT(ilog2(n))
#define roundup_pow_of_two(n) rounddown_pow_of_two(2 * (u64)(n)-1)
#define check_add_overflow __builtin_add_overflow
#define check_mul_overflow __builtin_mul_overflow
#define PAGE_SIZE 4096UL
#define GOLDEN_RATIO_64 0x61c8864680b583ebULL

/* The engine compares only unsigned numbers. */
static inline u64 min(u64 a, u64 b)
{
	return a < b ? a : b;
}

static inline u64 max(u64 a, u64 b)
{
	return a > b ? a : b;
}

#define min_t(type, a, b) ((type)min(a, b))
#define max_t(type, a, b) ((type)max(a, b))
#define clamp(n, low, high) min(max(n, low), high)
#define clamp_t(type, n, low, high) ((type)clamp(n, low, high))
#define mul_u64_u64_div_u64(a, b, c) ((u64)((__uint128_t)(a) * (b) / (c)))
#define get_random_u64() 0x9fb21c651e98df25ULL
#define __ffs __builtin_ctzll
#define cpu_relax() ((void)0)
#define container_of(p, type, member) \
	((type *)((void *)(p)-offsetof(type, member)))

/* Consume, since the kernel orders a load that depends on READ_ONCE(). */
#define READ_ONCE(x) __atomic_load_n(&(x), __ATOMIC_CONSUME)
#define WRITE_ONCE(x, value) __atomic_store_n(&(x), value, __ATOMIC_RELAXED)
/* The shared code uses it only as a statement. */
#define data_race(expression) ((void)(expression))
#define smp_rmb() __atomic_thread_fence(__ATOMIC_ACQUIRE) /* as named */
#define smp_wmb() __atomic_thread_fence(__ATOMIC_RELEASE) /* as named */
#define smp_load_acquire(p) __atomic_load_n(p, __ATOMIC_ACQUIRE) /* as named */
#define smp_store_release(p, v) /* as named */ \
	__atomic_store_n(p, v, __ATOMIC_RELEASE)

/* Two cores seldom meet in a window this narrow, unless it is held open. */
extern bool invite_races;
#define cmpxchg(p, old, new)                              \
	({                                                \
		if (invite_races)                         \
			sched_yield();                    \
		__sync_val_compare_and_swap(p, old, new); \
	})

/* The time of the event that is being played. */
extern __thread u64 event_time;
#define sf_clock() event_time

#define atomic_t int
#define atomic_read(p) READ_ONCE(*(p))
#define atomic_inc_return(p) __sync_add_and_fetch(p, 1)
#define atomic_add_return(n, p) __sync_add_and_fetch(p, n)
#define atomic_set(p, n) WRITE_ONCE(*(p), n)
#define atomic_inc(p) ((void)atomic_inc_return(p))
#define atomic_dec(p) ((void)__sync_sub_and_fetch(p, 1))

#define atomic64_t u64
#define atomic64_read atomic_read
#define atomic64_inc atomic_inc
#define atomic64_add(n, p) ((void)__sync_add_and_fetch(p, n))
#define atomic64_xchg(p, n) __atomic_exchange_n(p, n, __ATOMIC_SEQ_CST)

/* Only for the checks that lockdep would make. */
__attribute__((weak)) __thread bool irqs_are_off;

#define local_irq_disable() ((void)(irqs_are_off = true))
#define local_irq_enable() ((void)(irqs_are_off = false))
#define local_irq_save(flags) ((flags) = irqs_are_off, local_irq_disable())
#define local_irq_restore(flags) ((void)(irqs_are_off = (flags)))
#define lockdep_assert_irqs_disabled() assert(irqs_are_off)
#define cond_resched() assert(!irqs_are_off)
#define sf_give_way() cond_resched()

#define raw_spinlock_t pthread_spinlock_t
#define raw_spin_lock_init(lock) pthread_spin_init(lock, 0)
#define raw_spin_unlock pthread_spin_unlock
#define raw_spin_trylock(lock) (!pthread_spin_trylock(lock))

/* Unlike a CPU, a thread can be preempted while it holds the lock. */
static inline void raw_spin_lock(raw_spinlock_t *lock)
{
	/* A probe can take any of our locks from an interrupt. */
	lockdep_assert_irqs_disabled();
	while (pthread_spin_trylock(lock))
		sched_yield();
}

#define raw_spin_lock_irqsave(lock, flags) \
	(local_irq_save(flags), raw_spin_lock(lock))
#define raw_spin_unlock_irqrestore(lock, flags) \
	(raw_spin_unlock(lock), local_irq_restore(flags))
#define raw_spin_lock_irq(lock) (local_irq_disable(), raw_spin_lock(lock))
#define raw_spin_unlock_irq(lock) (raw_spin_unlock(lock), local_irq_enable())
#define __acquire(lock) ((void)(lock))
#define __release(lock) ((void)(lock))

#define DECLARE_TRACEPOINT(name) extern bool name##_enabled
#define tracepoint_enabled(name) name##_enabled

static inline size_t find_bit(const unsigned long *map, size_t end, size_t i,
			      bool value)
{
	while (i < end &&
	       !!(READ_ONCE(map[i / LONG_BIT]) & BIT(i % LONG_BIT)) != value)
		i++;
	return min(i, end);
}

#define find_next_bit(map, end, i) find_bit(map, end, i, true)
#define for_each_set_bit(i, map, end) \
	for ((i) = 0; ((i) = find_next_bit(map, end, i)) < (end); (i)++)
#define find_next_zero_bit(map, end, i) find_bit(map, end, i, false)

static inline bool test_and_set_bit_lock(size_t i, unsigned long *map)
{
	unsigned long bit = BIT(i % LONG_BIT);

	return __sync_fetch_and_or(&map[i / LONG_BIT], bit) & bit;
}

static inline void clear_bit_unlock(size_t i, unsigned long *map)
{
	__sync_fetch_and_and(&map[i / LONG_BIT], ~BIT(i % LONG_BIT));
}

/* memory.c */
void *counted_alloc(size_t size);
void counted_free(void *block);

#define NUMA_NO_NODE (-1)
#define vzalloc counted_alloc
#define vzalloc_node(size, ...) counted_alloc(size)
#define kmalloc(size, ...) counted_alloc(size)
#define kzalloc(size, ...) counted_alloc(size)
#define kvmalloc(size, ...) counted_alloc(size)
#define kvzalloc(size, ...) counted_alloc(size)
#define kzalloc_node(size, ...) counted_alloc(size)
#define kcalloc(count, size, ...) counted_alloc((count) * (size))
#define kvcalloc kcalloc
#define vfree counted_free
#define kfree counted_free
#define kvfree counted_free

#define cmp_func_t comparison_fn_t
#define sort_r(base, count, size, compare, swap, data) \
	((void)(swap),                                 \
	 qsort_r(base, count, size, (__compar_d_fn_t)compare, data))

static inline void strscpy(char *to, const char *from, size_t size)
{
	size_t len = strnlen(from, size - 1);

	memcpy(to, from, len);
	to[len] = '\0';
}

static inline void strscpy_pad(char *to, const char *from, size_t size)
{
	memset(to, 0, size);
	strscpy(to, from, size);
}

static inline bool strstarts(const char *text, const char *prefix)
{
	return strstr(text, prefix) == text;
}

static inline char *skip_spaces(const char *text)
{
	return (char *)text + strspn(text, " \t\n\v\f\r");
}

static inline char *strim(char *text)
{
	size_t len = strlen(text);

	while (len && isspace(text[len - 1]))
		text[--len] = '\0';
	return skip_spaces(text);
}

static inline const void *memchr_inv(const void *start, u8 byte, size_t size)
{
	const u8 *at;

	for (at = start; size--; at++)
		if (*at != byte)
			return at;
	return NULL;
}

#endif /* _SCHEDFLOW_COMPAT_BASE_H */
