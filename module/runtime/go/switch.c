// SPDX-License-Identifier: GPL-2.0
/*
 * Go's functions have rules like any others, but its runtime moves between stacks. Each thread
 * (an m) has a stack of its own, that of its g0, on which it runs the scheduler, C and the vDSO.
 * The goroutine that it left (curg) has saved where it was.
 *
 * A function that switches is a dead end in the table, whose rule still has the size of the
 * frame. That size holds on either stack, so all that is wanted here is the right sp.
 */
#include "module/runtime/walker.h"

/* These have not moved since Go 1.18, since assembly and cgo depend on them. */
#define G_STACK_LOW	0
#define G_STACK_HIGH	8
#define G_M		48
#define G_SCHED_SP	56
#define G_SCHED_PC	64
#define M_G0		0

#define X86_G_REG	14
#define ARM64_G_REG	28
/* From the thread pointer, in a program. */
#define X86_G_SLOT	(-8)
#define ARM64_G_SLOT	16
/* Where cgocallback keeps the earlier sched.sp of g0, and what an injected call pushes. */
#define ARM64_SAVED_SP	16
#define ARM64_INJECTED	16
/* A new thread has next to nothing on its stack. */
#define NEW_THREAD_BYTES 128
#define SAME_STACK_BYTES 4096

/* In @rt->carried. The second is where the next callback left g0's stack, if there was one. */
enum { CARRIED_M, CARRIED_G0_SP };

/* @size is that of the function's frame at this pc, with any return address. */
struct go_step {
	struct sp_runtimes *rt;
	const struct stackprof_go *go;
	const struct sp_mapping *mapping;
	struct sp_frame frame;
	u32 size;
	u64 m;
	u64 g0;
	u64 curg;
};

static bool is_on_stack_of(struct sp_runtimes *rt, u64 g, u64 sp)
{
	return g && sp >= sp_load_word(rt, g + G_STACK_LOW) &&
	       sp <= sp_load_word(rt, g + G_STACK_HIGH);
}

static bool try_m(struct go_step *s, u64 m)
{
	s->g0 = m ? sp_load_word(s->rt, m + M_G0) : 0;
	if (!s->g0 || sp_load_word(s->rt, s->g0 + G_M) != m)
		return false;
	s->m = m;
	s->curg = sp_load_word(s->rt, m + s->go->m_curg);
	return true;
}

static bool try_g(struct go_step *s, u64 g)
{
	struct sp_runtimes *rt = s->rt;
	const u64 sp = s->frame.sp;

	return g && try_m(s, sp_load_word(rt, g + G_M)) &&
	       (is_on_stack_of(rt, s->g0, sp) || is_on_stack_of(rt, s->curg, sp) ||
		is_on_stack_of(rt, g, sp));
}

/*
 * Go keeps the current g in a register, which the walk has not changed, and also beside the
 * thread pointer. C may have put anything there, so the g must own this stack.
 */
static bool find_m(struct go_step *s)
{
	struct sp_runtimes *rt = s->rt;
	const struct sp_walk *walk = rt->walk;
	const bool arm64 = sp_has_link_reg(walk);
	const bool found = try_m(s, rt->carried[CARRIED_M]) ||
			   try_g(s, walk->regs.r[arm64 ? ARM64_G_REG : X86_G_REG]) ||
			   try_g(s, sp_load_word(rt, rt->thread_pointer +
						     (arm64 ? ARM64_G_SLOT : X86_G_SLOT)));

	if (!found)
		s->m = 0;
	rt->carried[CARRIED_M] = s->m;
	rt->missed = false;
	return found;
}

static bool is_on_goroutine(const struct go_step *s)
{
	return is_on_stack_of(s->rt, s->curg, s->frame.sp);
}

/* Steps out of the function, whose frame is at @sp. With a link register, that is saved there. */
static bool step_out(struct go_step *s, u64 sp)
{
	struct sp_walk *walk = s->rt->walk;
	u64 ra;

	if (!sp_has_link_reg(walk))
		ra = sp_load_word(s->rt, sp + s->size - sizeof(u64));
	else if (s->size)
		ra = sp_load_word(s->rt, sp);
	else
		ra = sp_live_reg(walk, walk->abi->slot_reg[STACKPROF_SLOT_RA]);
	s->frame = (struct sp_frame) { ra, sp + s->size };
	if (ra)
		sp_leave_runtime(walk, &s->frame);
	return ra;
}

