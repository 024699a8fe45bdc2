// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/task_stack.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>

#include "module/arch/arch.h"
#include "module/base/compat.h"

#define ROOT_WORDS	8

const struct sp_chain sp_arch_kernel_chain = { .next = 0, .ra = 8, .size = 16, .exact_sp = true };

void sp_arch_kernel_start(struct pt_regs *regs, struct sp_kernel_frame *frame,
			  struct sp_native *native)
{
	frame->pc = regs->ip;
	frame->sp = regs->sp;
	frame->fp = regs->bp;
	native->first = regs;
}

unsigned long sp_arch_task_stack_end(void)
{
	return (unsigned long)task_pt_regs(current);
}

/* get_stack_info() is not exported, but starting the unwinder calls it. */
static noinline struct stack_info stack_at(unsigned long address)
{
	struct pt_regs regs = { .sp = address, .bp = address, .cs = __KERNEL_CS };
	struct unwind_state state;

	unwind_start(&state, current, &regs, NULL);
	if (address < (unsigned long)state.stack_info.begin ||
	    address >= (unsigned long)state.stack_info.end)
		return (struct stack_info) {};
	return state.stack_info;
}

#ifdef CONFIG_UNWINDER_ORC

static void get_position(const struct unwind_state *state, struct sp_kernel_frame *frame)
{
	frame->sp = state->sp;
	frame->fp = state->bp;
}

/* The empty bounds make the unwinder look the stack up. */
static bool set_position(struct unwind_state *state, const struct sp_kernel_frame *frame)
{
	state->stack_info = (struct stack_info) { .type = STACK_TYPE_TASK };
	state->stack_mask = 0;
	state->ip = frame->pc;
	state->sp = frame->sp;
	state->bp = frame->fp;
	state->regs = NULL;
	state->prev_regs = NULL;
	state->signal = false;
	return true;
}

static bool may_skip_caller(const struct pt_regs *regs)
{
	return false;
}

/*
 * The ORC data of the function-graph tracer's return hook is wrong at some instructions.
 * unwind_start() would take the first step at once, with no chance to rehearse it.
 */
static bool start_without_step(struct unwind_state *state, struct pt_regs *regs)
{
	if (likely(!sp_task_is_graph_traced(current)))
		return false;
	*state = (struct unwind_state) {
		.stack_info = stack_at(regs->sp), .task = current,
		.signal = true, .full_regs = true, .regs = regs,
		.sp = regs->sp, .bp = regs->bp, .ip = regs->ip,
	};
	return state->stack_info.begin;
}

#else

#define CALLEE_SAVED_REGS	6
#define LONGEST_FUNCTION	SZ_8K

static void get_position(const struct unwind_state *state, struct sp_kernel_frame *frame)
{
	frame->sp = (unsigned long)state->bp;
	frame->fp = 0;
}

static bool set_position(struct unwind_state *state, const struct sp_kernel_frame *frame)
{
	return false;
}

static bool start_without_step(struct unwind_state *state, struct pt_regs *regs)
{
	return false;
}

/* Retpolines and trampolines start with a call, a jump or a fence, and pass the call on. */
static bool is_thunk(unsigned long address)
{
	u16 code;

	return get_kernel_nofault(code, (u16 *)address) || code == 0xae0f || code == 0xff41 ||
	       memchr("\xe8\xe9\xff", code & 0xff, 3);
}

/* Whether @word can be the return address of the function that holds @pc. */
static bool may_return_from(unsigned long word, unsigned long pc)
{
	u8 code[SP_CALL_BYTES];
	enum sp_call call;
	s64 target;

	if (!sp_arch_is_kernel_text(word) ||
	    copy_from_kernel_nofault(code, (void *)word - sizeof(code), sizeof(code)))
		return false;
	call = SP_KERNEL_ABI.decode_call(code, &target);
	if (call != SP_CALL_DIRECT)
		return call == SP_CALL_INDIRECT;
	return pc - (word + target) < LONGEST_FUNCTION || is_thunk(word + target);
}

/*
 * The chain leaves out the caller of code that has no frame record. That code's return
 * address then lies below the record that rbp names, over the registers that it saved.
 */
static bool may_skip_caller(const struct pt_regs *regs)
{
	const unsigned long *at = (const unsigned long *)regs->sp;
	unsigned long word;
	unsigned int i;

	for (i = 0; i <= CALLEE_SAVED_REGS && (unsigned long)&at[i] != regs->bp; i++)
		if (get_kernel_nofault(word, &at[i]) || may_return_from(word, regs->ip))
			return true;
	return false;
}

bool sp_arch_leave_function(struct pt_regs *regs)
{
	regs->ip = READ_ONCE_NOCHECK(*(unsigned long *)regs->sp);
	regs->sp += sizeof(long);
	return true;
}

#endif

/*
 * The unwinder also ends without an error at some trampolines, and where rbp leads off
 * the stack. A true root has at most a few words above it, or is in entry code that
 * has yet to reach a stack of the kernel's own.
 */
static enum sp_step judge_end(const struct sp_kernel_frame *frame)
{
	struct stack_info stack;

	if (frame->sp - (unsigned long)task_stack_page(current) < THREAD_SIZE)
		return frame->sp + ROOT_WORDS * sizeof(long) >= sp_arch_task_stack_end() ?
		       SP_STEP_ROOT : SP_STEP_FAILED;
	if (!(frame->flags & STACKPROF_FRAME_EXACT) || (frame->flags & STACKPROF_FRAME_GUESS))
		return SP_STEP_FAILED;
	stack = stack_at(frame->sp);
	if (stack.begin && stack.end - stack.begin > sizeof(struct entry_stack) / sizeof(long))
		return SP_STEP_FAILED;
	return SP_STEP_ROOT;
}

