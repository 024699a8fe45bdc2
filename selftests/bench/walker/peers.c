// SPDX-License-Identifier: GPL-2.0
#include <elfutils/libdwfl.h>
#include <err.h>
#include <libunwind-ptrace.h>

#include "selftests/bench/walker/peers.h"

#define PAGE_BYTES	4096
/* Room for every return address, as our own cache has. */
#define LIBUNWIND_CACHE	16384

static const struct tracee *current;
static GHashTable *pages;
static Dwfl *dwfl;
static unw_addr_space_t space;
static void *upt;

/* Whatever is not on the stack is fetched once, so that no system call is timed. */
static bool read_word(u64 address, void *word)
{
	const u64 page = address & -PAGE_BYTES;
	u8 *bytes;

	if (address - current->stack_start <= current->stack_size - sizeof(u64)) {
		memcpy(word, current->stack + (address - current->stack_start), sizeof(u64));
		return true;
	}
	if (address - page > PAGE_BYTES - sizeof(u64))
		return tracee_read(current, address, word, sizeof(u64));

	bytes = g_hash_table_lookup(pages, GSIZE_TO_POINTER(page));
	if (!bytes) {
		bytes = g_malloc0(PAGE_BYTES);
		tracee_read(current, page, bytes, PAGE_BYTES);
		g_hash_table_insert(pages, GSIZE_TO_POINTER(page), bytes);
	}
	memcpy(word, bytes + (address - page), sizeof(u64));
	return true;
}

static pid_t next_thread(Dwfl *unused, void *argument, void **thread)
{
	return 0;
}

static bool get_thread(Dwfl *unused, pid_t tid, void *argument, void **thread)
{
	return true;
}

static bool memory_read(Dwfl *unused, Dwarf_Addr address, Dwarf_Word *word, void *argument)
{
	return read_word(address, word);
}

static bool set_registers(Dwfl_Thread *thread, void *argument)
{
	dwfl_thread_state_register_pc(thread, current->regs.pc);
	return dwfl_thread_state_registers(thread, 0, __builtin_popcount(current->regs.valid),
					   (const Dwarf_Word *)current->regs.r);
}

static int no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			 const char *file, const char *link, GElf_Word crc, char **found)
{
	return -1;
}

static int take_frame(Dwfl_Frame *frame, void *argument)
{
	struct stack *stack = argument;

	dwfl_frame_pc(frame, (Dwarf_Addr *)&stack->frames[stack->nr_frames++], NULL);
	return stack->nr_frames < TRACEE_MAX_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

void walk_by_libdw(struct tracee *capture, struct stack *stack)
{
	current = capture;
	stack->nr_frames = 0;
	dwfl_getthread_frames(dwfl, capture->tid, take_frame, stack);
}

static int access_mem(unw_addr_space_t unused, unw_word_t address, unw_word_t *word, int write,
		      void *argument)
{
	return read_word(address, word) ? 0 : -UNW_EINVAL;
}

/* libunwind numbers registers as DWARF does. */
static int access_reg(unw_addr_space_t unused, unw_regnum_t reg, unw_word_t *word, int write,
		      void *argument)
{
	*word = reg == UNW_REG_IP ? current->regs.pc : current->regs.r[reg];
	return 0;
}

void walk_by_libunwind(struct tracee *capture, struct stack *stack)
{
	unw_cursor_t cursor;

	current = capture;
	stack->nr_frames = 0;
	unw_init_remote(&cursor, space, upt);
	do
		unw_get_reg(&cursor, UNW_REG_IP, (unw_word_t *)&stack->frames[stack->nr_frames++]);
	while (stack->nr_frames < TRACEE_MAX_FRAMES && unw_step(&cursor) > 0);
}

void peers_start(pid_t pid)
{
	static const Dwfl_Callbacks files = {
		.find_elf = dwfl_linux_proc_find_elf,
		.find_debuginfo = no_debug_file,
	};
	static const Dwfl_Thread_Callbacks threads = {
		.next_thread = next_thread,
		.get_thread = get_thread,
		.memory_read = memory_read,
		.set_initial_registers = set_registers,
	};
	unw_accessors_t accessors = _UPT_accessors;

	pages = g_hash_table_new(NULL, NULL);
	dwfl = dwfl_begin(&files);
	if (dwfl_linux_proc_report(dwfl, pid) || dwfl_report_end(dwfl, NULL, NULL) ||
	    !dwfl_attach_state(dwfl, NULL, pid, &threads, NULL))
		errx(1, "libdw: %s", dwfl_errmsg(-1));

	accessors.access_mem = access_mem;
	accessors.access_reg = access_reg;
	space = unw_create_addr_space(&accessors, 0);
	upt = _UPT_create(pid);
	if (unw_set_caching_policy(space, UNW_CACHE_GLOBAL) ||
	    unw_set_cache_size(space, LIBUNWIND_CACHE, 0))
		errx(1, "libunwind has no cache");
}
