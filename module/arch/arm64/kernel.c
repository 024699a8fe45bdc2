// SPDX-License-Identifier: GPL-2.0
/*
 * The in-tree unwinder gives only addresses, but it alone sees through the
 * trampolines of tracers. So the frame records are followed in step with it: they
 * show where an exception came in, and whether the end is a root.
 */
#include <linux/sched/task_stack.h>
#include <asm/irq_regs.h>
#include <asm/stack_pointer.h>

#include "module/arch/arch.h"

#define FP		29
/* Says which half of the address space a signed pointer is in. */
#define KERNEL_HALF	BIT(55)

const struct sp_chain sp_arch_kernel_chain = {
	.reg = FP,
	.next = offsetof(struct sp_frame_record, fp),
	.ra = offsetof(struct sp_frame_record, ra),
	.size = sizeof(struct sp_frame_record),
};

struct pt_regs *sp_arch_irq_regs(void)
{
	return get_irq_regs();
}

unsigned long sp_arch_task_stack_end(void)
{
	return (unsigned long)task_pt_regs(current);
}

unsigned long sp_arch_kernel_return_address(unsigned long word)
{
	return word & KERNEL_HALF ? word | GENMASK(63, vabits_actual) : word;
}

bool sp_arch_chain_is_over(const struct sp_kernel_frame *frame)
{
	return frame->fp == (unsigned long)&task_pt_regs(current)->stackframe;
}

/*
 * The interrupt stack's address is not exported. But if interrupted code was on
 * it then so are we, and a virtually mapped stack is aligned to its size.
 */
static bool find_stack(unsigned long address, struct sp_kernel_stack *stack)
{
	stack->low = (unsigned long)task_stack_page(current);
	stack->high = sp_arch_task_stack_end();
	if (address - stack->low >= THREAD_SIZE && IS_ENABLED(CONFIG_VMAP_STACK)) {
		stack->low = ALIGN_DOWN(current_stack_pointer, IRQ_STACK_SIZE);
		stack->high = stack->low + IRQ_STACK_SIZE;
	}
	return address >= stack->low && address < stack->high;
}

static bool read_record(unsigned long address, const struct sp_kernel_stack *stack,
			struct sp_frame_record *record)
{
	const struct sp_frame_record *saved = (const void *)address;

	if (!IS_ALIGNED(address, sizeof(long)) || address < stack->low ||
	    address > stack->high - sizeof(*saved))
		return false;
	record->fp = READ_ONCE_NOCHECK(saved->fp);
	record->ra = READ_ONCE_NOCHECK(saved->ra);
	return true;
}

bool sp_read_frame_record(unsigned long address, struct sp_frame_record *record)
{
	struct sp_kernel_stack stack;

	return find_stack(address, &stack) && read_record(address, &stack, record);
}

bool sp_arch_kernel_stack(unsigned long address, struct sp_kernel_stack *stack)
{
	unsigned long fp = (unsigned long)__builtin_frame_address(0);
	struct sp_kernel_stack found;
	struct sp_frame_record record;

	if (!find_stack(address, &found))
		return false;

	/* Our own chain leaves this stack where the one before it goes on. */
	*stack = found;
	while (read_record(fp, stack, &record) && (record.fp > fp || record.fp < stack->low))
		fp = record.fp;
	stack->next = fp - stack->low < IRQ_STACK_SIZE ? 0 : fp;
	return true;
}

static void start_at(const struct pt_regs *regs, struct sp_kernel_frame *frame)
{
	frame->pc = regs->pc;
	frame->sp = regs->sp;
	frame->fp = regs->regs[FP];
	frame->regs = regs;
}

void sp_arch_kernel_start(struct pt_regs *regs, struct sp_kernel_frame *frame,
			  struct sp_native *native)
{
	start_at(regs, frame);
	native->trace.interrupted = regs->pc;
}

