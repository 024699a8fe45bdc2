// SPDX-License-Identifier: GPL-2.0
/* Finds the thread's state, and follows its list of frames. */
#include "module/runtime/cpython/cpython.h"

/* pthread_self() is the thread pointer, or lies just below it. */
#define MAX_THREAD_BYTES	4096
/* The inner loop hashes up to 263 bytes from there. */
#define MAX_STRING_HEADER	128

static void end_group(struct py_walk *walk, u64 anchor)
{
	struct sp_overlay *overlay = &walk->rt->overlay;

	if (walk->nr_frames == walk->nr_grouped)
		return;
	overlay->groups[overlay->head.nr_groups++] =
		(struct stackprof_group) { .anchor = anchor,
					   .nr_frames = walk->nr_frames - walk->nr_grouped };
	overlay->head.nr_frames = walk->nr_frames;
	walk->nr_grouped = walk->nr_frames;
}

/* Adds the frames from @frame up to, but not including, @last. */
static enum stackprof_end add_frames(struct py_walk *walk, u64 frame, u64 last)
{
	const struct stackprof_cpython *py = walk->py;
	const u16 fields[] = { py->frame_previous, py->frame_code, py->frame_instruction,
			       py->frame_owner };
	enum { PREVIOUS, CODE, INSTRUCTION, OWNER, NR_FIELDS };
	struct sp_runtimes *rt = walk->rt;
	const u32 room = rt->walk->max_frames;
	u64 words[NR_FIELDS];
	u8 owner;

	for (;; frame = words[PREVIOUS]) {
		while (!rt->nr_faults) {
			frame = py_add_known_frames(walk, frame, last);
			if (!sp_open_unreached(rt))
				break;
		}
		if (frame == last)
			return STACKPROF_END_ROOT;
		if (unlikely(walk->nr_frames == room || !sp_spend(rt, SP_COST_FRAME)))
			return STACKPROF_END_DEPTH;
		if (!sp_fetch(rt, &rt->near[PY_NEAR_FRAMES], frame, fields, words, NR_FIELDS))
			return frame ? sp_failure(rt) : STACKPROF_END_BAD_FRAME;

		owner = sp_part(words[OWNER], py->frame_owner, sizeof(owner));
		if (py->calls == STACKPROF_CPYTHON_CALL_SHIM && owner >= PY_OWNED_BY_INTERPRETER) {
			if (owner == PY_OWNED_BY_INTERPRETER)
				end_group(walk, frame);
			continue;
		}
		if (!py_add_frame(walk, frame, words[CODE] & ~PY_REFERENCE_TAGS,
				  words[INSTRUCTION]))
			return sp_failure(rt);
		if (py->calls == STACKPROF_CPYTHON_CALL_EACH)
			end_group(walk, 0);
	}
}

/* Each _PyCFrame has the innermost frame of its call. The last is a part of the thread state. */
static enum stackprof_end add_cframes(struct py_walk *walk, u64 cframe)
{
	const u16 fields[] = { walk->py->cframe_frame, walk->py->cframe_previous };
	enum { FRAME, PREVIOUS, NR_FIELDS };
	struct sp_runtimes *rt = walk->rt;
	u64 inner[NR_FIELDS], outer[NR_FIELDS];
	enum stackprof_end end;
	bool is_first = true;

	sp_fetch(rt, &rt->near[PY_NEAR_FRAMES], cframe, fields, inner, NR_FIELDS);
	for (; inner[PREVIOUS]; is_first = false) {
		if (!sp_spend(rt, SP_COST_FRAME) ||
		    !sp_fetch(rt, &rt->near[PY_NEAR_FRAMES], inner[PREVIOUS], fields, outer,
			      NR_FIELDS))
			return sp_failure(rt);
		end = add_frames(walk, inner[FRAME], outer[FRAME]);
		/* A new call publishes its _PyCFrame before it puts a frame there. */
		if (end && end != STACKPROF_END_DEPTH && is_first && !walk->nr_frames &&
		    !rt->full && !rt->walk->nr_frames)
			end = 0;
		end_group(walk, cframe);
		if (end)
			return end;
		cframe = inner[PREVIOUS];
		memcpy(inner, outer, sizeof(inner));
	}
	return STACKPROF_END_ROOT;
}

/* The frame or _PyCFrame that @state is at, if it is this thread's and runs code; else 0. */
static u64 top_of(struct sp_runtimes *rt, const struct stackprof_cpython *py, u64 state, u64 *next)
{
	const u16 fields[] = { py->thread_id, py->thread_frame, py->thread_next };
	enum { ID, TOP, NEXT, NR_FIELDS };
	u64 words[NR_FIELDS], frame;

	sp_fetch(rt, &rt->near[PY_NEAR_NAMES], state, fields, words, NR_FIELDS);
	*next = words[NEXT];
	if (rt->thread_pointer - words[ID] >= MAX_THREAD_BYTES || !words[TOP])
		return 0;
	frame = py->has_cframe ? sp_load_word(rt, words[TOP] + py->cframe_frame) : words[TOP];
	if (py->calls == STACKPROF_CPYTHON_CALL_CFRAME)
		return frame ? words[TOP] : 0;
	/* From 3.15, an idle state has an entry frame of its own. */
	if (frame && py->calls == STACKPROF_CPYTHON_CALL_SHIM &&
	    !sp_load_word(rt, frame + py->frame_previous))
		return 0;
	return frame;
}

/* A state that has been freed has no frames, so one that was remembered needs no other check. */
static u64 find_top(struct sp_runtimes *rt, const struct stackprof_cpython *py)
{
	const u64 key = sp_mix(sp_mix(rt->process, rt->tid), rt->bias);
	const struct sp_known *known = sp_recall(rt, key);
	u64 interp, state, next, top;

	top = known ? top_of(rt, py, known->address, &next) : 0;
	if (top)
		return top;

	rt->missed = false;
	interp = sp_load_word(rt, py->interpreters + rt->bias);
	for (; interp; interp = sp_load_word(rt, interp + py->interp_next)) {
		state = sp_load_word(rt, interp + py->interp_threads);
		for (; state && sp_spend(rt, SP_COST_FRAME); state = next) {
			top = top_of(rt, py, state, &next);
			if (top) {
				sp_remember(rt, key, rt->next_serial)->address = state;
				return top;
			}
		}
	}
	return 0;
}

static enum stackprof_end collect(struct sp_runtimes *rt)
{
	const struct stackprof_cpython *py = &rt->layout->cpython;
	struct py_walk walk = { rt, py, py->code_type + rt->bias };
	const u64 top = find_top(rt, py);
	enum stackprof_end end;

	if (!top)
		return rt->fuel < 0 ? STACKPROF_END_DEPTH : STACKPROF_END_ROOT;
	rt->missed = false;
	memcpy(rt->overlay.head.loop, py->loop, sizeof(py->loop));
	end = py->calls == STACKPROF_CPYTHON_CALL_CFRAME ? add_cframes(&walk, top) :
							   add_frames(&walk, top, 0);
	end_group(&walk, 0);
	return end;
}

static bool check(const struct stackprof_layout *layout)
{
	const struct stackprof_cpython *py = &layout->cpython;
	const u16 fields[] = { py->frame_previous, py->frame_code, py->frame_instruction,
			       py->frame_owner, py->code_name, py->code_file, py->code_lines,
			       py->code_first_line };

	return sp_fields_are_near(fields, ARRAY_SIZE(fields)) &&
	       py->string_ascii <= MAX_STRING_HEADER;
}

const struct sp_runtime sp_cpython = { .check = check, .collect = collect };
