// SPDX-License-Identifier: GPL-2.0
/*
 * Walks a run of V8's frames, down to the one by which C++ entered it. The pc tells which
 * code is running, and fp which frame is the innermost. The two need not belong together, as
 * many builtins keep no frame.
 */
#include "module/runtime/v8/v8.h"

#define MARKER_SLOT	8
#define FUNCTION_SLOT	16
#define BYTECODE_SLOT	32
#define OFFSET_SLOT	40
#define RECORD_BYTES	16

enum { FRAME_ENTRY = 1, FRAME_CONSTRUCT_ENTRY };
/* On arm64 an entry frame saves 18 registers above its record. */
#define ARM64_ENTRY_BYTES	(18 * 8)
/* Code without a frame pushes little. */
#define MAX_PUSHED_WORDS	3
#define MAX_FRAME_BYTES		(1024 * 1024)

/* Where the interpreter keeps its bytecode and the offset in it. */
enum { X86_BYTECODE = 12, X86_OFFSET = 9, ARM64_BYTECODE = 20, ARM64_OFFSET = 19 };

/**
 * struct slots - what the frame at fp says, as far as it has been built
 * @marker: its type, or 0
 * @shared: its function, or 0
 * @bytecode: or 0. An optimised frame may have an old one
 * @offset: in @bytecode, from the tagged pointer; 0 unless it is interpreted
 * @unbuilt: it has neither a marker nor a function yet
 */
struct slots {
	u32 marker;
	u64 shared;
	u64 bytecode;
	u32 offset;
	bool unbuilt;
};

/**
 * struct place - the code at a pc
 * @builtin: its native frame, if it is a builtin in V8's file; else 0
 * @is_native: it is other code of some file
 * @has_code: it is generated, and @code describes it
 * @code: see @has_code
 */
struct place {
	u64 builtin;
	bool is_native;
	bool has_code;
	struct v8_code code;
};

static u64 slot(struct v8_walk *js, const struct sp_frame *frame, unsigned int below)
{
	return frame->fp - frame->sp >= below ? sp_load_word(js->rt, frame->fp - below) : 0;
}

static bool read_slots(struct v8_walk *js, const struct sp_frame *frame, struct slots *slots)
{
	u64 word;

	if (frame->fp - frame->sp > MAX_FRAME_BYTES)
		return false;
	word = slot(js, frame, MARKER_SLOT);
	*slots = (struct slots) { .marker = word & 1 || word >> 8 ? 0 : word >> 1 };
	if (slots->marker)
		return true;
	slots->unbuilt = frame->exact && frame->fp - frame->sp < FUNCTION_SLOT;
	slots->shared = v8_shared_of(js, slot(js, frame, FUNCTION_SLOT));
	word = slots->shared ? slot(js, frame, BYTECODE_SLOT) : 0;
	if (v8_type(js, word) == js->v8->type_bytecode) {
		slots->bytecode = word;
		word = slot(js, frame, OFFSET_SLOT);
		slots->offset = (u32)word ? 0 : v8_integer(word);
	}
	js->rt->missed = false;
	return true;
}

/* While the mmap lock is busy, anonymous memory has no mapping. */
static void find_place(struct v8_walk *js, const struct sp_frame *frame, bool wants_code,
		       struct place *place)
{
	const u64 address = frame->pc - !frame->exact;
	struct sp_walk *walk = js->rt->walk;
	const struct sp_mapping *mapping;

	walk->unsure = false;
	mapping = sp_spend(js->rt, SP_COST_LOOKUP) ? sp_walk_mapping(walk, address) : NULL;
	*place = (struct place) {};
	if (mapping && sp_is_claimed(mapping, address))
		place->builtin = stackprof_frame(frame->pc + mapping->bias, frame->exact ?
						 STACKPROF_BY_REGS | STACKPROF_FRAME_EXACT :
						 STACKPROF_BY_RUNTIME);
	else if (mapping ? mapping->object : !walk->unsure)
		place->is_native = true;
	else if (wants_code)
		place->has_code = v8_find_code(js, address, &place->code);
}

