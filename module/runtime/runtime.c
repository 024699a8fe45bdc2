// SPDX-License-Identifier: GPL-2.0
/* Finds the runtime that a frame belongs to, and calls its walker. */
#include "module/runtime/walker.h"

/* A unit is about ten instructions. This is enough to define some 3,000 functions in a walk. */
#define FUEL	(768 * 1024)

static const struct sp_runtime *const runtimes[STACKPROF_NR_RUNTIMES] = {
	[STACKPROF_RUNTIME_CPYTHON] = &sp_cpython,
	[STACKPROF_RUNTIME_HOTSPOT] = &sp_hotspot,
	[STACKPROF_RUNTIME_V8] = &sp_v8,
	[STACKPROF_RUNTIME_GO] = &sp_go,
};

bool sp_layout_check(const struct stackprof_layout *layout)
{
	const struct sp_runtime *runtime;

	if (sizeof(long) != sizeof(u64) || layout->runtime >= STACKPROF_NR_RUNTIMES)
		return false;
	runtime = runtimes[layout->runtime];
	if (layout->abi != STACKPROF_ABI_X86_64 && layout->abi != STACKPROF_ABI_ARM64 &&
	    (layout->abi != STACKPROF_ABI_S390X || !runtime->collect))
		return false;
	return !runtime->check || runtime->check(layout);
}

bool sp_layout_has_class(const struct stackprof_layout *layout, enum sp_runtime_class class)
{
	const struct sp_runtime *runtime = runtimes[layout->runtime];

	return class == SP_JIT ? runtime->generates_code : !!runtime->collect;
}

static void begin(struct sp_runtimes *rt)
{
	struct sp_walk *walk = rt->walk;
	unsigned int i;

	if (walk->met & SP_MET_RUNTIME)
		return;
	walk->met |= SP_MET_RUNTIME;
	rt->jit.size = 0;
	rt->jit_sought = false;
	rt->fuel = FUEL;
	rt->full = false;
	rt->carried[0] = 0;
	rt->carried[1] = 0;
	rt->ranges[0] = sp_fetchable((struct sp_range) {
		walk->window.start, walk->window.size, walk->window.bias
	});
	rt->nr_ranges = 1;
	rt->last_range = rt->ranges;
	rt->unreached = 0;
	rt->nr_faults = 0;
	for (i = 0; i < SP_NR_NEAR; i++)
		rt->near[i].size = 0;
	rt->first_serial = rt->next_serial;
	rt->ops->begin(rt);
}

/* NULL if @mapping is of no part of the file that the layout describes. */
static const struct sp_runtime *select_runtime(struct sp_runtimes *rt,
					       const struct sp_mapping *mapping)
{
	const struct stackprof_layout *layout = mapping->layout;
	unsigned int i;

	for (i = 0; i < STACKPROF_MAX_SEGMENTS; i++) {
		const struct stackprof_extent *segment = &layout->segments[i];

		if ((u64)mapping->offset + mapping->size <= segment->offset ||
		    mapping->offset >= (u64)segment->offset + segment->size)
			continue;
		rt->layout = layout;
		rt->bias = mapping->start - mapping->offset +
			segment->offset - layout->addresses[i];
		rt->missed = false;
		return runtimes[layout->runtime];
	}
	return NULL;
}

static void collect_overlay(struct sp_runtimes *rt, const struct sp_mapping *mapping)
{
	const struct sp_runtime *runtime = select_runtime(rt, mapping);
	struct sp_overlay *overlay = &rt->overlay;

	rt->walk->met |= SP_MET_INTERPRETER;
	if (!runtime)
		return;
	overlay->head = (struct stackprof_overlay) { .object = mapping->object };
	overlay->next = 0;
	overlay->head.end = runtime->collect(rt);
	if (overlay->head.nr_groups || overlay->head.end)
		rt->walk->overlay = overlay;
}

static struct sp_runtimes *runtimes_of(struct sp_walk *walk)
{
	return container_of(walk->hooks, struct sp_runtimes, hooks);
}