/* A guess or a false rule leads to nonsense, which the unwinder logs unless it has an error. */
static noinline enum sp_step rehearse(const struct unwind_state *state,
				      const struct sp_kernel_frame *frame)
{
	struct unwind_state trial = *state;

	trial.error = true;
	return unwind_next_frame(&trial) ? SP_STEP_TAKEN : judge_end(frame);
}

static enum sp_step advance(struct sp_native *native, const struct sp_kernel_frame *frame)
{
	struct unwind_state *state = &native->state;
	struct pt_regs *first = native->first;
	enum sp_step trial;

	native->first = NULL;
	if (first && !start_without_step(state, first)) {
		unwind_start(state, current, first, NULL);
	} else {
		if (unlikely(native->adrift) && !set_position(state, frame))
			return SP_STEP_FAILED;
		native->resumed |= native->adrift;
		trial = unlikely(native->resumed || sp_task_is_graph_traced(current)) ?
			rehearse(state, frame) : SP_STEP_TAKEN;
		if (trial != SP_STEP_TAKEN)
			return trial;
		state->error = false;
		unwind_next_frame(state);
	}

	/* Where there is no ORC data it follows rbp, with no check; our own fallback checks. */
	if (unwind_error(state))
		return SP_STEP_FAILED;
	return unwind_done(state) ? judge_end(frame) : SP_STEP_TAKEN;
}

enum sp_step sp_arch_native_step(struct sp_native *native, struct sp_kernel_frame *frame)
{
	struct unwind_state *state = &native->state;
	const struct pt_regs *interrupted = !(frame->flags & STACKPROF_FRAME_EXACT) ? NULL :
					    native->first ?: unwind_get_entry_regs(state, NULL);
	enum sp_step result = advance(native, frame);
	struct pt_regs *regs = unwind_get_entry_regs(state, NULL);
	unsigned long pc;

	native->adrift = true;
	if (result != SP_STEP_TAKEN)
		return result;
	if (regs && user_mode(regs))
		return SP_STEP_ROOT;
	pc = unwind_get_return_address(state);
	if (!pc)
		return SP_STEP_FAILED;

	native->adrift = false;
	frame->pc = pc;
	frame->flags = regs ? STACKPROF_FRAME_EXACT : 0;
	if (interrupted && may_skip_caller(interrupted))
		frame->flags |= STACKPROF_BY_CHAIN | STACKPROF_FRAME_GUESS;
	get_position(state, frame);
	return SP_STEP_TAKEN;
}

bool sp_arch_caller_regs(struct pt_regs *regs, unsigned long pc, const void *frame)
{
	*regs = (struct pt_regs) {
		.ip = pc,
		.sp = (unsigned long)frame + sp_arch_kernel_chain.size,
		.bp = READ_ONCE_NOCHECK(*(const unsigned long *)frame),
		.cs = __KERNEL_CS,
	};
	return true;
}

enum stackprof_end sp_arch_walk_blocked(struct task_struct *task, u64 *frames, u32 room,
					u32 *nr_frames)
{
	const struct pt_regs *regs, *interrupted = NULL;
	struct unwind_state state;
	unsigned int flags;
	unsigned long pc;

	*nr_frames = 0;
	for (unwind_start(&state, task, NULL, NULL); !unwind_done(&state);
	     unwind_next_frame(&state), interrupted = regs) {
		regs = unwind_get_entry_regs(&state, NULL);
		if (regs && user_mode((struct pt_regs *)regs))
			break;
		pc = unwind_get_return_address(&state);
		if (!pc || unwind_error(&state))
			return STACKPROF_END_NO_RULE;
		if (*nr_frames == room)
			return STACKPROF_END_DEPTH;

		flags = regs ? STACKPROF_FRAME_EXACT : 0;
		if (interrupted && may_skip_caller(interrupted))
			flags |= STACKPROF_BY_CHAIN | STACKPROF_FRAME_GUESS;
		frames[(*nr_frames)++] = stackprof_frame(pc, flags);
	}
	return unwind_error(&state) ? STACKPROF_END_NO_RULE : STACKPROF_END_ROOT;
}

/* Entry code leaves the address of its saved registers in rbp, with bit 0 set. */
bool sp_arch_chain_is_over(const struct sp_kernel_frame *frame)
{
	const unsigned long end = sp_arch_task_stack_end();

	return SP_KERNEL_KEEPS_FRAMES && (frame->fp == (end | 1) || frame->sp == end);
}

bool sp_arch_kernel_stack(unsigned long address, struct sp_kernel_stack *stack)
{
	const struct stack_info found = stack_at(address);

	if (!found.begin || found.begin == task_stack_page(current))
		return false;

	stack->low = (unsigned long)found.begin;
	stack->high = (unsigned long)found.end;
	stack->next = (unsigned long)found.next_sp;
	return true;
}

unsigned long sp_arch_kernel_return_address(unsigned long word)
{
	return word;
}

/* __kernel_text_address() is not exported, but the unwinder applies it to its own address. */
bool sp_arch_is_kernel_text(unsigned long address)
{
	struct unwind_state state;

	state.stack_info.type = STACK_TYPE_TASK;
	state.ip = address;
	return address >= __START_KERNEL_map && unwind_get_return_address(&state);
}

/* The irq_work vector does not call set_irq_regs(). */
struct pt_regs *sp_arch_irq_regs(void)
{
	struct unwind_state state;
	struct pt_regs *regs;
	bool partial;

	for (unwind_start(&state, current, NULL, NULL); !unwind_done(&state);
	     unwind_next_frame(&state)) {
		regs = unwind_get_entry_regs(&state, &partial);
		if (regs)
			return partial ? NULL : regs;
	}
	return NULL;
}