static bool runs_javascript(const struct v8_walk *js, const struct place *place)
{
	return place->has_code && place->code.kind >= js->v8->kind_baseline;
}

static bool is_code_of(const struct v8_walk *js, const struct place *place,
		       const struct slots *slots)
{
	return runs_javascript(js, place) && slots->shared &&
	       (place->code.owner == slots->shared || place->code.owner == slots->bytecode);
}

static bool add(struct v8_walk *js, u64 frame)
{
	return frame && sp_add_frame(js->rt->walk, frame);
}

/* Baseline code does not say which function it is of. Without its frame, it is left out. */
static bool add_place(struct v8_walk *js, const struct sp_frame *frame, const struct place *place,
		      const struct slots *slots)
{
	const struct stackprof_v8 *v8 = js->v8;
	const struct v8_code *code = &place->code;

	if (place->builtin)
		return add(js, place->builtin);
	if (runs_javascript(js, place))
		return code->kind == v8->kind_baseline ||
		       add(js, v8_code_frame(js, code, code->owner, frame));
	if (place->has_code && code->kind == v8->kind_regexp)
		return add(js, sp_stub_frame(js->rt, "v8::regexp"));
	return add(js, sp_stub_frame(js->rt, slots->marker == v8->frame_wasm ? "v8::wasm" :
									     "v8::stub"));
}

/* The frame at fp has called code that keeps no frame. Turns @frame into the one that did. */
static bool find_return_address(struct v8_walk *js, struct sp_frame *frame,
				const struct slots *slots)
{
	const struct sp_walk *walk = js->rt->walk;
	struct sp_frame caller = { sp_live_reg(walk, walk->abi->slot_reg[STACKPROF_SLOT_RA]),
				   frame->sp, frame->fp };
	struct place place;
	unsigned int i;
	u64 target;

	for (i = 0; i <= MAX_PUSHED_WORDS && caller.sp + FUNCTION_SLOT <= frame->fp; i++) {
		caller.pc &= walk->pc_mask;
		if (caller.pc >> 16 && sp_follows_call(js->rt, caller.pc, &target)) {
			find_place(js, &caller, true, &place);
			if (is_code_of(js, &place, slots)) {
				caller.sp = frame->sp;
				*frame = caller;
				return true;
			}
		}
		caller.pc = sp_load_word(js->rt, caller.sp);
		caller.sp += sizeof(u64);
	}
	js->rt->missed = false;
	return false;
}

/* The frame has the offset only as of its last call. */
static u32 interpreted_position(struct v8_walk *js, const struct sp_frame *frame,
				const struct slots *slots)
{
	const struct sp_walk *walk = js->rt->walk;
	const bool arm64 = sp_has_link_reg(walk);
	const u32 first = js->v8->bytecode_data - 1;
	const u64 live = sp_live_reg(walk, arm64 ? ARM64_OFFSET : X86_OFFSET) - first;

	if (!slots->offset)
		return 0;
	if (frame->exact &&
	    sp_live_reg(walk, arm64 ? ARM64_BYTECODE : X86_BYTECODE) == slots->bytecode &&
	    live < (u32)v8_integer(v8_field(js, slots->bytecode, V8_ARRAY_LENGTH)))
		return sp_position(live);
	return sp_position(slots->offset < first ? 0 : slots->offset - first);
}

/* For a frame of JavaScript whose own code is not at the pc: interpreted, or a builtin's. */
static bool add_function(struct v8_walk *js, const struct sp_frame *frame,
			 const struct place *place, const struct slots *slots)
{
	const bool interprets = slots->offset && frame->exact && place->builtin;
	u64 function;

	if (frame->exact && !interprets && !add_place(js, frame, place, slots))
		return false;
	function = v8_function_frame(js, slots->shared, slots->bytecode,
				     interpreted_position(js, frame, slots));
	/* It may be optimised, and what was inlined into it cannot be told without its pc. */
	if (function && !slots->bytecode && frame->fp - frame->sp >= OFFSET_SLOT &&
	    v8_has_script(js, slots->shared))
		function = stackprof_frame(function, STACKPROF_FRAME_GUESS);
	return add(js, function) &&
	       (!interprets ||
		add(js,
		    stackprof_frame(place->builtin, STACKPROF_BY_REGS ^ STACKPROF_INTERPRETER)));
}

