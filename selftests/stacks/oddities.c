// SPDX-License-Identifier: GPL-2.0
/* Scenarios whose code or stack is hard or impossible to unwind. */
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>

#include "chains.h"

#define PAGEMAP_SWAPPED (1ULL << 62)

static const struct timespec nap_time = { .tv_nsec = NAP_NS };

static FRAME void recurse(int depth, action_t *action)
{
	volatile char kibibyte[1024];

	kibibyte[0] = 0;
	if (depth > 1)
		recurse(depth - 1, action);
	else
		action();
	kibibyte[1] = kibibyte[0];
}

void deep(void)
{
	recurse(200, nap);
}

void too_deep(void)
{
	recurse(1000, nap);
}

static FRAME __attribute__((noreturn)) void nap_and_exit(void)
{
	nap();
	_exit(0);
}

/* Its return address is the first byte behind it. */
void no_return(void)
{
	nap_and_exit();
}

/* The table takes the junk for the return address. */
void bad_cfi(void)
{
	two_epilogues(0, nap);
	two_epilogues(0x1234, nap);
}

void no_cfi(void)
{
	without_cfi(nap);
}

void jit(void)
{
	size_t size = jit_end - jit_start;
	char *code = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	typeof(without_cfi) *function = (void *)code;

	memcpy(code, jit_start, size);
	__builtin___clear_cache(code, code + size);
	function(nap);
}

/* As a JIT that keeps no page both writable and executable. */
static FRAME void compile_into_memfd(int sharing)
{
	size_t size = jit_end - jit_start, page = getpagesize(), pages = 100;
	int fd = memfd_create("jit-code", 0);
	char *code;

	if (ftruncate(fd, pages * page))
		err(1, "memfd");
	code = mmap(NULL, pages * page, PROT_READ | PROT_EXEC, sharing, fd, 0);
	for (size_t i = 0; i < pages; i++) {
		typeof(without_cfi) *function = (void *)(code + i * page);

		if (pwrite(fd, jit_start, size, i * page) < 0)
			err(1, "pwrite");
		__builtin___clear_cache(code + i * page,
					code + i * page + size);
		function(nap);
	}
}

void shared_jit(void)
{
	compile_into_memfd(MAP_SHARED);
}

void private_jit(void)
{
	compile_into_memfd(MAP_PRIVATE);
}

/* Returns whether they are still out afterwards. */
static FRAME bool swap_out_callers(void)
{
	int pagemap = open("/proc/self/pagemap", O_RDONLY);
	uintptr_t size = getpagesize();
	uintptr_t page = (uintptr_t)&pagemap / size + 2;
	uint64_t entry;

	if (madvise((void *)(page * size), 4 * size, MADV_PAGEOUT) ||
	    pread(pagemap, &entry, sizeof(entry), page * sizeof(entry)) < 0)
		err(1, "cannot page the stack out");
	close(pagemap);
	return entry & PAGEMAP_SWAPPED;
}

static FRAME void swap_and_nap(void)
{
	/* The walk for a long preemption can bring them back. */
	for (int tries = 0; !swap_out_callers(); tries++)
		if (tries == 20)
			errx(1, "the stack stayed in memory");
	nap();
}

/* Only the walks of samples touch those pages, so the faults are theirs. */
static FRAME void swap_and_spin(void)
{
	struct rusage usage;

	for (int i = 0; i < 20; i++) {
		swap_out_callers();
		count_to(500000 * STRETCH);
	}
	getrusage(RUSAGE_SELF, &usage);
	printf("swap_ins %ld\n", usage.ru_majflt);
}

void swapped_nap(void)
{
	recurse(40, swap_and_nap);
}

void swapped_spin(void)
{
	recurse(40, swap_and_spin);
}

void in_plugin(void)
{
	typeof(without_cfi) *call = plugin_function("plugin_call");

	call(nap);
}

void deleted_plugin(void)
{
	typeof(without_cfi) *call = plugin_function("plugin_call");

	if (unlink("plugin.so"))
		err(1, "unlink");
	call(nap);
}

static FRAME void blink(void)
{
	usleep(300);
}

/* Says where the plugin lay. */
static FRAME void blink_in(const char *path)
{
	void *plugin = dlopen(path, RTLD_NOW);
	typeof(without_cfi) *call;

	if (!plugin)
		errx(1, "%s", dlerror());
	call = dlsym(plugin, "plugin_call");
	call(blink);
	dprintf(STDOUT_FILENO, "page %lu\n", (uintptr_t)call / getpagesize());
	dlclose(plugin);
}

static FRAME void via_first(void)
{
	blink_in("./first.so");
}

static FRAME void via_second(void)
{
	blink_in("./second.so");
}

/* Two plugins take turns at one address, several times in a tick. */
void plugins_in_turn(void)
{
	for (int i = 0; i < 20; i++) {
		via_first();
		via_second();
	}
}

void wild_stack(void)
{
	void *forbidden =
		mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	void *places[] = { NULL, forbidden, (void *)0xffffffff81000000 };

	for (int i = 0; i < ARRAY_SIZE(places); i++) {
		nap_as_leaf(places[i], places[i], places[i], &nap_time);
		nap_bare(places[i], places[i], places[i], &nap_time);
	}
}

void frame_loop(void)
{
	void *record[2] __attribute__((aligned(16)));

	record[0] = record;
	record[1] = (char *)nap_bare + 4;
	nap_bare(record, record, record[1], &nap_time);
}

static void *trampoline;

static FRAME void find_trampoline(int number __attribute__((unused)))
{
	trampoline = __builtin_return_address(0);
}

/* A made-up signal frame, which claims to have interrupted its own return. */
void signal_loop(void)
{
	static struct {
#ifdef __x86_64__
		void *return_address;
#else
		siginfo_t info;
#endif
		ucontext_t context;
	} frame;
	mcontext_t *saved = &frame.context.uc_mcontext;

	signal(SIGUSR1, find_trampoline);
	raise(SIGUSR1);
#ifdef __x86_64__
	frame.return_address = trampoline;
	saved->gregs[REG_RIP] = (greg_t)trampoline;
	saved->gregs[REG_RSP] = (greg_t)&frame.context;
#else
	saved->pc = (uintptr_t)trampoline;
	saved->sp = (uintptr_t)&frame;
#endif
	nap_as_leaf(&frame, NULL, trampoline, &nap_time);
}
