/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a port provides. It runs with interrupts off, in any context. Unless a task is given, it
 * concerns the current one; the memory of any other is current->mm. The port's own port.h defines:
 *
 *	struct sp_native	state of the in-tree unwinder
 *	SP_KERNEL_ABI		the struct sp_abi of the kernel's own code
 *	SP_KERNEL_KEEPS_FRAMES	whether every kernel function is on the frame chain
 *	SP_COUNTERS_GIVE_REGS	whether hardware counters interrupt with true registers
 *
 * A port that has one of the optional functions defines its name as a macro there.
 */
#ifndef _STACKPROF_ARCH_H
#define _STACKPROF_ARCH_H

#include <linux/mm_types.h>
#include <linux/ptrace.h>

#include "module/walker/walk.h"
#include "port.h"

/*
 * Sets the abi, regs and pc_mask of @walk from @regs, which are those of @task, and returns the
 * enum stackprof_abi. Clears STACKPROF_FRAME_EXACT in its flags if the pc lies past the code
 * that the task is in.
 */
u8 sp_arch_user_regs(struct sp_walk *walk, const struct task_struct *task,
		     const struct pt_regs *regs);

/* 0 if there is no vDSO. */
unsigned long sp_arch_vdso_start(const struct mm_struct *mm);

/* In an irq_work handler: the registers that it interrupted, or NULL. */
struct pt_regs *sp_arch_irq_regs(void);

/**
 * struct sp_kernel_frame - where a kernel walk stands
 * @pc: the frame's address
 * @sp: at or below everything in the frame
 * @fp: the frame chain's register
 * @flags: STACKPROF_FRAME_*
 * @regs: of interrupted code, until its link register has been looked at; else NULL
 * @has_record: that code was shown to be on the frame chain
 */
struct sp_kernel_frame {
	unsigned long pc;
	unsigned long sp;
	unsigned long fp;
	unsigned int flags;
	const struct pt_regs *regs;
	bool has_record;
};

/* Interrupted code may not be on the frame chain, and a step along it then skips a caller. */
static inline bool sp_may_skip_caller(const struct sp_kernel_frame *frame)
{
	return (frame->flags & STACKPROF_FRAME_EXACT) && !frame->has_record;
}

/* @next is where the stack that led to this one goes on, or 0. */
struct sp_kernel_stack {
	unsigned long low;
	unsigned long high;
	unsigned long next;
};

enum sp_step {
	SP_STEP_TAKEN,
	SP_STEP_ROOT,
	SP_STEP_FAILED,
};

/* Sets the pc, sp, fp and any regs of @frame, and prepares @native, which is zeroed. */
void sp_arch_kernel_start(struct pt_regs *regs, struct sp_kernel_frame *frame,
			  struct sp_native *native);

/*
 * Turn @frame into its caller, or leave it alone. After a failure, a fallback
 * moves @frame: the next call goes on from there, or fails again.
 */
enum sp_step sp_arch_native_step(struct sp_native *native, struct sp_kernel_frame *frame);

extern const struct sp_chain sp_arch_kernel_chain;

/* Whether the frame chain has no more callers to give after @frame. */
bool sp_arch_chain_is_over(const struct sp_kernel_frame *frame);

/* The end of the task's own stack, short of the user registers that are saved there. */
unsigned long sp_arch_task_stack_end(void);

/* The bounds of the interrupt or exception stack that holds @address. */
bool sp_arch_kernel_stack(unsigned long address, struct sp_kernel_stack *stack);

/* A word from a kernel stack, without any signature. */
unsigned long sp_arch_kernel_return_address(unsigned long word);

bool sp_arch_is_kernel_text(unsigned long address);

/* Optional: called once, when the module loads. */
#ifdef sp_arch_init
int sp_arch_init(void);
#else
static inline int sp_arch_init(void)
{
	return 0;
}
#endif

/* Optional: the register by which the task finds its thread-local storage. */
#ifdef sp_arch_thread_pointer
unsigned long sp_arch_thread_pointer(const struct task_struct *task);
#else
static inline unsigned long sp_arch_thread_pointer(const struct task_struct *task)
{
	return 0;
}
#endif

