// SPDX-License-Identifier: GPL-2.0
/*
 * agree COMMAND...: has the module both walk and spill every sample of COMMAND,
 * unwinds each spill with libdw, and compares the two frame for frame.
 */
#include <elfutils/libdwfl.h>
#include <stdio.h>
#include <sys/ioctl.h>

#include "tools/session/child.h"
#include "tools/session/request.h"
#include "tools/session/rings.h"
#include "tools/session/session.h"
#include "tools/session/spills.h"

#define FREQUENCY	97
#define PAUSE_USEC	50000

/* The frames that libdw found; @complete unless it met code without CFI. */
struct opinion {
	GArray *frames;
	bool complete;
};

static struct files *files;
static struct unwinder *unwinder;
static GHashTable *opinions;
static unsigned int agree, differ, unknown;

/* What libdw is unwinding. */
static const struct stackprof_spill *spill;
static const struct stackprof_map *maps;
static u32 nr_maps;

static pid_t next_thread(Dwfl *dwfl, void *arg, void **thread)
{
	return *thread ? 0 : (*thread = dwfl, 1);
}

static bool read_word(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *arg)
{
	if (address - spill->stack_start >= spill->stack_size)
		return false;
	memcpy(word, spill_stack(spill) + (address - spill->stack_start), sizeof(*word));
	return true;
}

static bool set_registers(Dwfl_Thread *thread, void *arg)
{
	for (int reg = 0; reg < STACKPROF_NR_REGS; reg++)
		if (spill->regs.valid & BIT(reg))
			dwfl_thread_state_registers(thread, reg, 1,
						    (const Dwarf_Word *)&spill->regs.r[reg]);
	/* The column after the last register is the pc's, and a PLT's rule reads it. */
	dwfl_thread_state_registers(thread, (int)g_bit_storage(spill->regs.valid), 1,
				    (const Dwarf_Word *)&spill->regs.pc);
	dwfl_thread_state_register_pc(thread, spill->regs.pc);
	return true;
}

static int no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			 const char *file, const char *link, GElf_Word crc, char **found)
{
	return -1;
}

static void report_map(Dwfl *dwfl, const struct stackprof_map *map)
{
	struct stackprof_object object = { .id = map->object };
	int fd = files_open_object(files, &object);
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	GElf_Phdr segment;

	for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X)) {
			u64 bias = map->start - map->offset + segment.p_offset - segment.p_vaddr;

			dwfl_report_elf(dwfl, object.path, object.path, fd, bias, true);
			break;
		}
	}
	elf_end(elf);
}

static Dwfl *dwfl_for_maps(void)
{
	static const Dwfl_Callbacks finders = { .find_debuginfo = no_debug_file };
	static const Dwfl_Thread_Callbacks thread = {
		.next_thread = next_thread,
		.memory_read = read_word,
		.set_initial_registers = set_registers,
	};
	static GBytes *last_maps;
	static Dwfl *dwfl;
	g_autoptr(GBytes) these = g_bytes_new(maps, nr_maps * sizeof(*maps));

	if (last_maps && g_bytes_equal(last_maps, these))
		return dwfl;
	g_bytes_unref(last_maps);
	last_maps = g_steal_pointer(&these);

	dwfl_end(dwfl);
	dwfl = dwfl_begin(&finders);
	for (u32 i = 0; i < nr_maps; i++)
		if (maps[i].object)
			report_map(dwfl, &maps[i]);
	dwfl_report_end(dwfl, NULL, NULL);
	dwfl_attach_state(dwfl, NULL, 1, &thread, NULL);
	return dwfl;
}

static bool has_cfi(Dwfl *dwfl, Dwarf_Addr address)
{
	g_autofree Dwarf_Frame *frame = NULL;
	Dwarf_Addr bias;
	Dwarf_CFI *cfi = dwfl_module_eh_cfi(dwfl_addrmodule(dwfl, address), &bias);

	return cfi && !dwarf_cfi_addrframe(cfi, address - bias, &frame);
}

