// SPDX-License-Identifier: GPL-2.0
/*
 * agree COMMAND...: stops the processes of COMMAND again and again, and unwinds each with
 * libdw. When it goes on, the module takes an off-CPU sample of the very same stack. The two
 * are compared frame for frame.
 */
#include <elfutils/libdwfl.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "tools/base/clock.h"
#include "tools/model/view.h"
#include "tools/session/child.h"
#include "tools/session/live.h"

#define PAUSE_USEC	20000
#define INTERVAL_MS	50

/* What libdw found in a stop at @time: link-time addresses, @complete unless CFI ran out. */
struct opinion {
	u64 time;
	GArray *frames;
	bool complete;
};

/* By thread, a queue of the opinions that still await their samples. */
static GHashTable *opinions;
static struct arena views;
static unsigned int agree, differ, unknown;

static int no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			 const char *file, const char *link, GElf_Word crc, char **found)
{
	return -1;
}

static bool has_cfi(Dwfl_Module *module, Dwarf_Addr address)
{
	g_autofree Dwarf_Frame *frame = NULL;
	Dwarf_Addr bias;
	Dwarf_CFI *cfi = dwfl_module_eh_cfi(module, &bias);

	return cfi && !dwarf_cfi_addrframe(cfi, address - bias, &frame);
}

static int take_frame(Dwfl_Frame *state, void *arg)
{
	struct opinion *opinion = arg;
	Dwarf_Addr pc, bias = 0;
	Dwfl_Module *module;
	u64 frame;

	dwfl_frame_pc(state, &pc, NULL);
	module = dwfl_addrmodule(dwfl_thread_dwfl(dwfl_frame_thread(state)), pc);
	dwfl_module_getelf(module, &bias);
	frame = pc - bias;
	g_array_append_val(opinion->frames, frame);

	/* Beyond this libdw guesses from the frame pointer. */
	opinion->complete = has_cfi(module, pc - (opinion->frames->len > 1));
	return opinion->complete ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static void unwind(pid_t pid)
{
	static const Dwfl_Callbacks finders = { dwfl_linux_proc_find_elf, no_debug_file };
	GQueue *queue = g_hash_table_lookup(opinions, GINT_TO_POINTER(pid)) ?: g_queue_new();
	struct opinion *opinion = g_new0(struct opinion, 1);
	Dwfl *dwfl = dwfl_begin(&finders);

	opinion->frames = g_array_new(FALSE, FALSE, sizeof(u64));
	dwfl_linux_proc_report(dwfl, pid);
	dwfl_report_end(dwfl, NULL, NULL);
	dwfl_linux_proc_attach(dwfl, pid, true);
	dwfl_getthread_frames(dwfl, pid, take_frame, opinion);
	dwfl_end(dwfl);
	opinion->time = monotonic_now();
	g_queue_push_tail(queue, opinion);
	g_hash_table_insert(opinions, GINT_TO_POINTER(pid), queue);
}

/* The youngest descendant is the one that works. */
static pid_t worker_under(pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/children", pid, pid);
	g_autofree char *children = NULL;
	const char *last;

	if (!g_file_get_contents(path, &children, NULL, NULL) || !*g_strstrip(children))
		return pid;
	last = strrchr(children, ' ') ?: children;
	return worker_under((pid_t)strtol(last, NULL, 10));
}

/* A stop may turn out to be a signal's, which is passed on. */
static void stop_and_unwind(pid_t pid)
{
	int status;

	if (ptrace(PTRACE_SEIZE, pid, NULL, NULL))
		return;
	ptrace(PTRACE_INTERRUPT, pid, NULL, NULL);
	if (waitpid(pid, &status, __WALL) != pid || !WIFSTOPPED(status))
		return;
	if (status >> 16)
		unwind(pid);
	ptrace(PTRACE_DETACH, pid, NULL, status >> 16 ? 0L : (long)WSTOPSIG(status));
}

static bool compare(void *context, const struct named_sample *sample, GError **error)
{
	GQueue *queue = g_hash_table_lookup(opinions, GUINT_TO_POINTER(sample->thread->tid));
	const struct opinion *opinion = queue ? g_queue_peek_head(queue) : NULL;
	const struct named_part *ours;
	u32 same = 0;

	if (!opinion || sample->time < opinion->time)
		return true;
	g_queue_pop_head(queue);
	ours = &stack_view(sample->stack, VIEW_NATIVE, &views)->user;
	if ((sample->flags & STACKPROF_SAMPLE_SPILLED) || ours->end != STACKPROF_END_ROOT)
		return true;

	while (same < MIN(ours->nr_frames, opinion->frames->len) &&
	       ours->frames[same]->location.address == g_array_index(opinion->frames, u64, same))
		same++;

	if (same == ours->nr_frames && same == opinion->frames->len) {
		agree++;
	} else if (same == opinion->frames->len && !opinion->complete) {
		unknown++;
	} else {
		differ++;
		fprintf(stderr, "%s: %u frames against libdw's %u; the first %u agree\n",
			sample->thread->comm, ours->nr_frames, opinion->frames->len, same);
	}
	return true;
}

int main(int argc, char **argv)
{
	const struct live_options options = { INTERVAL_MS, compare };
	struct request request = { .off_cpu = true };
	g_autoptr(GError) error = NULL;
	struct metadata metadata = {};
	struct live *live = NULL;
	struct child child = {};
	sigset_t mask;

	sigemptyset(&mask);
	opinions = g_hash_table_new(NULL, NULL);
	if (argc > 1 && child_fork(&child, argv + 1, &mask, &error))
		live = live_open(&options, &request, &error);
	request.command = child.pid;
	if (!live || !live_start(live, &metadata, &error) || !child_release(&child, &error))
		return error ? cli_failure(error) : EXIT_USAGE;

	while (!child_has_exited(&child)) {
		const pid_t worker = worker_under(child.pid);

		/* To trace our own child would take its exit status away. */
		if (worker != child.pid)
			stop_and_unwind(worker);
		live_take(live, NULL);
		g_usleep(PAUSE_USEC);
	}
	live_stop(live);
	live_take_all(live, NULL);
	live_close(live);

	printf("agree %u\ndiffer %u\nunknown %u\n", agree, differ, unknown);
	return child_wait(&child);
}