/* Optional: the kernel's copy of the vDSO, with its @size and @abi; or NULL. */
#ifdef sp_arch_vdso_image
const void *sp_arch_vdso_image(const struct mm_struct *mm, u64 *size, u8 *abi);
#else
static inline const void *sp_arch_vdso_image(const struct mm_struct *mm, u64 *size, u8 *abi)
{
	return NULL;
}
#endif

/*
 * Optional, under RCU: whether the kernel, whose stack is @frames, is halfway through
 * moving the task's pc and sp.
 */
#ifdef sp_arch_user_regs_torn
bool sp_arch_user_regs_torn(struct task_struct *task, const u64 *frames, u32 nr_frames);
#else
static inline bool sp_arch_user_regs_torn(struct task_struct *task, const u64 *frames,
					  u32 nr_frames)
{
	return false;
}
#endif

/* Optional: make the kernel's view of user bytes, at @mapped, agree with that at @address. */
#ifdef sp_arch_sync_alias
void sp_arch_sync_alias(const void *mapped, unsigned long address, size_t size);
#else
static inline void sp_arch_sync_alias(const void *mapped, unsigned long address, size_t size)
{
}
#endif

enum sp_link {
	SP_LINK_STALE,		/* the code is on the frame chain, which gives its caller */
	SP_LINK_CALLER,		/* it is not, and this is its caller */
	SP_LINK_UNSURE,
};

/* Optional: sets @ra to the link register of interrupted code, and says what that is worth. */
#ifdef sp_arch_kernel_link
enum sp_link sp_arch_kernel_link(const struct pt_regs *regs, unsigned long *ra);
#else
static inline enum sp_link sp_arch_kernel_link(const struct pt_regs *regs, unsigned long *ra)
{
	*ra = 0;
	return SP_LINK_UNSURE;
}
#endif

/* Optional: if @frame, on @stack, is an exception's entry, turn it into the interrupted one. */
#ifdef sp_arch_cross_exception
bool sp_arch_cross_exception(struct sp_kernel_frame *frame, const struct sp_kernel_stack *stack);
#else
static inline bool sp_arch_cross_exception(struct sp_kernel_frame *frame,
					   const struct sp_kernel_stack *stack)
{
	return false;
}
#endif

/*
 * Optional: sets the registers that a kernel walk needs to what they will be when a function
 * returns to @pc. @frame is that function's __builtin_frame_address(0).
 */
#ifdef sp_arch_caller_regs
bool sp_arch_caller_regs(struct pt_regs *regs, unsigned long pc, const void *frame);
#else
static inline bool sp_arch_caller_regs(struct pt_regs *regs, unsigned long pc, const void *frame)
{
	return false;
}
#endif

/*
 * Optional, where a walk cannot be sure of the caller of a function that has only just been
 * entered: turns @regs into what they will be when it returns.
 */
#ifdef sp_arch_leave_function
bool sp_arch_leave_function(struct pt_regs *regs);
#else
static inline bool sp_arch_leave_function(struct pt_regs *regs)
{
	return false;
}
#endif

/* Optional: the kernel part of a task that is on no CPU, and is kept from getting one. */
#ifdef sp_arch_walk_blocked
enum stackprof_end sp_arch_walk_blocked(struct task_struct *task, u64 *frames, u32 room,
					u32 *nr_frames);
#else
static inline enum stackprof_end sp_arch_walk_blocked(struct task_struct *task, u64 *frames,
						      u32 room, u32 *nr_frames)
{
	*nr_frames = 0;
	return STACKPROF_END_NO_RULE;
}
#endif

/* A call that user code has just made. */
struct sp_user_call {
	unsigned long arguments[STACKPROF_PROBE_ARGUMENTS];
	unsigned long return_address;
};

/* Optional: from @regs at the first instruction of a function. This one may sleep. */
#ifdef sp_arch_user_call
bool sp_arch_user_call(const struct pt_regs *regs, struct sp_user_call *call);
#else
static inline bool sp_arch_user_call(const struct pt_regs *regs, struct sp_user_call *call)
{
	return false;
}
#endif

/* Optional: a port has its own where the kernel's cannot be trusted. */
#ifdef sp_arch_copy_nofault
long sp_arch_copy_nofault(void *to, const void *from, size_t size);
#else
#define sp_arch_copy_nofault copy_from_kernel_nofault
#endif

#endif /* _STACKPROF_ARCH_H */
