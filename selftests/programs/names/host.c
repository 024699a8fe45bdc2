// SPDX-License-Identifier: GPL-2.0
/* Runs code that comes from somewhere other than its own file. The first argument says where. */
#include <dlfcn.h>
#include <limits.h>
#include <linux/bpf.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>

#include "selftests/programs/trigger.h"

#define BPF_LENGTH	2000
#define JIT_BYTES	256
#define JIT_ADDRESS	0x40000000

static char *spin_arguments[] = { "spin", NULL };

static long samples_taken(void)
{
	FILE *stats = fopen("/proc/stackprof/stats", "r");
	char line[64];

	while (stats && fgets(line, sizeof(line), stats) && !strstr(line, "all_samples "))
		;
	if (!stats || fclose(stats))
		err(1, "/proc/stackprof/stats");
	return strtol(line + strlen("all_samples "), NULL, 10);
}

/* For a clock's samples: an emulator on a busy host takes few in any given time. */
static int has_run_under(long samples)
{
	static long end;

	end = end ?: samples_taken() + samples;
	if (samples_taken() < end)
		return true;
	end = 0;
	return false;
}

/* Each library in turn, under the thread name before it, and all at one address. */
static FRAME void run_libraries(char **words)
{
	void *previous = NULL;

	for (; *words; words += 2) {
		void *library = dlopen(words[1], RTLD_NOW);
		int (*run)(void) = library ? dlsym(library, "main") : NULL;

		if (!run || (previous && previous != run))
			errx(1, "%s is missing, or not where the last one was", words[1]);
		prctl(PR_SET_NAME, words[0]);
		run();
		dlclose(library);
		previous = run;
	}
}

static void run_from_memory(const char *path)
{
	int memory = memfd_create("program", 0);

	if (sendfile(memory, open(path, O_RDONLY), NULL, INT_MAX) > 0)
		fexecve(memory, spin_arguments, environ);
	err(1, "%s", path);
}

static FRAME void lock_mappings(void)
{
	static char page[1 << 16] __attribute__((aligned(1 << 16)));

	mprotect(page, sizeof(page), PROT_READ);
	keep_frame();
}

/* As sample_here(), but with no address in it. */
static FRAME void jit_template(volatile __u32 *armed)
{
	*armed = 1;
	while (*armed)
		;
}

static void write_map(const char *code, const char *name)
{
	char path[64];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "w");
	if (!map)
		err(1, "%s", path);
	fprintf(map, "%p %x %s\n", code, JIT_BYTES, name);
	fclose(map);
	/* A file's time is only as exact as the kernel's tick. */
	usleep(20000);
}

/*
 * With "late" the map is written at the exit, and with "never" not at all. With "huge" the code is
 * in a huge page.
 */
static FRAME void run_jit(const char *how, const char *name)
{
	const bool late = !strcmp(how, "late");
	char *code = mmap((void *)JIT_ADDRESS, JIT_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS | (strcmp(how, "huge") ? 0 : MAP_HUGETLB),
			  -1, 0);

	memcpy(code, jit_template, JIT_BYTES);
	__builtin___clear_cache(code, code + JIT_BYTES);
	if (!late && strcmp(how, "never") != 0)
		write_map(code, name);
	open_trigger();
	((typeof(jit_template) *)code)(&aim->armed);
	/* A test can keep the program alive with a file of this name. */
	while (!access("hold", F_OK))
		usleep(100000);
	if (late)
		write_map(code, name);
}

/*
 * The first library is sampled while the mappings are locked. The second has taken its
 * place before the module's worker gets the CPU.
 */
static FRAME void swap_libraries(const char *first, const char *second)
{
	void *library = dlopen(first, RTLD_NOW);
	void (*call)(void (*function)(void)) = library ? dlsym(library, "call_back") : NULL;

	open_trigger();
	if (!call || sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }))
		errx(1, "cannot load %s, or keep the CPU", first);
	aim_at_kernel("mprotect_fixup");
	call(lock_mappings);
	check_hit("mprotect_fixup");
	dlclose(library);
	if (dlsym(dlopen(second, RTLD_NOW), "call_back") != call)
		errx(1, "%s is not where %s was", second, first);
}

static FRAME void call_vdso(void)
{
	struct timespec now;
	int i;

	while (has_run_under(200))
		for (i = 0; i < 10000; i++)
			clock_gettime(CLOCK_MONOTONIC, &now);
}

/* The thread and the program both get @name. */
/* Runs a program until there is a file of its name. */
static void run_bpf(const char *name)
{
	static struct bpf_insn code[BPF_LENGTH];
	union bpf_attr load = {
		.prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
		.insn_cnt = BPF_LENGTH,
		.insns = (uintptr_t)code,
		.license = (uintptr_t)"GPL",
	};
	static union bpf_attr run;
	char packet[64] = {};
	int i;

	snprintf(load.prog_name, sizeof(load.prog_name), "%s", name);
	code[0].code = BPF_ALU64 | BPF_MOV;
	for (i = 1; i < BPF_LENGTH - 1; i++)
		code[i] = (struct bpf_insn){ .code = BPF_ALU64 | BPF_ADD, .imm = i };
	code[i].code = BPF_JMP | BPF_EXIT;
	run.test.prog_fd = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load));
	run.test.data_in = (uintptr_t)packet;
	run.test.data_size_in = sizeof(packet);
	run.test.repeat = 10000;
	prctl(PR_SET_NAME, name);
	while (access(name, F_OK))
		if (syscall(SYS_bpf, BPF_PROG_TEST_RUN, &run, sizeof(run)))
			err(1, "bpf");
	close((int)run.test.prog_fd);
	/* Its memory is free for the next after a grace period. */
	usleep(300000);
}

int main(int argc, char **argv)
{
	if (!strcmp(argv[1], "dlopen"))
		run_libraries(argv + 2);
	else if (!strcmp(argv[1], "memfd"))
		run_from_memory(argv[2]);
	else if (!strcmp(argv[1], "jit"))
		run_jit(argc > 2 ? argv[2] : "", argc > 3 ? argv[3] : "later code");
	else if (!strcmp(argv[1], "swap"))
		swap_libraries(argv[2], argv[3]);
	else if (!strcmp(argv[1], "vdso"))
		call_vdso();
	else
		for (int i = 2; i < argc; i++)
			run_bpf(argv[i]);
	return 0;
}
