// SPDX-License-Identifier: GPL-2.0
/* Scenes in assembly: with no CFI, in anonymous memory, and with wild pointers. */
#include "selftests/programs/arch/x86/frames.h"
#include "selftests/programs/scene.h"

#define PAGE		4096
#define CODE_BYTES	32

static FRAME void steps(const char *variant)
{
	stepwise(&aim->armed);
	keep_frame();
}

static FRAME void leaf(void)
{
	sample_here();
}

static FRAME void caller(trampoline *code)
{
	code(leaf, 0);
	keep_frame();
}

static FRAME void assembly(const char *variant)
{
	caller(!strcmp(variant, "fp") ? chained : !strcmp(variant, "bare") ? unchained : realigned);
	keep_frame();
}

static void *map(int protection, int flags, int fd)
{
	void *memory = mmap(NULL, PAGE, protection, flags, fd, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

static FRAME void jit(const char *variant)
{
	void *code = map(PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1);

	memcpy(code, !strcmp(variant, "fp") ? chained : unchained, CODE_BYTES);
	caller(code);
	keep_frame();
}

static FRAME void *return_address(void)
{
	return __builtin_return_address(0);
}

/* A walk that reads the device's memory finds this function there. */
static FRAME void **bait(void)
{
	void **device = map(PROT_READ | PROT_WRITE, MAP_SHARED, open("/dev/mock_memory", O_RDWR));

	for (size_t i = 0; i < PAGE / sizeof(*device); i++)
		device[i] = return_address();
	return device;
}

static FRAME void *wild(const char *kind, void **record, void *inside)
{
	if (!strcmp(kind, "cyclic")) {
		record[0] = record;
		record[1] = inside;
		return record;
	}
	if (!strcmp(kind, "misaligned"))
		return (char *)record + 3;
	if (!strcmp(kind, "kernel"))
		return (void *)0xffffffff81000000;
	if (!strcmp(kind, "device"))
		return bait();
	return (void *)0x10000;
}

/* Blank for further than a scan looks. */
static void *records[2048];

static FRAME void sp(const char *kind)
{
	bad_sp(wild(kind, records, NULL), &aim->armed);
	keep_frame();
}

static FRAME void fp(const char *kind)
{
	void *record[2];

	bad_fp(wild(kind, record, in_bad_fp), &aim->armed);
	keep_frame();
}

static FRAME void both(const char *kind)
{
	bad_both(wild(kind, records, in_bad_both), &aim->armed);
	keep_frame();
}

int main(int argc, char **argv)
{
	static const struct scene scenes[] = {
		{ "steps", steps }, { "asm", assembly }, { "jit", jit },
		{ "sp", sp }, { "fp", fp }, { "both", both }, {}
	};

	return play(argc, argv, scenes);
}
