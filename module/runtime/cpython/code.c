// SPDX-License-Identifier: GPL-2.0
/* Code objects: tells whether one is known, and defines it if not. */
#include "module/runtime/cpython/cpython.h"

/* Of a longer string, the end tells more. */
#define MAX_HASHED_BYTES	256

enum { CODE_TYPE, CODE_NAME, CODE_FILE, CODE_LINES, CODE_FIRST_LINE, NR_CODE_FIELDS };

/* Characters of @unit bytes each; 0 if it is no string of the kind that code objects have. */
struct string {
	u64 data;
	u64 length;
	u8 unit;
};

/* The bit-fields kind:3, compact:1 and ascii:1 follow each other. */
static struct string open_string(struct py_walk *walk, unsigned int near, u64 object)
{
	const struct stackprof_cpython *py = walk->py;
	const u16 fields[] = { py->string_length, py->string_state };
	const unsigned int first = py->string_kind_bit % 32;
	u32 state, kind, compact, ascii;
	u64 words[2];

	sp_fetch(walk->rt, &walk->rt->near[near], object, fields, words, 2);
	state = sp_part(words[1], 0, sizeof(state));
	state = SP_BIG_ENDIAN ? state << first >> 27 : state >> first;
	kind = SP_BIG_ENDIAN ? state >> 2 : state & 7;
	compact = state & (SP_BIG_ENDIAN ? 2 : 8);
	ascii = state & (SP_BIG_ENDIAN ? 1 : 16);
	return (struct string) { object + (ascii ? py->string_ascii : py->string_compact), words[0],
				 compact && !(kind & (kind - 1)) ? kind : 0 };
}

/* Sets @plain to its size, with the NUL, if the inner loop can hash it too; else to 0. */
static u64 mix_string(struct py_walk *walk, unsigned int near, u64 hash, u64 object, u32 *plain)
{
	const struct string string = open_string(walk, near, object);
	const u64 size = (string.length + 1) * string.unit;
	const u64 skip = size > MAX_HASHED_BYTES ?
			 (size - MAX_HASHED_BYTES) & ~(sizeof(u64) - 1) : 0;

	*plain = !skip && string.data == object + walk->py->string_ascii ? size : 0;
	return size ? sp_mix_memory(walk->rt, hash + skip, string.data + skip, size - skip) : hash;
}

static void define_string(struct py_walk *walk, enum stackprof_role role, u64 object)
{
	struct sp_runtimes *rt = walk->rt;
	struct string string;

	rt->missed = false;
	string = open_string(walk, PY_NEAR_NAMES, object);
	if (string.unit)
		sp_define_text(rt, role, string.unit, string.data, string.length);
	else if (rt->missed)
		/* If it is a part of the interpreter's file, it is ASCII. */
		sp_define_counted(rt, role, 1, object + walk->py->string_length, sizeof(u64),
				  object + walk->py->string_ascii);
	else
		rt->incomplete = true;
}

static struct sp_known *define(struct py_walk *walk, u64 key, const u64 *words, s32 first_line)
{
	const struct stackprof_cpython *py = walk->py;
	struct stackprof_function *function = sp_define_start(walk->rt);

	function->first = first_line;
	function->encoding = py->calls == STACKPROF_CPYTHON_CALL_EACH ? py->lasti_bytes : 0;
	define_string(walk, STACKPROF_ROLE_NAME, words[CODE_NAME]);
	define_string(walk, STACKPROF_ROLE_FILE, words[CODE_FILE]);
	sp_define_counted(walk->rt, STACKPROF_ROLE_LINES, 0, words[CODE_LINES] + py->bytes_size,
			  sizeof(u64), words[CODE_LINES] + py->bytes_data);
	return sp_define_end(walk->rt, key);
}

/* Without the GIL, each thread may run a copy of the bytecode. They are listed after a count. */
static u64 copy_of_bytecode(const struct py_walk *walk, u64 frame, u64 code)
{
	const u32 index = sp_load_int(walk->rt, frame + walk->py->frame_copy);
	const u64 copies = sp_load_word(walk->rt, code + walk->py->code_copies);

	return sp_load_word(walk->rt, copies + (1 + (u64)index) * sizeof(u64));
}

/* Before its first instruction, a frame points just before its bytecode. */
static u32 py_position(s64 offset)
{
	return unlikely(offset < 0) ? offset >= -2 : sp_position(offset);
}

static u32 position_of(const struct py_walk *walk, u64 frame, u64 code, u64 instruction)
{
	const struct stackprof_cpython *py = walk->py;

	if (py->calls == STACKPROF_CPYTHON_CALL_EACH)
		return py_position((s64)(s32)sp_part(instruction, py->frame_instruction,
						     sizeof(s32)) *
				   py->lasti_bytes);
	return py_position(instruction - (py->code_copies ? copy_of_bytecode(walk, frame, code) :
							    code + py->code_bytecode));
}

bool py_add_frame(struct py_walk *walk, u64 frame, u64 code, u64 instruction)
{
	const struct stackprof_cpython *py = walk->py;
	const u16 fields[] = { py->object_type, py->code_name, py->code_file, py->code_lines,
			       py->code_first_line };
	struct sp_runtimes *rt = walk->rt;
	const u64 key = py_key(rt, code);
	u64 words[NR_CODE_FIELDS], cookie;
	u32 first_line, name_size, file_size;
	struct sp_known *known;

	if (!sp_fetch(rt, &rt->near[PY_NEAR_CODE], code, fields, words, NR_CODE_FIELDS) ||
	    words[CODE_TYPE] != walk->code_type)
		return false;
	first_line = sp_part(words[CODE_FIRST_LINE], py->code_first_line, sizeof(s32));
	/* From 3.13, __init__ returns to a stand-in that tracebacks leave out. */
	if (words[CODE_NAME] == words[CODE_FILE] && !first_line)
		return true;

	cookie = mix_string(walk, PY_NEAR_FILES, 0, words[CODE_FILE], &file_size);
	cookie = mix_string(walk, PY_NEAR_NAMES, py_mix_code(cookie, words[CODE_LINES], first_line),
			    words[CODE_NAME], &name_size);
	known = sp_recall(rt, key);
	if (!known || known->cookie != cookie)
		known = define(walk, key, words, first_line);
	if (!known)
		return false;
	known->cookie = cookie;
	known->extra = name_size && file_size ? file_size << 16 | name_size : 0;
	rt->overlay.frames[walk->nr_frames++] =
		stackprof_language_frame(known->serial,
					 position_of(walk, frame, code, instruction), 0);
	return true;
}