static int take_frame(Dwfl_Frame *state, void *arg)
{
	struct opinion *opinion = arg;
	Dwarf_Addr pc;
	u64 frame;

	dwfl_frame_pc(state, &pc, NULL);
	frame = pc;
	for (u32 i = 0; i < nr_maps; i++)
		if (pc - maps[i].start < maps[i].size)
			frame = ((u64)maps[i].object << 32) + pc - maps[i].start + maps[i].offset;
	g_array_append_val(opinion->frames, frame);

	/* Beyond this libdw guesses from the frame pointer. */
	opinion->complete = has_cfi(dwfl_thread_dwfl(dwfl_frame_thread(state)),
				    pc - (opinion->frames->len > 1));
	return opinion->complete ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static void *key_of(u32 cpu, u32 seq)
{
	return (void *)((uintptr_t)cpu << 32 | seq);
}

static void take_record(const struct stackprof_record *record)
{
	struct opinion *opinion;

	g_free(unwinder_take(unwinder, record));
	if (record->type != STACKPROF_RECORD_SPILL)
		return;

	spill = (const struct stackprof_spill *)record;
	maps = unwinder_maps(unwinder, spill, &nr_maps);
	opinion = g_new0(struct opinion, 1);
	opinion->frames = g_array_new(FALSE, FALSE, sizeof(u64));
	dwfl_getthread_frames(dwfl_for_maps(), 1, take_frame, opinion);
	g_hash_table_insert(opinions, key_of(spill->cpu, spill->seq), opinion);
}

static bool compare(void *context, struct sample *sample, u32 seq)
{
	const struct opinion *opinion = g_hash_table_lookup(opinions, key_of(sample->cpu, seq));
	const struct stack_part *ours = &sample->user;
	u32 same = 0;

	if (!opinion || ours->end != STACKPROF_END_ROOT)
		return true;

	while (same < MIN(ours->nr_frames, opinion->frames->len) &&
	       stackprof_frame_address(ours->frames[same]) ==
	       g_array_index(opinion->frames, u64, same))
		same++;

	if (same == ours->nr_frames && same == opinion->frames->len) {
		agree++;
	} else if (same == opinion->frames->len && !opinion->complete) {
		unknown++;
	} else {
		differ++;
		fprintf(stderr, "%s: %u frames against libdw's %u; the first %u agree\n",
			sample->comm, ours->nr_frames, opinion->frames->len, same);
	}
	return true;
}

static void read_round(int control, struct rings *rings, struct event_decoder *decoder)
{
	g_autoptr(GArray) pages = rings_read(rings);
	size_t bytes = 0;
	GSList *all = records_read(control, &bytes);

	for (GSList *records = all; records; records = records->next) {
		const struct stackprof_record *record;
		size_t offset = 0;

		while ((record = records_next(records->data, &offset)))
			take_record(record);
	}
	g_slist_free_full(all, (GDestroyNotify)g_bytes_unref);
	pages_decode(decoder, rings_formats(rings), (struct cpu_pages *)pages->data, pages->len);
}

int main(int argc, char **argv)
{
	const struct event_handlers handlers = { .sample = compare };
	struct request request = REQUEST_INIT;
	struct stackprof_settings settings;
	struct event_decoder *decoder = NULL;
	g_autoptr(GError) error = NULL;
	struct rings *rings = NULL;
	struct child child = {};
	int control = -1;
	sigset_t mask;

	sigemptyset(&mask);
	elf_version(EV_CURRENT);
	if (argc > 1 && child_fork(&child, argv + 1, &mask, &error))
		control = session_attach(STACKPROF_ATTACH_SPILL_ALL, true, &settings, &error);
	if (control >= 0)
		rings = rings_open(NULL, &error);
	if (rings)
		decoder = events_new(rings_formats(rings), &handlers, &error);
	request.frequency = FREQUENCY;
	request.command = child.pid;
	if (!decoder || !request_start(&request, control, &settings, &error) ||
	    !child_release(&child, &error))
		return error ? cli_failure(error) : EXIT_USAGE;

	files = files_new(control);
	unwinder = unwinder_new(files, &settings);
	opinions = g_hash_table_new(NULL, NULL);
	while (!child_has_exited(&child)) {
		read_round(control, rings, decoder);
		g_usleep(PAUSE_USEC);
	}
	ioctl(control, STACKPROF_IOC_STOP);
	read_round(control, rings, decoder);
	rings_close(rings);

	printf("agree %u\ndiffer %u\nunknown %u\n", agree, differ, unknown);
	return child_wait(&child);
}
