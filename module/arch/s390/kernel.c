// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/task_stack.h>
#include <asm/irq_regs.h>

#include "module/arch/arch.h"

#define R14	14
#define R15	15

/* The kernel packs its stack, so frames overlap: the next one is only known to be higher. */
const struct sp_chain sp_arch_kernel_chain = {
	.reg = R15,
	.next = offsetof(struct stack_frame, back_chain),
	.ra = offsetof(struct stack_frame, gprs[8]),
	.ra_in_next = true,
	.size = sizeof(long),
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
	return word;
}

bool sp_arch_chain_is_over(const struct sp_kernel_frame *frame)
{
	return frame->fp + STACK_FRAME_OVERHEAD == sp_arch_task_stack_end();
}

static void start_at(const struct pt_regs *regs, struct sp_kernel_frame *frame)
{
	frame->pc = regs->psw.addr;
	frame->sp = regs->gprs[R15];
	frame->fp = frame->sp;
	frame->regs = regs;
}

void sp_arch_kernel_start(struct pt_regs *regs, struct sp_kernel_frame *frame,
			  struct sp_native *native)
{
	start_at(regs, frame);
	native->first = regs;
}

/* Entry code ends the back chain just below the saved registers, and those below the old sp. */
bool sp_arch_cross_exception(struct sp_kernel_frame *frame, const struct sp_kernel_stack *stack)
{
	const struct stack_frame *entry = (const void *)frame->fp;
	const struct pt_regs *regs = (const void *)(entry + 1);

	if (!IS_ALIGNED(frame->fp, sizeof(long)) || (unsigned long)(regs + 1) > stack->high ||
	    READ_ONCE_NOCHECK(entry->back_chain) ||
	    READ_ONCE_NOCHECK(regs->gprs[R15]) != (unsigned long)(regs + 1) ||
	    !sp_arch_is_kernel_text(READ_ONCE_NOCHECK(regs->psw.addr)))
		return false;

	start_at(regs, frame);
	return true;
}

/*
 * After interrupted code, the unwinder offers whatever is in the slot for r14, as
 * unreliable. That is only of use if the code itself has not told who called it.
 */
enum sp_step sp_arch_native_step(struct sp_native *native, struct sp_kernel_frame *frame)
{
	const bool unsure = sp_may_skip_caller(frame);
	struct unwind_state *state = &native->state;

	if (native->adrift)
		return SP_STEP_FAILED;
	if (native->first)
		__unwind_start(state, current, native->first, 0);
	native->first = NULL;

	while (!unwind_done(state) && unwind_next_frame(state) && !state->reliable && !unsure)
		;
	if (unwind_done(state) && !unwind_error(state))
		return SP_STEP_ROOT;
	native->adrift = !unwind_get_return_address(state);
	if (native->adrift)
		return SP_STEP_FAILED;

	frame->pc = state->ip;
	frame->sp = state->sp;
	frame->fp = state->sp;
	frame->regs = state->regs;
	frame->flags = (unsure ? STACKPROF_FRAME_GUESS : 0) |
		       (state->regs ? STACKPROF_FRAME_EXACT : 0);
	return SP_STEP_TAKEN;
}

/* The address of a frame is that of its back chain. */
bool sp_arch_caller_regs(struct pt_regs *regs, unsigned long pc, const void *frame)
{
	*regs = (struct pt_regs) {
		.psw.addr = pc,
		.gprs[R15] = (unsigned long)frame - offsetof(struct stack_frame, back_chain),
	};
	return true;
}

bool sp_arch_leave_function(struct pt_regs *regs)
{
	regs->psw.addr = regs->gprs[R14];
	return true;
}

enum stackprof_end sp_arch_walk_blocked(struct task_struct *task, u64 *frames, u32 room,
					u32 *nr_frames)
{
	struct unwind_state state;
	unsigned int flags;

	*nr_frames = 0;
	unwind_for_each_frame(&state, task, NULL, 0) {
		if (!unwind_get_return_address(&state))
			return STACKPROF_END_NO_RULE;
		if (*nr_frames == room)
			return STACKPROF_END_DEPTH;
		flags = (state.reliable ? 0 : STACKPROF_FRAME_GUESS) |
			(state.regs ? STACKPROF_FRAME_EXACT : 0);
		frames[(*nr_frames)++] = stackprof_frame(state.ip, flags);
	}
	return unwind_error(&state) ? STACKPROF_END_NO_RULE : STACKPROF_END_ROOT;
}

/* get_stack_info() is not exported, but starting the unwinder calls it. */
bool sp_arch_kernel_stack(unsigned long address, struct sp_kernel_stack *stack)
{
	struct pt_regs regs = { .gprs[R15] = address };
	struct unwind_state state;

	__unwind_start(&state, current, &regs, 0);
	if (unwind_done(&state) || state.stack_info.type == STACK_TYPE_TASK)
		return false;

	/* Each starts with room for registers, and a frame that leads to the stack before. */
	stack->low = state.stack_info.begin;
	stack->high = state.stack_info.end - sizeof(struct pt_regs);
	stack->next = READ_ONCE_NOCHECK(((struct stack_frame *)stack->high - 1)->back_chain);
	return address < stack->high;
}

/* Nor is __kernel_text_address(), but the unwinder applies it to the address that it holds. */
bool sp_arch_is_kernel_text(unsigned long address)
{
	struct unwind_state state;

	state.stack_info.type = STACK_TYPE_TASK;
	state.ip = address;
	return IS_ALIGNED(address, 2) && unwind_get_return_address(&state);
}
