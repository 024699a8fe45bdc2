// SPDX-License-Identifier: GPL-2.0
/*
 * CPython keeps a list of frames for each thread:
 *
 *	_PyRuntime -> interpreter -> thread state -> frame -> frame -> ...
 *	                                               |
 *	                                               +-> code: name, file, lines
 *
 * The thread is the one that was interrupted, so the list holds still, though it may have been
 * caught halfway through a change.
 */
#include "module/runtime/walker.h"

enum { NEAR_FRAMES, NEAR_CODE, NEAR_STRINGS };

/* pthread_self() is the thread pointer, or lies just below it. */
#define MAX_THREAD_BYTES	4096
/* From 3.14, the low bits of a frame's pointer to its code say how that is counted. */
#define REFERENCE_TAGS		3
/* A frame of this owner marks an entry to the interpreter, and later owners run no code. */
#define OWNED_BY_INTERPRETER	3
/* Of a longer string, the end tells more. */
#define MAX_HASHED_BYTES	256

/* @file and @file_hash are those of the last frame, which the next one often shares. */
struct collector {
	struct sp_runtimes *rt;
	const struct stackprof_cpython *py;
	u64 code_type;
	u64 file;
	u64 file_hash;
	u32 nr_frames;
	u32 nr_grouped;
};

/* Characters of @unit bytes each; 0 if it is no string of the kind that code objects have. */
struct string {
	u64 data;
	u64 length;
	u8 unit;
};

/* The bit-fields kind:3, compact:1 and ascii:1 follow each other. */
static __always_inline struct string open_string(struct sp_runtimes *rt,
						 const struct stackprof_cpython *py, u64 object)
{
	const u16 fields[] = { py->string_length, py->string_state };
	const unsigned int first = py->string_kind_bit % 32;
	u32 state, kind, compact, ascii;
	u64 words[2];

	sp_fetch(rt, &rt->near[NEAR_STRINGS], object, fields, words, 2);
	state = sp_part(words[1], 0, sizeof(state));
	state = SP_BIG_ENDIAN ? state << first >> 27 : state >> first;
	kind = SP_BIG_ENDIAN ? state >> 2 : state & 7;
	compact = state & (SP_BIG_ENDIAN ? 2 : 8);
	ascii = state & (SP_BIG_ENDIAN ? 1 : 16);
	return (struct string) { object + (ascii ? py->string_ascii : py->string_compact), words[0],
				 compact && !(kind & (kind - 1)) ? kind : 0 };
}

/* Objects are freed and made again at the same addresses, so only the text can tell. */
static __always_inline u64 mix_string(struct sp_runtimes *rt, const struct stackprof_cpython *py,
				      u64 hash, u64 object)
{
	const struct string string = open_string(rt, py, object);
	u64 size = string.length * string.unit, skip = 0;

	if (unlikely(size > MAX_HASHED_BYTES))
		skip = (size - MAX_HASHED_BYTES) & ~(sizeof(u64) - 1);
	return sp_mix_memory(rt, &rt->near[NEAR_STRINGS], hash + size, string.data + skip,
			     size - skip);
}

static sp_noinline void define_string(struct sp_runtimes *rt, const struct stackprof_cpython *py,
				      enum stackprof_role role, u64 object)
{
	struct string string;

	rt->missed = false;
	string = open_string(rt, py, object);
	if (string.unit)
		sp_define_text(rt, role, string.unit, string.data, string.length);
	else if (rt->missed)
		/* If it is a part of the interpreter's file, it is ASCII. */
		sp_define_counted(rt, role, 1, object + py->string_length, sizeof(u64),
				  object + py->string_ascii);
	else
		rt->incomplete = true;
}

enum { CODE_TYPE, CODE_NAME, CODE_FILE, CODE_LINES, CODE_FIRST_LINE, NR_CODE_FIELDS };

static sp_noinline const struct sp_known *define(const struct collector *c, u64 key, u64 name,
						 u64 file, u64 lines, s32 first_line)
{
	const struct stackprof_cpython *py = c->py;
	struct stackprof_function *function = sp_define_start(c->rt);

	function->first = first_line;
	function->encoding = py->calls == STACKPROF_CPYTHON_CALL_EACH ? py->lasti_bytes : 0;
	define_string(c->rt, py, STACKPROF_ROLE_NAME, name);
	define_string(c->rt, py, STACKPROF_ROLE_FILE, file);
	sp_define_counted(c->rt, STACKPROF_ROLE_LINES, 0, lines + py->bytes_size, sizeof(u64),
			  lines + py->bytes_data);
	return sp_define_end(c->rt, key);
}

/* Without the GIL, each thread may run a copy of the bytecode. They are listed after a count. */
static sp_noinline u64 copy_of_bytecode(const struct collector *c, u64 frame, u64 code)
{
	const u32 index = sp_load_int(c->rt, frame + c->py->frame_copy);
	const u64 copies = sp_load_word(c->rt, code + c->py->code_copies);

	return sp_load_word(c->rt, copies + (1 + (u64)index) * sizeof(u64));
}

/* Before its first instruction, a frame points just before its bytecode. */
static __always_inline u32 position_of(const struct collector *c, u64 frame, u64 code,
				       u64 instruction)
{
	const struct stackprof_cpython *py = c->py;
	s64 offset;

	if (py->calls == STACKPROF_CPYTHON_CALL_EACH)
		offset = (s64)(s32)sp_part(instruction, py->frame_instruction, sizeof(s32)) *
			 py->lasti_bytes;
	else if (unlikely(py->code_copies))
		offset = instruction - copy_of_bytecode(c, frame, code);
	else
		offset = instruction - code - py->code_bytecode;
	return sp_position(offset < 0 && offset >= -2 ? 0 : offset);
}

