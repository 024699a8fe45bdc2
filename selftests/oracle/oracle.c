// SPDX-License-Identifier: GPL-2.0
/*
 * Single-steps a program, its threads and its children, and at each instruction
 * holds the walker's stack against the true one. Prints the counts, then a line
 * for each place from which a step was guessed, cut or wrong.
 */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "selftests/oracle/shadow.h"
#include "tools/base/cli.h"

/* The other ways of walking are checked at every so many instructions. */
#define CROSS_CHECK_PERIOD	3
#define MIN_SIGNAL_FRAME	256
#define PLANTED_LINK		(STACKPROF_BY_LINK | STACKPROF_FRAME_EXACT | STACKPROF_FRAME_OBJECT)

enum verdict { WHOLE, GUESSED, CUT, WRONG, NR_VERDICTS };

static const char *const verdict_names[] = { "whole", "guessed", "cut", "wrong" };

struct task {
	struct tracee *tracee;
	struct shadow shadow;
	bool has_parent;	/* we have seen the call that made it */
	bool has_stopped;
	u64 parent_sp;
	enum insn_kind kind;	/* of the instruction that it is about to run */
	bool signalled;
};

static GHashTable *tasks, *places;
static u64 counts[NR_VERDICTS], nr_steps, nr_handed_over, nr_jumps;
static bool verbose;

static void task_free(void *pointer)
{
	struct task *task = pointer;

	tracee_free(task->tracee);
	shadow_release(&task->shadow);
	g_free(task);
}

static struct task *find_task(pid_t tid)
{
	struct task *task = g_hash_table_lookup(tasks, GINT_TO_POINTER(tid));

	if (!task) {
		task = g_new0(struct task, 1);
		task->tracee = tracee_new(tid);
		shadow_init(&task->shadow);
		g_hash_table_insert(tasks, GINT_TO_POINTER(tid), task);
	}
	return task;
}

static void print_frame(const char *before, u64 frame)
{
	g_autofree char *text = frame_text(frame);

	printf("%s%s", before, text);
}

static void count(enum verdict verdict, u64 frame)
{
	g_autofree char *text = NULL;
	char *place;

	counts[verdict]++;
	if (verdict == WHOLE)
		return;
	text = frame_text(frame);
	place = g_strdup_printf("%s at %s", verdict_names[verdict], text);
	g_hash_table_replace(places, place, (char *)g_hash_table_lookup(places, place) + 1);
}

/* Leaves @depth at the first frame that is not known to be true. */
static enum verdict judge(const struct stack *stack, const struct shadow *shadow, u32 *depth)
{
	for (*depth = 1; *depth < stack->nr_frames; ++*depth) {
		const u64 frame = stack->frames[*depth];

		if (stackprof_frame_flags(frame) & STACKPROF_FRAME_GUESS)
			return GUESSED;
		/* The start of a fiber made a tail call, and is still in the link register. */
		if (!shadow_caller(shadow, *depth) && stack->end == STACKPROF_END_ROOT &&
		    stackprof_frame_flags(frame) == PLANTED_LINK && *depth + 1 == stack->nr_frames)
			return WHOLE;
		if (stackprof_frame_address(frame) != shadow_caller(shadow, *depth))
			return WRONG;
	}
	if (stack->end != STACKPROF_END_ROOT)
		return CUT;
	return shadow_caller(shadow, *depth) ? WRONG : WHOLE;
}

static void explain(const struct stack *stack, const struct shadow *shadow)
{
	u32 i;

	for (i = 0; i < stack->nr_frames; i++)
		print_frame(i ? " " : "# walked ", stack->frames[i]);
	printf(" (end %d)\n# true callers", stack->end);
	for (i = 1; shadow_caller(shadow, i); i++)
		print_frame(" ", shadow_caller(shadow, i));
	putchar('\n');
}

static bool same_frames(const struct stack *a, const struct stack *b, unsigned int ignored_flags)
{
	u32 i;

	for (i = 0; i < MIN(a->nr_frames, b->nr_frames); i++)
		if ((a->frames[i] ^ b->frames[i]) & ~stackprof_frame(0, ignored_flags))
			return false;
	return a->nr_frames == b->nr_frames && a->end == b->end;
}

static void cross_check(struct task *task, const struct stack *stack, enum verdict verdict)
{
	static struct stack other;

	tracee_walk(task->tracee, WALK_UNCACHED, &other);
	if (!same_frames(stack, &other, 0))
		errx(1, "the rule cache changes the stack at %s", frame_text(stack->frames[0]));

	tracee_walk(task->tracee, WALK_DWARF, &other);
	if (verdict == WHOLE && !same_frames(stack, &other, STACKPROF_FRAME_METHOD))
		errx(1, "table and DWARF differ at %s", frame_text(stack->frames[0]));
}

static void step(struct task *task)
{
	static struct stack stack;
	enum verdict verdict;
	u32 depth;

	tracee_walk(task->tracee, WALK_CACHED, &stack);
	nr_handed_over += stack.handed_over;
	verdict = judge(&stack, &task->shadow, &depth);
	count(verdict, stack.frames[depth - 1]);
	if (verdict == WRONG && verbose)
		explain(&stack, &task->shadow);
	if (++nr_steps % CROSS_CHECK_PERIOD == 0)
		cross_check(task, &stack, verdict);

	if (arch_emulate(task->tracee))
		tracee_refresh(task->tracee);
	task->kind = arch_insn_kind(task->tracee);
	ptrace(PTRACE_SINGLESTEP, task->tracee->tid, NULL, NULL);
}

