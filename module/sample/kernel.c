// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include "module/arch/arch.h"
#include "module/sample/kernel.h"

/* Interrupt, exception and task stacks lead to one another; a longer way is a loop. */
#define MAX_STACKS	6

/**
 * struct kernel_walk - the iterator
 * @frame: the current frame
 * @native: the in-tree unwinder
 * @stack: the stack that the fallbacks are on; empty until they need it
 * @nr_stacks: stacks that they have entered
 * @nr_scanned: frames that came from the scan
 * @at_entry: the first frame has only just been called, and its link register not yet looked at
 * @guessed: some frame is a guess
 * @end: once a step has failed, why
 */
struct kernel_walk {
	struct sp_kernel_frame frame;
	struct sp_native native;
	struct sp_kernel_stack stack;
	unsigned int nr_stacks;
	unsigned int nr_scanned;
	bool at_entry;
	bool guessed;
	enum stackprof_end end;
};

static bool on_stack_range(const struct sp_kernel_stack *stack, unsigned long address)
{
	return address >= stack->low && address < stack->high;
}

static bool enter_stack(struct kernel_walk *walk, unsigned long address)
{
	const struct sp_kernel_stack task_stack = {
		.low = (unsigned long)task_stack_page(current),
		.high = sp_arch_task_stack_end(),
	};

	if (on_stack_range(&walk->stack, address))
		return true;
	if (walk->nr_stacks++ == MAX_STACKS)
		return false;
	if (!on_stack_range(&task_stack, address))
		return sp_arch_kernel_stack(address, &walk->stack);
	walk->stack = task_stack;
	return true;
}

/* Stacks have KASAN's red zones between their variables. */
static bool read_stack(struct kernel_walk *walk, unsigned long address, unsigned long *word)
{
	if (!IS_ALIGNED(address, sizeof(long)) || !enter_stack(walk, address))
		return false;
	*word = READ_ONCE_NOCHECK(*(unsigned long *)address);
	return true;
}

static bool follows_call(unsigned long address)
{
	u8 code[SP_CALL_BYTES];
	s64 target;

	return !sp_arch_copy_nofault(code, (void *)address - sizeof(code), sizeof(code)) &&
	       SP_KERNEL_ABI.decode_call(code, &target) != SP_CALL_NONE;
}

/* Where calls leave the return address in a register, a leaf's caller is on no stack. */
static bool step_by_link(struct kernel_walk *walk, const struct stackprof_settings *settings)
{
	struct sp_kernel_frame *frame = &walk->frame;
	unsigned int flags = STACKPROF_BY_LINK;
	enum sp_link link;
	unsigned long ra;

	link = sp_arch_kernel_link(frame->regs, &ra);
	/* A kprobe's breakpoint hides the code that would tell. */
	if (walk->at_entry)
		link = SP_LINK_CALLER;
	walk->at_entry = false;
	frame->regs = NULL;
	frame->has_record = link == SP_LINK_STALE;
	if (frame->has_record || !sp_arch_is_kernel_text(ra) || !follows_call(ra))
		return false;

	if (link == SP_LINK_UNSURE || settings->kernel_unwinder == STACKPROF_UNWINDER_SCAN) {
		if (ra == frame->pc || walk->nr_scanned >= settings->scan_depth)
			return false;
		walk->nr_scanned++;
		flags |= STACKPROF_FRAME_GUESS;
	}
	frame->pc = ra;
	frame->flags = flags;
	return true;
}

static enum sp_step step_by_chain(struct kernel_walk *walk)
{
	const struct sp_chain *chain = &sp_arch_kernel_chain;
	struct sp_kernel_frame *frame = &walk->frame;
	unsigned int flags = STACKPROF_BY_CHAIN;
	unsigned long next, ra;

	walk->end = STACKPROF_END_BAD_FRAME;
	if (chain->reg == SP_NO_REG)
		return SP_STEP_FAILED;
	if (sp_arch_chain_is_over(frame))
		return SP_STEP_ROOT;
	if (!enter_stack(walk, frame->fp) ||
	    (on_stack_range(&walk->stack, frame->sp) && frame->fp < frame->sp))
		return SP_STEP_FAILED;

	/* Interrupted code may not have pushed its record yet. */
	if (!SP_KERNEL_KEEPS_FRAMES || sp_may_skip_caller(frame))
		flags |= STACKPROF_FRAME_GUESS;
	if (sp_arch_cross_exception(frame, &walk->stack)) {
		frame->flags = flags | STACKPROF_FRAME_EXACT;
		return SP_STEP_TAKEN;
	}