/* Whether the pc is sure to be none of the frame at fp. If so, turns @frame into its caller's. */
static bool leave_frameless(struct v8_walk *js, struct sp_frame *frame, const struct place *place,
			    const struct slots *slots, bool is_first)
{
	if (frame->exact && v8_leave_edge(js, place->has_code ? &place->code : NULL, frame))
		return true;
	return is_first && slots->shared && !is_code_of(js, place, slots) &&
	       find_return_address(js, frame, slots);
}

static bool add_frame(struct v8_walk *js, const struct sp_frame *frame, const struct place *place,
		      const struct slots *slots)
{
	if (is_code_of(js, place, slots))
		return add(js, v8_code_frame(js, &place->code, slots->shared, frame));
	if (slots->shared)
		return add_function(js, frame, place, slots);
	/* Before Node 20, the frames of regular expressions had no marker. */
	return (slots->marker || slots->unbuilt || place->has_code) &&
	       add_place(js, frame, place, slots);
}

static void step_by_fp(struct v8_walk *js, struct sp_frame *frame, const struct slots *slots)
{
	const struct sp_walk *walk = js->rt->walk;
	const u64 fp = frame->fp;

	*frame = (struct sp_frame) { sp_load_word(js->rt, fp + sizeof(u64)) & walk->pc_mask,
				     fp + RECORD_BYTES, sp_load_word(js->rt, fp) };
	if (sp_has_link_reg(walk) &&
	    (slots->marker == FRAME_ENTRY || slots->marker == FRAME_CONSTRUCT_ENTRY))
		frame->sp += ARM64_ENTRY_BYTES;
}

/* Other JITs may run in the same process. V8's code has a header, unless it is WebAssembly. */
static bool is_v8(const struct v8_walk *js, const struct place *place, const struct slots *slots)
{
	return place->builtin || place->has_code || slots->marker == js->v8->frame_wasm;
}

static enum sp_claim step(struct sp_runtimes *rt, const struct sp_mapping *mapping,
			  enum stackprof_end *end)
{
	struct v8_walk js = { rt, &rt->layout->v8 };
	struct sp_walk *walk = rt->walk;
	struct sp_frame frame = sp_current_frame(walk), leaf;
	const bool guessed = walk->flags & STACKPROF_FRAME_GUESS;
	const u32 first = walk->nr_frames;
	bool is_first = true, has_slots, entered = false;
	struct place place;
	struct slots slots;

	for (;; is_first = false) {
		slots = (struct slots) {};
		has_slots = read_slots(&js, &frame, &slots);
		find_place(&js, &frame, !entered && (frame.exact || !slots.marker), &place);
		if (is_first && !is_v8(&js, &place, &slots))
			return SP_CLAIM_NONE;
		if (place.is_native || entered)
			break;

		leaf = frame;
		if (leave_frameless(&js, &frame, &place, &slots, is_first)) {
			if (!add_place(&js, &leaf, &place, &slots))
				goto fail;
			continue;
		}
		if (!has_slots || !sp_spend(rt, SP_COST_FRAME) ||
		    !add_frame(&js, &frame, &place, &slots))
			goto fail;
		step_by_fp(&js, &frame, &slots);
		entered = slots.marker == FRAME_ENTRY || slots.marker == FRAME_CONSTRUCT_ENTRY;
	}
	sp_leave_runtime(walk, &frame);
	/* Only the size of an entry frame is known. */
	walk->sp_is_low = !entered && !walk->abi->chain.exact_sp;
	*end = STACKPROF_END_ROOT;
	goto out;
fail:
	*end = sp_failure(rt);
out:
	if (guessed)
		sp_mark_as_guess(walk, first);
	return *end ? SP_CLAIM_ENDED : SP_CLAIM_STEPPED;
}

const struct sp_runtime sp_v8 = { .step = step, .generates_code = true };