/* Entry code puts a record in the saved registers. It repeats their pc and x29, or is empty. */
bool sp_arch_cross_exception(struct sp_kernel_frame *frame, const struct sp_kernel_stack *stack)
{
	const unsigned long start = frame->fp - offsetof(struct pt_regs, stackframe);
	const struct pt_regs *regs = (const void *)start;
	struct sp_frame_record record;

	if (start < stack->low || !read_record(frame->fp, stack, &record) ||
	    READ_ONCE_NOCHECK(regs->sp) != start + sizeof(*regs))
		return false;
	if ((record.fp || record.ra) && (record.fp != READ_ONCE_NOCHECK(regs->regs[FP]) ||
					 record.ra != READ_ONCE_NOCHECK(regs->pc)))
		return false;

	start_at(regs, frame);
	return true;
}

enum sp_step sp_arch_native_step(struct sp_native *native, struct sp_kernel_frame *frame)
{
	const unsigned int flags = sp_may_skip_caller(frame) ? STACKPROF_FRAME_GUESS : 0;
	struct sp_kernel_stack stack;
	struct sp_frame_record record;
	unsigned long pc;

	if (native->adrift)
		return SP_STEP_FAILED;
	if (sp_arch_chain_is_over(frame))
		return SP_STEP_ROOT;

	pc = sp_saved_trace_next(&native->trace);
	native->adrift = !pc || !find_stack(frame->fp, &stack) ||
			 !read_record(frame->fp, &stack, &record);
	if (native->adrift)
		return SP_STEP_FAILED;

	if (sp_arch_cross_exception(frame, &stack)) {
		frame->flags = flags | STACKPROF_FRAME_EXACT;
		return SP_STEP_TAKEN;
	}
	frame->pc = pc;
	frame->sp = frame->fp + sizeof(record);
	frame->fp = record.fp;
	frame->flags = flags;
	return SP_STEP_TAKEN;
}

bool sp_arch_caller_regs(struct pt_regs *regs, unsigned long pc, const void *frame)
{
	const struct sp_frame_record *record = frame;

	regs->pc = pc;
	regs->sp = (unsigned long)(record + 1);
	regs->regs[FP] = READ_ONCE_NOCHECK(record->fp);
	return true;
}

/* The in-tree unwinder is not exported for other tasks. */
enum stackprof_end sp_arch_walk_blocked(struct task_struct *task, u64 *frames, u32 room,
					u32 *nr_frames)
{
	const struct pt_regs *user = task_pt_regs(task);
	struct sp_kernel_stack stack = { (unsigned long)task_stack_page(task),
		(unsigned long)user };
	struct sp_kernel_frame frame = { .pc = thread_saved_pc(task), .fp = thread_saved_fp(task) };
	struct sp_frame_record record;
	enum sp_link link;

	for (*nr_frames = 0; *nr_frames < room;) {
		frame.pc = sp_arch_kernel_return_address(frame.pc);
		if (!sp_arch_is_kernel_text(frame.pc))
			return STACKPROF_END_BAD_FRAME;
		frames[(*nr_frames)++] = stackprof_frame(frame.pc, frame.flags);

		link = frame.regs ? sp_arch_kernel_link(frame.regs, &frame.pc) : SP_LINK_STALE;
		frame.regs = NULL;
		frame.flags = link == SP_LINK_CALLER ? STACKPROF_BY_LINK : STACKPROF_BY_CHAIN;
		if (link == SP_LINK_CALLER)
			continue;
		if (link == SP_LINK_UNSURE)
			frame.flags |= STACKPROF_FRAME_GUESS;

		/* A task that has never run has no record yet. */
		if (!frame.fp || frame.fp == (unsigned long)&user->stackframe)
			return STACKPROF_END_ROOT;
		if (!read_record(frame.fp, &stack, &record))
			return STACKPROF_END_BAD_FRAME;
		if (sp_arch_cross_exception(&frame, &stack)) {
			frame.flags |= STACKPROF_FRAME_EXACT;
		} else {
			frame.pc = record.ra;
			frame.fp = record.fp;
		}
	}
	return STACKPROF_END_DEPTH;
}
