// SPDX-License-Identifier: GPL-2.0
/* Baseline and optimised code: finds it by a pc, and tells what source that pc stands for. */
#include "module/runtime/v8/v8.h"

/* The header of an object with instructions is aligned to this, and lies within a page. */
#define CODE_ALIGN	16
#define MAX_HEADER_BYTES 256
#define PAGE_BYTES	(256 << 10)
#define HINT_SHIFT	8
#define KIND_MASK	0x0f

/* A SourcePosition, in which both fields are one more than their value. */
#define POSITION_EXTERNAL	1
#define POSITION_OFFSET(p)	((u32)((p) >> 1) & 0x3fffffff)
#define POSITION_INLINING(p)	((u16)((p) >> 31))
#define INLINING_BYTES		16

/* The first opcodes are prefixes that widen the operands: twice, or four times. */
#define NR_PREFIXES	4

static u64 owner_of(struct v8_walk *js, const struct v8_code *code)
{
	const struct stackprof_v8 *v8 = js->v8;
	const u64 data = v8_field(js, code->object, v8->code_deopt);
	u64 shared;

	if (code->kind <= v8->kind_baseline)
		return data;
	/* Newer versions have a wrapper there. */
	shared = v8_element(js, data, v8->deopt_shared);
	return v8_type(js, shared) == v8->type_shared ? shared : v8_field(js, shared, sizeof(u64));
}

static bool read_code(struct v8_walk *js, u64 header, u64 pc, struct v8_code *code)
{
	const struct stackprof_v8 *v8 = js->v8;
	struct sp_runtimes *rt = js->rt;

	if (v8_type(js, header + 1) != v8->type_instructions)
		return false;
	code->object = v8->instructions_code ? v8_field(js, header, v8->instructions_code) :
					       header + 1;
	code->start = v8->instructions_code ? v8_field(js, code->object, v8->code_start) :
					      header + v8->code_start;
	code->size = sp_load_int(rt, code->object - 1 + v8->code_size);
	if (code->start - header > MAX_HEADER_BYTES || pc - code->start >= code->size)
		return false;
	code->kind = sp_load_int(rt, code->object - 1 + v8->code_flags) & KIND_MASK;
	code->owner = owner_of(js, code);
	return true;
}

/* A map is at an address of the process, which few instructions look like. */
static bool may_be_map(u64 word)
{
	return (word & 7) == 1 && !(word >> 48) && word >> 16;
}

/* A function's own pointer to its code will not do: a frame may run older code, or a loop's. */
static u64 search_for_header(struct v8_walk *js, u64 pc, struct v8_code *code)
{
	struct sp_runtimes *rt = js->rt;
	u64 at = pc & ~(u64)(CODE_ALIGN - 1), block = 0, word;

	for (; pc - at < PAGE_BYTES; at -= CODE_ALIGN) {
		if (at - block >= SP_SCRATCH_BYTES) {
			block = at & ~(u64)(SP_SCRATCH_BYTES - 1);
			if (!sp_read(rt, block, rt->scratch, SP_SCRATCH_BYTES))
				break;
		}
		word = rt->scratch[(at - block) / sizeof(u64)];
		if (may_be_map(word) && v8_type(js, at + 1) == js->v8->type_instructions)
			return read_code(js, at, pc, code) ? at : 0;
	}
	return 0;
}

bool v8_find_code(struct v8_walk *js, u64 pc, struct v8_code *code)
{
	struct sp_runtimes *rt = js->rt;
	const u64 key = sp_mix(~rt->process, pc >> HINT_SHIFT);
	const struct sp_known *known = sp_recall(rt, key);
	bool found = known && read_code(js, known->address, pc, code);
	u64 header;

	if (!found) {
		header = search_for_header(js, pc, code);
		found = header;
		if (found)
			sp_remember(rt, key, rt->next_serial)->address = header;
	}
	rt->missed = false;
	return found;
}

/* Its table has the length of the prologue, and then that of the code for each bytecode. */
static u32 baseline_position(struct v8_walk *js, const struct v8_code *code, u64 offset)
{
	const struct stackprof_v8 *v8 = js->v8;
	struct sp_bytes lengths = v8_bytes_of(js, v8_field(js, code->object, v8->code_positions));
	struct sp_bytes bytecode = { code->owner - 1 + v8->bytecode_data, ~0ULL };
	const u64 first = bytecode.at;
	u64 end = v8_next_number(js, &lengths), at = first;
	u8 opcode, scale, size;

	while (end <= offset && sp_has_bytes(js->rt, &lengths)) {
		end += v8_next_number(js, &lengths);
		at = bytecode.at;
		opcode = sp_next_byte(js->rt, &bytecode);
		scale = opcode < NR_PREFIXES ? 1 + opcode % 2 : 0;
		size = v8->bytecode_sizes[scale][scale ? sp_next_byte(js->rt, &bytecode) : opcode];
		if (!size)
			return 0;
		bytecode.at += size - 1;
	}
	return end > offset ? sp_position(at - first) : 0;
}

