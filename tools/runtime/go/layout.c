// SPDX-License-Identifier: GPL-2.0
/*
 * Go's layout: which functions switch stacks, and the few fields that move between versions.
 * A stripped program has no debug information, so those are read off the assembly that uses them.
 */
#include "tools/base/error.h"
#include "tools/elf/gopclntab.h"
#include "tools/runtime/runtime.h"

#define MAX_FUNCTION_BYTES	4096

static const struct {
	const char *name;
	enum stackprof_go_switch kind;
} switches[] = {
	{ "systemstack", STACKPROF_GO_SYSTEMSTACK },
	{ "mcall", STACKPROF_GO_MCALL },
	{ "morestack", STACKPROF_GO_MORESTACK },
	{ "asmcgocall", STACKPROF_GO_CGOCALL },
	{ "cgocallback", STACKPROF_GO_CALLBACK },
	{ "nanotime1", STACKPROF_GO_VDSO },
	{ "walltime", STACKPROF_GO_VDSO },
	{ "vgetrandom1", STACKPROF_GO_VDSO },
	{ "asyncPreempt", STACKPROF_GO_INJECTED },
	{ "sigpanic", STACKPROF_GO_INJECTED },
	{ "sigpanic0", STACKPROF_GO_INJECTED },
	{ "callCgoMmap", STACKPROF_GO_ALIGNS },
	{ "callCgoMunmap", STACKPROF_GO_ALIGNS },
	{ "callCgoSigaction", STACKPROF_GO_ALIGNS },
	{ "clone", STACKPROF_GO_CLONE },
};

/* The instructions of the functions that tell where fields are. */
struct assembly {
	GBytes *nanotime;
	GBytes *morestack;
	GBytes *cgocall;
};

static bool recognise(struct runtime_file *file)
{
	return elf_file_is_go(file->elf);
}

static void keep_code(struct runtime_file *file, const struct go_function *function, GBytes **code)
{
	const u64 size = MIN(function->end - function->start, MAX_FUNCTION_BYTES);
	void *bytes;

	/* A wrapper for calls from Go has the same name. */
	if (*code || !(function->flags & GO_FLAG_WRITES_SP))
		return;
	bytes = elf_file_read_at(file->elf, function->start, size);
	if (bytes)
		*code = g_bytes_new_take(bytes, size);
}

static void add_switch(struct stackprof_go *go, struct stackprof_extent code, u8 kind)
{
	for (size_t i = 0; i < STACKPROF_GO_MAX_SWITCHES; i++) {
		if (go->code[i].size)
			continue;
		go->code[i] = code;
		go->kind[i] = kind;
		return;
	}
}

static void take_function(struct runtime_file *file, const struct go_function *function,
			  struct stackprof_go *go, struct assembly *assembly)
{
	const struct stackprof_extent code = runtime_extent(file, function->start,
							    function->end - function->start);
	const char *name = function->name + strlen("runtime.");

	if (!strcmp(function->name, "time.now") && (function->flags & GO_FLAG_WRITES_SP))
		add_switch(go, code, STACKPROF_GO_VDSO);
	if (!g_str_has_prefix(function->name, "runtime."))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(switches); i++)
		if (!strcmp(name, switches[i].name) &&
		    ((function->flags & GO_FLAG_WRITES_SP) || go_is_injected(function)))
			add_switch(go, code, switches[i].kind);

	if (!strcmp(name, "schedule"))
		go->schedule = code;
	else if (!strcmp(name, "systemstack_switch") && !go->parked.size)
		go->parked = code;
	else if (!strcmp(name, "nanotime1"))
		keep_code(file, function, &assembly->nanotime);
	else if (!strcmp(name, "morestack"))
		keep_code(file, function, &assembly->morestack);
	else if (!strcmp(name, "asmcgocall"))
		keep_code(file, function, &assembly->cgocall);
}

/* The number of @size bytes after the first @opcode of three or four; 0 if there is none. */
static u16 x86_operand(GBytes *code, const char *opcode, size_t size)
{
	size_t length = 0;
	const u8 *start = code ? g_bytes_get_data(code, &length) : NULL;
	const u8 *at = start ? memmem(start, length, opcode, strlen(opcode)) : NULL;
	u16 operand = 0;

	if (at && at + strlen(opcode) + size <= start + length)
		memcpy(&operand, at + strlen(opcode), size);
	return operand;
}

/* The offset of the first load or store that is @insn apart from that; 0 if there is none. */
static u16 arm64_offset(GBytes *code, u32 insn)
{
	size_t length = 0;
	const u32 *words = code ? g_bytes_get_data(code, &length) : NULL;

	for (size_t i = 0; i < length / sizeof(*words); i++)
		if ((words[i] & 0xffc003ff) == insn)
			return (words[i] >> 10 & 0xfff) * sizeof(u64);
	return 0;
}

static bool read_x86(const struct assembly *assembly, struct stackprof_go *go)
{
	/* cmp r14, [rbx + N]; mov [rbx + N], rdx; mov rdi, [rsp + N] */
	go->m_curg = x86_operand(assembly->nanotime, "\x4c\x3b\xb3", sizeof(u16));
	go->m_vdso_sp = x86_operand(assembly->nanotime, "\x48\x89\x93", sizeof(u16));
	go->cgocall_g = x86_operand(assembly->cgocall, "\x48\x8b\x7c\x24", sizeof(u8));
	go->cgocall_depth = go->cgocall_g - sizeof(u64);
	return go->m_curg && go->m_vdso_sp && (go->cgocall_g || !assembly->cgocall);
}

static bool read_arm64(const struct assembly *assembly, struct stackprof_go *go)
{
	/* ldr x0, [x21, #N]; str x30, [x21, #N]; str x3, [x28, #N] */
	const u16 vdso_pc = arm64_offset(assembly->nanotime, 0xf90002be);

	go->m_curg = arm64_offset(assembly->nanotime, 0xf94002a0);
	go->m_vdso_sp = vdso_pc - sizeof(u64);
	go->g_sched_lr = arm64_offset(assembly->morestack, 0xf9000383);
	go->cgocall_depth = sizeof(u64);
	return go->m_curg && vdso_pc && go->g_sched_lr;
}

static bool derive(struct runtime_file *file, struct stackprof_layout *layout, GError **error)
{
	struct assembly assembly = {};
	struct go_function function;
	struct go_table *table;
	bool understood;

	if (!runtime_needs_frame_records(file, "Go's runtime", error))
		return false;
	table = go_table_read(file->elf);
	if (!table)
		return fail(error, "its function table is not that of Go 1.18 to 1.27");
	for (u32 i = 0; i < table->nr_functions; i++) {
		go_table_function(table, i, &function);
		take_function(file, &function, &layout->go, &assembly);
	}
	go_table_free(table);

	understood = file->abi == STACKPROF_ABI_X86_64 ? read_x86(&assembly, &layout->go) :
							 read_arm64(&assembly, &layout->go);
	g_bytes_unref(assembly.nanotime);
	g_bytes_unref(assembly.morestack);
	g_bytes_unref(assembly.cgocall);
	return understood || fail(error, "its runtime is not that of Go 1.18 to 1.27");
}

const struct runtime go_runtime = { .recognise = recognise, .derive = derive };