/* The goroutine is parked at a stand-in for the function that left it, with the same frame. */
static bool step_to_goroutine(struct go_step *s)
{
	const u64 pc = s->curg ? sp_load_word(s->rt, s->curg + G_SCHED_PC) : 0;
	const struct sp_mapping *mapping = s->mapping;

	return sp_extent_has(&s->go->parked, sp_file_offset(mapping, pc)) &&
	       step_out(s, sp_load_word(s->rt, s->curg + G_SCHED_SP));
}

/* If it is on g0 already, it jumps to its argument and leaves no frame. */
static bool step_systemstack(struct go_step *s)
{
	if (!find_m(s))
		return false;
	if (s->frame.exact && s->frame.sp != sp_load_word(s->rt, s->g0 + G_SCHED_SP))
		return step_out(s, s->frame.sp);
	return step_to_goroutine(s);
}

/* It saves the goroutine and how deep that was, since callbacks can move its stack. */
static bool step_cgocall(struct go_step *s)
{
	struct sp_runtimes *rt = s->rt;
	u64 g, depth;

	if (s->frame.exact)
		return find_m(s) &&
		       (is_on_goroutine(s) ? step_out(s, s->frame.sp) : step_to_goroutine(s));

	g = sp_load_word(rt, s->frame.sp + s->go->cgocall_g);
	depth = sp_load_word(rt, s->frame.sp + s->go->cgocall_depth);
	if (!g)
		return step_out(s, depth);
	rt->carried[CARRIED_M] = sp_load_word(rt, g + G_M);
	return step_out(s, sp_load_word(rt, g + G_STACK_HIGH) - depth);
}

/* It has a frame on each stack. That on g0 leads to C, and has the place of the one before. */
static bool step_callback(struct go_step *s)
{
	struct sp_runtimes *rt = s->rt;
	u64 sp = s->frame.sp;

	if (!find_m(s) && !s->frame.exact)
		return false;
	if (s->m && is_on_goroutine(s)) {
		sp = rt->carried[CARRIED_G0_SP] ?: sp_load_word(rt, s->g0 + G_SCHED_SP);
		rt->carried[CARRIED_G0_SP] =
			sp_load_word(rt, sp + (sp_has_link_reg(rt->walk) ? ARM64_SAVED_SP : 0));
	}
	return step_out(s, sp);
}

/* Once the scheduler runs, the thread's goroutine is not the one that called morestack. */
static bool is_scheduling(const struct go_step *s)
{
	const struct sp_walk *walk = s->rt->walk;
	u32 i;

	for (i = 0; i < walk->nr_frames && sp_spend(s->rt, 1); i++)
		if (stackprof_frame_object(walk->frames[i]) == s->mapping->object &&
		    sp_extent_has(&s->go->schedule, stackprof_frame_offset(walk->frames[i])))
			return true;
	return !s->curg;
}

/* The function that ran out of stack has no frame yet, and so may still have its link. */
static bool step_morestack(struct go_step *s)
{
	struct sp_runtimes *rt = s->rt;
	struct sp_walk *walk = rt->walk;
	struct sp_frame frame = { sp_load_word(rt, s->curg + G_SCHED_PC),
				  sp_load_word(rt, s->curg + G_SCHED_SP) };

	if (!frame.pc)
		return false;
	if (sp_has_link_reg(walk)) {
		frame.pc -= walk->abi->code_align;
		frame.exact = true;
	}
	sp_leave_runtime(walk, &frame);
	if (frame.exact)
		sp_set_reg(walk, walk->abi->slot_reg[STACKPROF_SLOT_RA],
			   sp_load_word(rt, s->curg + s->go->g_sched_lr));
	return true;
}

/* It notes its caller for Go's own profiler. A signal handler may have interrupted that. */
static bool step_vdso(struct go_step *s)
{
	struct sp_runtimes *rt = s->rt;
	struct sp_frame caller = {};

	if (!find_m(s))
		return false;
	caller.sp = sp_load_word(rt, s->m + s->go->m_vdso_sp);
	caller.pc = sp_load_word(rt, s->m + s->go->m_vdso_sp + sizeof(u64));
	if (!caller.sp || (caller.sp - s->frame.sp > SAME_STACK_BYTES &&
			   !is_on_stack_of(rt, s->g0, s->frame.sp)))
		return s->frame.exact && step_out(s, s->frame.sp);
	sp_leave_runtime(rt->walk, &caller);
	return true;
}

