// SPDX-License-Identifier: GPL-2.0
/*
 * trace TABLES PROGRAM
 *
 * Single-steps PROGRAM from its first SIGSTOP to its second. At each
 * instruction it prints "END|the walker's frames|libdw's frames", a frame being
 * FILE:OFFSET:IS_RETURN:SYMBOL. TABLES/FILE, if it exists, counts as registered.
 */
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "host.h"

static pid_t child;
static int child_memory;
static Dwfl *dwfl;
static u32 nr_mappings;
static struct mapping {
	struct sf_code code;
	char name[NAME_MAX];
} mappings[MAX_MAPPINGS];

static const struct mapping *find_mapping(u64 pc)
{
	u32 i;

	for (i = 0; i < nr_mappings; i++)
		if (pc >= mappings[i].code.start && pc < mappings[i].code.end)
			return &mappings[i];
	return NULL;
}

bool sf_walk_find_code(struct sf_walk *walk, u64 pc, struct sf_code *code)
{
	const struct mapping *mapping = find_mapping(pc);

	if (mapping)
		*code = mapping->code;
	return mapping;
}

bool sf_walk_enter_stack(struct sf_walk *walk, u64 sp)
{
	return true;
}

bool sf_walk_read_stack(struct sf_walk *walk, u64 address, u64 *word)
{
	return sf_walk_read_code(walk, NULL, address, word, sizeof(*word));
}

bool sf_walk_read_code(struct sf_walk *walk, const struct sf_code *code,
		       u64 address, void *buf, size_t size)
{
	return pread(child_memory, buf, size, address) == size;
}

#ifdef __aarch64__
#define ABI SF_ABI_ARM64

static void take_registers(struct sf_walk *walk, struct user_regs_struct *r)
{
	memcpy(walk->regs, r->regs, sizeof(r->regs));
	walk->regs[SF_ARM64_SP] = r->sp;
	walk->pc = r->pc;
}
#else
#define ABI SF_ABI_X86_64

static void take_registers(struct sf_walk *walk, struct user_regs_struct *r)
{
	u64 regs[] = { r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi,
		       r->rbp, r->rsp, r->r8,  r->r9,  r->r10, r->r11,
		       r->r12, r->r13, r->r14, r->r15 };

	memcpy(walk->regs, regs, sizeof(regs));
	walk->pc = r->rip;
}
#endif

static struct sf_sframe *load(typeof(load_table) *loader, const char *path)
{
	struct sf_sframe *table = NULL;
	struct bytes file;
	int error;

	if (access(path, R_OK))
		return NULL;
	file = read_file(path);
	error = loader(file, ABI, &table);
	if (error && error != -ENODATA)
		errx(1, "%s: %s", path, strerror(-error));
	free((void *)file.data);
	return table;
}

static void read_mappings(const char *tables)
{
	char line[2 * PATH_MAX], path[PATH_MAX], access[5];
	FILE *maps;

	snprintf(path, sizeof(path), "/proc/%d/maps", child);
	maps = fopen(path, "r");
	while (fgets(line, sizeof(line), maps)) {
		struct mapping *mapping = &mappings[nr_mappings];
		struct sf_code *code = &mapping->code;

		if (sscanf(line, "%llx-%llx %4s %llx %*s %*s %4095s",
			   &code->start, &code->end, access, &code->offset,
			   path) != 5 ||
		    access[2] != 'x')
			continue;
		strscpy(mapping->name, basename(path), sizeof(mapping->name));
		snprintf(line, sizeof(line), "%s/%s", tables, mapping->name);
		code->file = ++nr_mappings;
		code->why_uncovered = SF_END_NO_TABLE;
		code->tables[0] = load(load_table, line);
		code->tables[1] = load(load_elf, path);
	}
	fclose(maps);
}

static void attach_libdw(void)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = dwfl_linux_proc_find_elf,
		.find_debuginfo = dwfl_build_id_find_debuginfo,
	};

	/* It would ask these servers for debug files. */
	unsetenv("DEBUGINFOD_URLS");
	dwfl = dwfl_begin(&callbacks);
	if (dwfl_linux_proc_report(dwfl, child) ||
	    dwfl_report_end(dwfl, NULL, NULL) ||
	    dwfl_linux_proc_attach(dwfl, child, true))
		errx(1, "libdw: %s", dwfl_errmsg(-1));
}

static int print_libdw_frame(Dwfl_Frame *frame, void *unused)
{
	const struct mapping *mapping;
	const char *symbol = NULL;
	Dwarf_Addr pc;
	bool exact;

	if (!dwfl_frame_pc(frame, &pc, &exact))
		return DWARF_CB_ABORT;
	mapping = find_mapping(pc);
	if (!mapping)
		return DWARF_CB_ABORT;
	/* Only the program's names matter, and the search is linear. */
	if (mapping == mappings)
		symbol = dwfl_module_addrname(dwfl_addrmodule(dwfl, pc),
					      pc - !exact);
	printf("%s:%llu:%d:%s ", mapping->name,
	       pc - mapping->code.start + mapping->code.offset, !exact,
	       symbol ?: "");
	return DWARF_CB_OK;
}

static void print_both_stacks(void)
{
	static struct sf_walk walk = { .abi = ABI };
	struct user_regs_struct regs;
	struct iovec vector = { &regs, sizeof(regs) };
	u32 i;

	if (ptrace(PTRACE_GETREGSET, child, NT_PRSTATUS, &vector))
		err(1, "cannot read the registers");
	take_registers(&walk, &regs);
	printf("%s|", end_name(sf_walk(&walk)));
	for (i = 0; i < walk.nr_frames; i++)
		printf("%s:%llu:%d: ",
		       mappings[sf_frame_file(walk.frames[i]) - 1].name,
		       sf_frame_offset(walk.frames[i]),
		       !!(walk.frames[i] & SF_FRAME_RETURN));
	putchar('|');
	dwfl_getthread_frames(dwfl, child, print_libdw_frame, NULL);
	putchar('\n');
}

static int next_stop(void)
{
	int status;

	if (waitpid(child, &status, 0) != child || !WIFSTOPPED(status))
		errx(1, "the program ended early, or may not be traced");
	return WSTOPSIG(status);
}

static int resume(int request, long signal)
{
	if (ptrace(request, child, NULL, signal))
		err(1, "cannot continue the program");
	return next_stop();
}

int main(int argc, char **argv)
{
	char path[PATH_MAX];
	int signal;

	if (argc != 3)
		errx(2, "usage: trace TABLES PROGRAM");
	child = fork();
	if (!child) {
		if (!ptrace(PTRACE_TRACEME, 0, NULL, NULL))
			execv(argv[2], argv + 2);
		_exit(1);
	}
	next_stop();
	ptrace(PTRACE_SETOPTIONS, child, NULL, PTRACE_O_EXITKILL);
	if (resume(PTRACE_CONT, 0) != SIGSTOP)
		errx(1, "the program did not stop itself");

	snprintf(path, sizeof(path), "/proc/%d/mem", child);
	child_memory = open(path, O_RDONLY);
	read_mappings(argv[1]);
	attach_libdw();
	for (signal = SIGTRAP; signal != SIGSTOP;) {
		print_both_stacks();
		signal = resume(PTRACE_SINGLESTEP,
				signal == SIGTRAP ? 0 : signal);
	}
	dwfl_end(dwfl);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	return 0;
}
