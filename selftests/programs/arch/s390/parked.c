// SPDX-License-Identifier: GPL-2.0
/*
 * A leaf that parks its return address in a floating-point register. It spins, then
 * sleeps while a child overwrites that register, so only the saved copy is right.
 */
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

void parked(const struct timespec *nap, long rounds);

#define TEXT(x)		#x
#define NUMBER(x)	TEXT(x)

asm(".pushsection .text\n"
"	.balign	8\n"
"	.type	parked, @function\n"
"parked:\n"
"	.cfi_startproc\n"
"	ldgr	%f2, %r14\n"
"	.cfi_register %r14, 17\n"	/* gas would give %f2 the number of %f4 */
"	lghi	%r14, 0\n"
"0:	brctg	%r3, 0b\n"
"	svc	" NUMBER(SYS_nanosleep) "\n"
"	lgdr	%r14, %f2\n"
"	.cfi_restore %r14\n"
"	br	%r14\n"
"	.cfi_endproc\n"
"	.size	parked, . - parked\n"
"	.popsection");

int main(void)
{
	const struct timespec nap = { .tv_nsec = 5000000 };
	pid_t child = fork();

	if (child < 0)
		return 1;
	while (!child) {
		asm volatile("lzdr %%f2" : : : "f2");
		nanosleep(&(struct timespec) { .tv_nsec = 1000000 }, NULL);
	}

	for (int i = 0; i < 100; i++)
		parked(&nap, 1000000);
	kill(child, SIGKILL);
	return wait(NULL) != child;
}