/* The SourcePosition of the last entry at or before @offset; 0 if there is none. */
static u64 optimised_position(struct v8_walk *js, const struct v8_code *code, u64 offset)
{
	struct sp_bytes table = v8_bytes_of(js, v8_field(js, code->object, js->v8->code_positions));
	u64 at = 0, position = 0, found = 0, step;

	while (sp_has_bytes(js->rt, &table)) {
		at += stackprof_v8_code_step(v8_next_number(js, &table),
					     js->v8->position_flag_bits);
		if (at > offset)
			break;
		step = v8_next_number(js, &table);
		position += step >> 1 ^ -(step & 1);
		if (!(position & POSITION_EXTERNAL))
			found = position;
	}
	return found;
}

static u32 source_position(u64 position)
{
	const u32 offset = POSITION_OFFSET(position) - 1;

	return offset < STACKPROF_POSITION_IN_SOURCE ? offset | STACKPROF_POSITION_IN_SOURCE : 0;
}

/* Each inlining says where its call was, and which of the literals is the function. */
static u32 add_inlined(struct v8_walk *js, const struct v8_code *code, u64 position, u64 *frames)
{
	const struct stackprof_v8 *v8 = js->v8;
	const u64 data = v8_field(js, code->object, v8->code_deopt);
	u64 shared, inlining;
	u32 count;
	s32 literal;

	for (count = 0; count < STACKPROF_MAX_INLINED; count++) {
		if (!POSITION_INLINING(position)) {
			frames[count] = v8_function_frame(js, code->owner, 0,
							  source_position(position));
			return frames[count] ? count + 1 : 0;
		}
		inlining = v8_element(js, data, v8->deopt_inlinings) - 1 + V8_ARRAY_DATA +
			   (POSITION_INLINING(position) - 1) * INLINING_BYTES;
		literal = sp_load_int(js->rt, inlining + sizeof(u64));
		shared = literal < 0 ? code->owner :
			 v8_element(js, v8_element(js, data, v8->deopt_literals), literal) & ~2ULL;
		if (v8_type(js, shared) != v8->type_shared)
			break;
		frames[count] = v8_function_frame(js, shared, 0, source_position(position));
		position = sp_load_word(js->rt, inlining);
		if (!frames[count])
			break;
	}
	return 0;
}

/* Maglev's positions are missing or, for inlined calls, can be wrong. */
static u32 add_optimised(struct v8_walk *js, const struct v8_code *code,
			 const struct sp_frame *frame, u64 *frames)
{
	u64 position;
	u32 count;

	if (code->kind == js->v8->kind_baseline + 1 && js->v8->nr_translation_opcodes &&
	    !frame->exact) {
		count = v8_translated_frames(js, code, frame->pc, frames);
		if (count || js->rt->missed)
			return count;
	}
	position = optimised_position(js, code, frame->pc - !frame->exact - code->start);
	return js->rt->missed ? 0 : add_inlined(js, code, position, frames);
}

u64 v8_code_frame(struct v8_walk *js, const struct v8_code *code, u64 shared,
		  const struct sp_frame *frame)
{
	const u64 address = frame->pc - !frame->exact;
	struct sp_runtimes *rt = js->rt;
	u64 *frames = sp_site_frames(rt);
	const struct sp_known *known;
	u32 count, position;
	u64 key;

	/* The function's frame stands for all that tells it from others. */
	key = sp_mix(sp_mix(rt->process + frame->exact, address), code->object);
	key = sp_mix(sp_mix(key, v8_field(js, code->object, js->v8->code_deopt)),
		     v8_function_frame(js, shared, 0, 0));
	known = sp_recall(rt, key);
	if (known)
		return stackprof_language_frame(known->serial, 0, 0);

	rt->missed = false;
	if (code->kind == js->v8->kind_baseline) {
		position = baseline_position(js, code, address - code->start);
		*frames = rt->missed ? 0 : v8_function_frame(js, shared, code->owner, position);
		count = !!*frames;
	} else {
		count = add_optimised(js, code, frame, frames);
	}
	known = count ? sp_define_site(rt, key, count) : NULL;
	return known ? stackprof_language_frame(known->serial, 0, 0) : 0;
}