static void on_trap(struct task *task)
{
	struct tracee *tracee = task->tracee;
	const u64 old_pc = tracee->regs.pc, old_sp = tracee_sp(tracee);

	if (task->kind == INSN_SYSCALL)
		tracee_forget_maps(tracee);
	if (!tracee_refresh(tracee))
		return;

	/* arm64 stops twice after a system call. */
	if (task->kind == INSN_CALL && tracee->regs.pc == old_pc)
		task->kind = INSN_OTHER;

	/* An ignored signal has no handler to enter. */
	if (task->signalled && llabs((s64)(tracee_sp(tracee) - old_sp)) > MIN_SIGNAL_FRAME)
		shadow_enter_handler(&task->shadow, tracee, tracee_frame(tracee, old_pc), old_sp);
	else
		nr_jumps += shadow_follow(&task->shadow, tracee, task->kind);
	task->signalled = false;
	step(task);
}

/* A new task and its parent report in either order. On a stack of its own it has no callers. */
static void start_if_ready(struct task *task)
{
	if (!task->has_parent || !task->has_stopped || !tracee_refresh(task->tracee))
		return;
	if (tracee_sp(task->tracee) != task->parent_sp)
		g_array_set_size(task->shadow.entries, 0);
	step(task);
}

static void on_event(struct task *task, int event)
{
	const pid_t tid = task->tracee->tid;
	unsigned long child_tid;
	struct task *child;

	if (event == PTRACE_EVENT_EXEC) {
		g_array_set_size(task->shadow.entries, 0);
	} else if (!ptrace(PTRACE_GETEVENTMSG, tid, NULL, &child_tid)) {
		child = find_task((pid_t)child_tid);
		g_array_append_vals(child->shadow.entries, task->shadow.entries->data,
				    task->shadow.entries->len);
		child->parent_sp = tracee_sp(task->tracee);
		child->has_parent = true;
		start_if_ready(child);
	}
	ptrace(PTRACE_SINGLESTEP, tid, NULL, NULL);
}

static void on_stop(struct task *task, int status)
{
	const long signal = WSTOPSIG(status);

	if (!task->has_stopped) {
		task->has_stopped = true;
		start_if_ready(task);
	} else if (status >> 16) {
		on_event(task, status >> 16);
	} else if (signal == SIGTRAP) {
		on_trap(task);
	} else {
		task->signalled = true;
		ptrace(PTRACE_SINGLESTEP, task->tracee->tid, NULL, signal);
	}
}

static void run_to_stop(struct task *task)
{
	static struct stack stack;
	const pid_t pid = task->tracee->tid;
	long signal = 0;
	int status;

	while (signal != SIGSTOP) {
		if (ptrace(PTRACE_CONT, pid, NULL, signal) || waitpid(pid, &status, 0) < 0 ||
		    !WIFSTOPPED(status))
			errx(1, "the program ended without stopping itself");
		signal = WSTOPSIG(status);
	}
	tracee_refresh(task->tracee);
	tracee_walk(task->tracee, WALK_DWARF, &stack);
	if (stack.end != STACKPROF_END_ROOT)
		errx(1, "the stack is cut where the program stopped");
	shadow_adopt(&task->shadow, &stack);
}

static int trace(char **argv, bool after_stop, u64 max_steps)
{
	const pid_t first = tracee_spawn(argv, 0);
	struct task *task = find_task(first);
	int status, result = 0;
	pid_t tid;

	if (after_stop)
		run_to_stop(task);
	ptrace(PTRACE_SETOPTIONS, first, NULL, PTRACE_O_EXITKILL | PTRACE_O_TRACEEXEC |
	       PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK);
	task->has_stopped = true;
	tracee_refresh(task->tracee);
	step(task);

	while (nr_steps < max_steps && (tid = waitpid(-1, &status, __WALL)) > 0) {
		task = find_task(tid);
		if (WIFSTOPPED(status)) {
			on_stop(task, status);
			continue;
		}
		if (tid == first)
			result = status;
		g_hash_table_remove(tasks, GINT_TO_POINTER(tid));
	}
	return result;
}

static void print_results(void)
{
	g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(places), (GCompareFunc)strcmp);
	const GList *name;
	size_t i;

	printf("steps %llu\njumps %llu\nhanded_over %llu\n", nr_steps, nr_jumps, nr_handed_over);
	for (i = 0; i < NR_VERDICTS; i++)
		printf("%s %llu\n", verdict_names[i], counts[i]);
	for (name = names; name; name = name->next)
		printf("%s %zu\n", (char *)name->data,
		       GPOINTER_TO_SIZE(g_hash_table_lookup(places, name->data)));
}

int main(int argc, char **argv)
{
	u64 max_steps = G_MAXUINT64;
	bool after_stop = false;
	const struct cli_option options[] = {
		{ 'n', "steps", "N", "stop after N instructions", cli_u64, .value = &max_steps },
		{ 's', "after-stop", NULL, "run freely until the program raises SIGSTOP", cli_flag,
		  .value = &after_stop },
		{ 'v', "verbose", NULL, "print each wrong stack", cli_flag, .value = &verbose },
		{}
	};
	const struct cli_command command = {
		.name = "oracle",
		.synopsis = "[OPTION...] COMMAND...",
		.description = "Check the user walker at every instruction of COMMAND.\n",
		.examples = "oracle -n 100000 python3 -c pass\n",
		.options = options,
		.runs_command = true,
	};
	char **words = cli_parse(&command, argc, argv);
	int status;

	if (!*words)
		cli_usage_error("no command given");
	tasks = g_hash_table_new_full(NULL, NULL, NULL, task_free);
	places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	status = trace(words, after_stop, max_steps);
	print_results();
	if (status)
		warnx("%s failed, with wait status %#x", *words, status);
	return cli_finish(status != 0);
}