static __always_inline bool add_frame(struct collector *c, u64 frame, u64 code, u64 instruction)
{
	const struct stackprof_cpython *py = c->py;
	const u16 fields[] = { py->object_type, py->code_name, py->code_file, py->code_lines,
			       py->code_first_line };
	struct sp_runtimes *rt = c->rt;
	const struct sp_known *known;
	u64 words[NR_CODE_FIELDS], key;
	s32 first_line;

	if (!sp_fetch(rt, &rt->near[NEAR_CODE], code, fields, words, NR_CODE_FIELDS) ||
	    words[CODE_TYPE] != c->code_type)
		return false;
	first_line = sp_part(words[CODE_FIRST_LINE], py->code_first_line, sizeof(s32));
	/* From 3.13, __init__ returns to a stand-in that tracebacks leave out. */
	if (unlikely(words[CODE_NAME] == words[CODE_FILE] && !first_line))
		return true;

	if (words[CODE_FILE] != c->file) {
		c->file = words[CODE_FILE];
		c->file_hash = mix_string(rt, py, rt->process, c->file);
	}
	key = sp_mix(sp_mix(c->file_hash + first_line, code), words[CODE_LINES]);
	key = mix_string(rt, py, key, words[CODE_NAME]);
	known = sp_recall(rt, key) ?:
		define(c, key, words[CODE_NAME], words[CODE_FILE], words[CODE_LINES], first_line);
	if (!known)
		return false;
	rt->overlay.frames[c->nr_frames++] =
		stackprof_language_frame(known->serial, position_of(c, frame, code, instruction), 0);
	return true;
}

static void end_group(struct collector *c, u64 anchor)
{
	struct sp_overlay *overlay = &c->rt->overlay;

	if (c->nr_frames == c->nr_grouped)
		return;
	overlay->groups[overlay->head.nr_groups++] =
		(struct stackprof_group) { .anchor = anchor,
					   .nr_frames = c->nr_frames - c->nr_grouped };
	overlay->head.nr_frames = c->nr_frames;
	c->nr_grouped = c->nr_frames;
}

/* Adds the frames from @frame up to, but not including, @last. */
static enum stackprof_end add_frames(struct collector *c, u64 frame, u64 last)
{
	const struct stackprof_cpython *py = c->py;
	const u16 fields[] = { py->frame_previous, py->frame_code, py->frame_instruction,
			       py->frame_owner };
	enum { PREVIOUS, CODE, INSTRUCTION, OWNER, NR_FIELDS };
	struct sp_runtimes *rt = c->rt;
	const u32 room = rt->walk->max_frames;
	u64 words[NR_FIELDS];
	u8 owner;

	for (; frame != last; frame = words[PREVIOUS]) {
		if (unlikely(c->nr_frames == room || !sp_spend(rt, SP_COST_FRAME)))
			return STACKPROF_END_DEPTH;
		if (!sp_fetch(rt, &rt->near[NEAR_FRAMES], frame, fields, words, NR_FIELDS))
			return frame ? sp_failure(rt) : STACKPROF_END_BAD_FRAME;

		owner = sp_part(words[OWNER], py->frame_owner, sizeof(owner));
		if (py->calls == STACKPROF_CPYTHON_CALL_SHIM && owner >= OWNED_BY_INTERPRETER) {
			if (owner == OWNED_BY_INTERPRETER)
				end_group(c, frame);
			continue;
		}
		if (!add_frame(c, frame, words[CODE] & ~REFERENCE_TAGS, words[INSTRUCTION]))
			return sp_failure(rt);
		if (py->calls == STACKPROF_CPYTHON_CALL_EACH)
			end_group(c, 0);
	}
	return STACKPROF_END_ROOT;
}

/* Each _PyCFrame has the innermost frame of its call. The last is a part of the thread state. */
static enum stackprof_end add_cframes(struct collector *c, u64 cframe)
{
	const u16 fields[] = { c->py->cframe_frame, c->py->cframe_previous };
	enum { FRAME, PREVIOUS, NR_FIELDS };
	struct sp_runtimes *rt = c->rt;
	u64 inner[NR_FIELDS], outer[NR_FIELDS];
	enum stackprof_end end;
	bool is_first = true;

	sp_fetch(rt, &rt->near[NEAR_FRAMES], cframe, fields, inner, NR_FIELDS);
	for (; inner[PREVIOUS]; is_first = false) {
		if (!sp_spend(rt, SP_COST_FRAME) ||
		    !sp_fetch(rt, &rt->near[NEAR_FRAMES], inner[PREVIOUS], fields, outer, NR_FIELDS))
			return sp_failure(rt);
		end = add_frames(c, inner[FRAME], outer[FRAME]);
		/* A new call publishes its _PyCFrame before it puts a frame there. */
		if (end && end != STACKPROF_END_DEPTH && is_first && !c->nr_frames && !rt->full &&
		    !rt->walk->nr_frames)
			end = 0;
		end_group(c, cframe);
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

	sp_fetch(rt, &rt->near[NEAR_STRINGS], state, fields, words, NR_FIELDS);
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
	struct collector c = { rt, py, py->code_type + rt->bias };
	const u64 top = find_top(rt, py);
	enum stackprof_end end;

	if (!top)
		return rt->fuel < 0 ? STACKPROF_END_DEPTH : STACKPROF_END_ROOT;
	rt->missed = false;
	memcpy(rt->overlay.head.loop, py->loop, sizeof(py->loop));
	end = py->calls == STACKPROF_CPYTHON_CALL_CFRAME ? add_cframes(&c, top) :
							   add_frames(&c, top, 0);
	end_group(&c, 0);
	return end;
}

const struct sp_runtime sp_cpython = { .collect = collect };