static void meet(struct sp_walk *walk, const struct sp_mapping *mapping)
{
	const struct sp_runtime *runtime = runtimes[mapping->layout->runtime];
	struct sp_runtimes *rt = runtimes_of(walk);

	if (runtime->collect && !(walk->met & SP_MET_INTERPRETER)) {
		begin(rt);
		rt->ops->met(rt, SP_INTERPRETER, mapping->start);
		collect_overlay(rt, mapping);
	} else if (runtime->generates_code) {
		begin(rt);
		if (rt->jit.size)
			return;
		rt->ops->met(rt, SP_JIT, mapping->start);
		rt->jit = *mapping;
	}
}

void sp_runtimes_seek_overlay(struct sp_runtimes *rt)
{
	struct sp_mapping mapping;

	if (rt->walk->met & SP_MET_INTERPRETER)
		return;
	begin(rt);
	if (rt->ops->find(rt, SP_INTERPRETER, &mapping))
		collect_overlay(rt, &mapping);
}

static enum sp_claim step(struct sp_walk *walk, const struct sp_mapping *mapping,
			  enum stackprof_end *end)
{
	const struct sp_mapping *owner = mapping;
	struct sp_runtimes *rt = runtimes_of(walk);
	const struct sp_runtime *runtime;

	begin(rt);
	if (!mapping || !mapping->object) {
		if (!rt->jit.size && !rt->jit_sought && !rt->ops->find(rt, SP_JIT, &rt->jit))
			rt->jit.size = 0;
		rt->jit_sought = true;
		owner = &rt->jit;
	}
	runtime = owner->size ? select_runtime(rt, owner) : NULL;
	if (!runtime || !runtime->step)
		return SP_CLAIM_NONE;
	/* A step need not add a frame, so this is what bounds their number. */
	if (!sp_spend(rt, SP_COST_LOOKUP)) {
		*end = STACKPROF_END_DEPTH;
		return SP_CLAIM_ENDED;
	}
	return runtime->step(rt, mapping, end);
}

void sp_runtimes_init(struct sp_runtimes *rt, const struct sp_runtime_ops *ops,
		      struct sp_walk *walk)
{
	rt->hooks = (struct sp_walk_hooks) { meet, step };
	rt->ops = ops;
	rt->walk = walk;
	walk->hooks = &rt->hooks;
}

struct sp_frame sp_current_frame(struct sp_walk *walk)
{
	struct sp_frame frame = { walk->regs.pc, sp_stack_pointer(walk), 0,
				  walk->flags & STACKPROF_FRAME_EXACT };

	if (sp_walk_reg(walk, walk->abi->slot_reg[STACKPROF_SLOT_FP], &frame.fp))
		frame.fp = 0;
	return frame;
}

void sp_leave_runtime(struct sp_walk *walk, const struct sp_frame *frame)
{
	walk->regs.valid = 0;
	memset(walk->saved_at, 0, sizeof(walk->saved_at));
	sp_walk_enter(walk, frame->pc, frame->sp,
		      STACKPROF_BY_RUNTIME | (frame->exact ? STACKPROF_FRAME_EXACT : 0));
	if (frame->fp)
		sp_set_reg(walk, walk->abi->slot_reg[STACKPROF_SLOT_FP], frame->fp);
}

bool sp_follows_call(struct sp_runtimes *rt, u64 ra, u64 *target)
{
	enum sp_call call = SP_CALL_NONE;
	u8 code[SP_CALL_BYTES];
	s64 distance;

	if (sp_read(rt, ra - sizeof(code), code, sizeof(code)))
		call = rt->walk->abi->decode_call(code, &distance);
	*target = call == SP_CALL_DIRECT ? ra + distance : 0;
	return call != SP_CALL_NONE;
}

enum stackprof_end sp_failure(const struct sp_runtimes *rt)
{
	if (rt->fuel < 0 || rt->walk->nr_frames == rt->walk->max_frames)
		return STACKPROF_END_DEPTH;
	if (rt->full)
		return STACKPROF_END_SPILL_LIMIT;
	return rt->missed ? STACKPROF_END_UNREADABLE : STACKPROF_END_BAD_FRAME;
}