	if (!read_stack(walk, frame->fp + chain->next, &next) ||
	    !read_stack(walk, (chain->ra_in_next ? next : frame->fp) + chain->ra, &ra))
		return SP_STEP_FAILED;

	ra = sp_arch_kernel_return_address(ra);
	if (!sp_arch_is_kernel_text(ra))
		return SP_STEP_FAILED;

	/* What follows no call is a tracer's trampoline, where the true caller should be. */
	if (!follows_call(ra))
		flags |= STACKPROF_FRAME_GUESS | STACKPROF_FRAME_EXACT;
	frame->flags = flags;
	frame->pc = ra;
	frame->sp = frame->fp + chain->size;
	frame->fp = next;
	return SP_STEP_TAKEN;
}

/* With @picky, the scan wants a frame that the in-tree unwinder could go on from. */
static enum sp_step step_by_scan(struct kernel_walk *walk, unsigned int scan_depth, bool picky)
{
	struct sp_kernel_frame *frame = &walk->frame;
	bool after_link = (frame->flags & STACKPROF_FRAME_METHOD) == STACKPROF_BY_LINK;
	unsigned long at = ALIGN(frame->sp, sizeof(long)), word;

	for (;; at += sizeof(long)) {
		if (at == walk->stack.high && walk->stack.next)
			at = ALIGN(walk->stack.next, sizeof(long));
		/* Having found nothing at all is not the same as having found the root. */
		if (at == sp_arch_task_stack_end()) {
			walk->end = STACKPROF_END_NO_RULE;
			return walk->guessed ? SP_STEP_ROOT : SP_STEP_FAILED;
		}
		if (!read_stack(walk, at, &word)) {
			walk->end = STACKPROF_END_UNREADABLE;
			return SP_STEP_FAILED;
		}

		word = sp_arch_kernel_return_address(word);
		/* The link register again, saved by a function that was no leaf. */
		if (after_link && word == frame->pc) {
			after_link = false;
			continue;
		}
		if (sp_arch_is_kernel_text(word) && (!picky || follows_call(word)))
			break;
	}

	walk->end = STACKPROF_END_DEPTH;
	if (walk->nr_scanned++ == scan_depth)
		return SP_STEP_FAILED;
	frame->pc = word;
	frame->sp = at + sizeof(long);
	frame->flags = STACKPROF_BY_SCAN | STACKPROF_FRAME_GUESS;
	return SP_STEP_TAKEN;
}

static enum sp_step step(struct kernel_walk *walk, const struct stackprof_settings *settings)
{
	const enum stackprof_unwinder method = settings->kernel_unwinder;
	const bool any = method == STACKPROF_UNWINDER_AUTO;
	enum sp_step result = SP_STEP_FAILED;

	if (walk->frame.regs && step_by_link(walk, settings))
		return SP_STEP_TAKEN;

	walk->end = STACKPROF_END_NO_RULE;
	if (any || method == STACKPROF_UNWINDER_TABLE)
		result = sp_arch_native_step(&walk->native, &walk->frame);
	if (likely(result != SP_STEP_FAILED))
		return result;

	if (any || method == STACKPROF_UNWINDER_CHAIN)
		result = step_by_chain(walk);
	if (result == SP_STEP_FAILED && (any || method == STACKPROF_UNWINDER_SCAN))
		result = step_by_scan(walk, settings->scan_depth, any);
	return result;
}

enum stackprof_end sp_walk_kernel(struct pt_regs *regs, enum sp_start start,
				  const struct stackprof_settings *settings, u64 *frames,
				  u32 *nr_frames)
{
	struct kernel_walk walk = { .frame.flags = STACKPROF_BY_REGS | STACKPROF_FRAME_EXACT };
	enum sp_step result;
	u32 count = 0;

	sp_arch_kernel_start(regs, &walk.frame, &walk.native);
	walk.at_entry = start == SP_START_AT_ENTRY;
	if (start == SP_START_AT_CALL) {
		walk.frame.flags = STACKPROF_BY_TABLE;
		walk.frame.regs = NULL;
	}
	do {
		frames[count++] = stackprof_frame(walk.frame.pc, walk.frame.flags);
		walk.guessed |= walk.frame.flags & STACKPROF_FRAME_GUESS;
		result = step(&walk, settings);
	} while (result == SP_STEP_TAKEN && count < settings->max_depth);

	*nr_frames = count;
	if (result == SP_STEP_FAILED)
		return walk.end;
	return result == SP_STEP_ROOT ? STACKPROF_END_ROOT : STACKPROF_END_DEPTH;
}