/* It returns to the instruction that was interrupted, whose link register the handler pushed. */
static bool step_injected(struct go_step *s)
{
	struct sp_walk *walk = s->rt->walk;

	if (!step_out(s, s->frame.sp))
		return false;
	walk->flags |= STACKPROF_FRAME_EXACT;
	if (sp_has_link_reg(walk)) {
		sp_set_reg(walk, walk->abi->slot_reg[STACKPROF_SLOT_RA],
			   sp_load_word(s->rt, s->frame.sp));
		sp_set_reg(walk, walk->abi->sp, s->frame.sp + ARM64_INJECTED);
	}
	return true;
}

static bool step_aligned(struct go_step *s)
{
	struct sp_walk *walk = s->rt->walk;
	u64 sp;

	return !s->frame.exact &&
	       !sp_walk_reg(walk, walk->abi->slot_reg[STACKPROF_SLOT_AUX], &sp) &&
	       sp - s->frame.sp < SAME_STACK_BYTES && step_out(s, sp);
}

/* Whether the stack starts here: that of the scheduler, or of a new thread. */
static bool is_root(struct go_step *s, enum stackprof_go_switch kind)
{
	switch (kind) {
	case STACKPROF_GO_MCALL:
		return !s->frame.exact || (find_m(s) && !is_on_goroutine(s));
	case STACKPROF_GO_MORESTACK:
		return find_m(s) && !is_on_goroutine(s) && is_scheduling(s);
	case STACKPROF_GO_CLONE:
		return !find_m(s) ||
		       sp_load_word(s->rt, s->g0 + G_STACK_HIGH) - s->frame.sp < NEW_THREAD_BYTES;
	default:
		return false;
	}
}

static bool step_switch(struct go_step *s, enum stackprof_go_switch kind)
{
	switch (kind) {
	case STACKPROF_GO_SYSTEMSTACK:
		return step_systemstack(s);
	case STACKPROF_GO_MCALL:
	case STACKPROF_GO_CLONE:
		return s->m && step_out(s, s->frame.sp);
	case STACKPROF_GO_MORESTACK:
		return s->m && (is_on_goroutine(s) ? step_out(s, s->frame.sp) : step_morestack(s));
	case STACKPROF_GO_CGOCALL:
		return step_cgocall(s);
	case STACKPROF_GO_CALLBACK:
		return step_callback(s);
	case STACKPROF_GO_VDSO:
		return step_vdso(s);
	case STACKPROF_GO_INJECTED:
		return step_injected(s);
	case STACKPROF_GO_ALIGNS:
		return step_aligned(s);
	default:
		return false;
	}
}

static enum sp_claim step(struct sp_runtimes *rt, const struct sp_mapping *mapping,
			  enum stackprof_end *end)
{
	struct sp_walk *walk = rt->walk;
	struct go_step s = { rt, &rt->layout->go, mapping, sp_current_frame(walk) };
	const u64 address = s.frame.pc - !s.frame.exact;
	unsigned int i;

	for (i = 0; i < STACKPROF_GO_MAX_SWITCHES; i++)
		if (sp_extent_has(&s.go->code[i], sp_file_offset(mapping, address)))
			break;
	if (i == STACKPROF_GO_MAX_SWITCHES || walk->sp_is_low)
		return SP_CLAIM_NONE;

	s.size = sp_rule_at(mapping, address)->cfa_offset;
	sp_add_frame(walk, stackprof_frame(s.frame.pc + mapping->bias, walk->flags));
	if (is_root(&s, s.go->kind[i])) {
		*end = STACKPROF_END_ROOT;
		return SP_CLAIM_ENDED;
	}
	if (step_switch(&s, s.go->kind[i]))
		return SP_CLAIM_STEPPED;
	*end = STACKPROF_END_NO_RULE;
	return SP_CLAIM_ENDED;
}

const struct sp_runtime sp_go = { .step = step };
