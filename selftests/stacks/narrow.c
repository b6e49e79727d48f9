// SPDX-License-Identifier: GPL-2.0
/* An i386 program without libc. It sleeps through the vDSO, as libc would. */
#define FRAME __attribute__((noipa))

#define AT_SYSINFO 32
#define EXIT 1
#define CLOCK_NANOSLEEP_TIME64 407

static unsigned long vsyscall;

static FRAME void system_call(long number, const void *third)
{
	asm volatile("call *%1"
		     : "+a"(number)
		     : "m"(vsyscall), "b"(0), "c"(0), "d"(third), "S"(0)
		     : "memory");
}

static FRAME void nap(void)
{
	static const long long time[] = { 0, 20000000 };

	system_call(CLOCK_NANOSLEEP_TIME64, time);
}

/* Its CFA is behind a pointer, as that of any main() on i386. */
static FRAME void realigned(int size)
{
	char aligned[64] __attribute__((aligned(64)));

	asm volatile("" : : "r"(aligned), "r"(__builtin_alloca(size)));
	nap();
}

static FRAME __attribute__((used)) void start(unsigned long *arguments)
{
	/* The count, the arguments and the environment come before the vector. */
	unsigned long *entry = arguments + arguments[0] + 2;

	while (*entry++)
		;
	while (*entry != AT_SYSINFO)
		entry += 2;
	vsyscall = entry[1];
	realigned(arguments[0]);
	system_call(EXIT, 0);
}

#ifdef __GCC_HAVE_DWARF2_CFI_ASM
#define BEGIN ".cfi_startproc; .cfi_undefined eip;"
#define END ".cfi_endproc;"
#else
#define BEGIN ""
#define END ""
#endif

#define BODY "xor %ebp, %ebp; push %esp; call start; hlt;"

asm(".text; .globl _start; .type _start, @function");
asm("_start:" BEGIN BODY END ".size _start, . - _start");
