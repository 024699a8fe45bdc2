// SPDX-License-Identifier: GPL-2.0
/*
 * Functions in V8's heap.
 *
 *	JSFunction -> SharedFunctionInfo -> ScopeInfo: name, start in the source
 *	                                 -> Script: name, source
 */
#include "module/runtime/v8/v8.h"

/* The type of a string says how it is made. These have held since long before Node 18. */
#define FIRST_NONSTRING		0x80
#define STRING_FORM		0x07
#define STRING_ONE_BYTE		0x08
#define STRING_UNCACHED		0x10
enum { SEQUENTIAL, CONS, EXTERNAL, SLICED, THIN = 5 };

#define STRING_LENGTH		12
#define STRING_DATA		16	/* or the first part, the parent or the actual string */
#define STRING_SECOND		24	/* or the offset in the parent, or the external data */
#define MAX_PENDING_PARTS	16
#define MAX_STRING_STEPS	64

/* A scope with this many variables has a table of their names, in one slot. */
#define MAX_INLINE_NAMES	75

struct sp_bytes v8_bytes_of(struct v8_walk *js, u64 array)
{
	const u32 length = v8_integer(v8_field(js, array, V8_ARRAY_LENGTH));
	const u64 start = array - 1 + V8_ARRAY_DATA;

	return (struct sp_bytes) { start, start + length };
}

u64 v8_next_number(struct v8_walk *js, struct sp_bytes *bytes)
{
	unsigned int shift;
	u64 number = 0;
	u8 byte = 0x80;

	for (shift = 0; shift < 64 && (byte & 0x80); shift += 7) {
		byte = sp_next_byte(js->rt, bytes);
		number |= (u64)(byte & 0x7f) << shift;
	}
	return number;
}

/* An object that has been moved has the plain address of its copy where its map was. */
u16 v8_type(struct v8_walk *js, u64 object)
{
	u64 map = (object & 5) == 1 ? v8_field(js, object, 0) : 0;

	if (map && !(map & 7))
		map = sp_load_word(js->rt, map);
	/* A map has a map too, so that one which cannot be read is not taken for a string's. */
	if ((map & 7) != 1 || !v8_field(js, map, 0))
		return V8_NO_TYPE;
	return sp_load(js->rt, map - 1 + js->v8->map_type, sizeof(u16));
}

u64 v8_shared_of(struct v8_walk *js, u64 function)
{
	const struct stackprof_v8 *v8 = js->v8;
	const u16 type = v8_type(js, function);
	u64 shared;

	if (type < v8->type_first_function || type > v8->type_last_function)
		return 0;
	shared = v8_field(js, function, v8->function_shared);
	return v8_type(js, shared) == v8->type_shared ? shared : 0;
}

bool v8_has_script(struct v8_walk *js, u64 shared)
{
	return v8_type(js, v8_field(js, shared, js->v8->shared_script)) == js->v8->type_script;
}

static u32 length_of(struct v8_walk *js, u64 string)
{
	return v8_type(js, string) < FIRST_NONSTRING ?
	       sp_load_int(js->rt, string - 1 + STRING_LENGTH) : 0;
}

/* Where the characters of a flat string are, or 0. */
static u64 characters_of(struct v8_walk *js, u64 string, u8 *unit)
{
	const u16 type = v8_type(js, string);

	*unit = type & STRING_ONE_BYTE ? 1 : 2;
	if (type >= FIRST_NONSTRING)
		return 0;
	if ((type & STRING_FORM) == SEQUENTIAL)
		return string - 1 + STRING_DATA;
	return (type & (STRING_FORM | STRING_UNCACHED)) == EXTERNAL ?
	       v8_field(js, string, STRING_SECOND) : 0;
}

/* A string can be a tree of parts, each of which becomes a piece. */
static void define_string(struct v8_walk *js, enum stackprof_role role, u64 string)
{
	u64 pending[MAX_PENDING_PARTS], data;
	unsigned int nr_pending = 0, i;
	u32 length, offset;
	u16 form;
	u8 unit;

	for (i = 0; i < MAX_STRING_STEPS; i++) {
		form = v8_type(js, string) & STRING_FORM;
		length = length_of(js, string);
		if (length && form == CONS && nr_pending < MAX_PENDING_PARTS)
			pending[nr_pending++] = v8_field(js, string, STRING_SECOND);
		if (length && (form == CONS || form == THIN)) {
			string = v8_field(js, string, STRING_DATA);
			continue;
		}

		offset = form == SLICED ? v8_integer(v8_field(js, string, STRING_SECOND)) : 0;
		data = characters_of(js,
				     form == SLICED ? v8_field(js, string, STRING_DATA) : string,
				     &unit);
		if (length && data)
			sp_define_text(js->rt, role, unit, data + (u64)offset * unit, length);
		if (!nr_pending)
			return;
		string = pending[--nr_pending];
	}
}

/* After a scope's variables come the function's name, a number, and the name that was inferred. */
static void define_name(struct v8_walk *js, u64 name, struct stackprof_function *function)
{
	const struct stackprof_v8 *v8 = js->v8;
	const u64 scope = name;
	u64 at, inferred;
	u32 count;

	if (v8_type(js, scope) == v8->type_scope) {
		count = v8_integer(v8_field(js, scope, v8->scope_locals));
		at = v8->scope_variables +
		     ((u64)count + (count < MAX_INLINE_NAMES ? count : 1)) * sizeof(u64);
		name = v8_field(js, scope, at);
		inferred = v8_field(js, scope, at + 2 * sizeof(u64));
		if (v8->scope_start || (inferred & 1))
			function->first = v8_integer(v8_field(js, scope, v8->scope_start ?:
								      at + 3 * sizeof(u64)));
		if (!length_of(js, name))
			name = inferred;
	}
	define_string(js, STACKPROF_ROLE_NAME, name);
}

/* V8 counts in characters. The tool turns those into lines by the file that the source is from. */
static void define_script(struct v8_walk *js, u64 script, struct stackprof_function *function)
{
	const u64 source = v8_field(js, script, js->v8->script_source);
	u64 data;
	u8 unit;

	define_string(js, STACKPROF_ROLE_FILE, v8_field(js, script, js->v8->script_name));
	function->source_length = length_of(js, source);
	function->line_offset = v8_integer(v8_field(js, script, js->v8->script_line_offset));
	data = characters_of(js, source, &unit);
	if (data && (v8_type(js, source) & STRING_FORM) == EXTERNAL)
		sp_define_source(js->rt, unit, data, function->source_length);
}

static sp_noinline const struct sp_known *define(struct v8_walk *js, u64 key, u64 shared,
						 u64 positions)
{
	const struct stackprof_v8 *v8 = js->v8;
	struct sp_runtimes *rt = js->rt;
	struct stackprof_function *function = sp_define_start(rt);

	rt->missed = false;
	function->encoding = v8->position_flag_bits;
	define_name(js, v8_field(js, shared, v8->shared_name), function);
	if (v8_has_script(js, shared))
		define_script(js, v8_field(js, shared, v8->shared_script), function);
	/* Until the table has been made, some constant stands there. */
	if (v8_type(js, positions) == v8->type_byte_array)
		sp_define_text(rt, STACKPROF_ROLE_LINES, 0, positions - 1 + V8_ARRAY_DATA,
			       (u32)v8_integer(v8_field(js, positions, V8_ARRAY_LENGTH)));
	rt->incomplete |= rt->missed;
	rt->missed = false;
	return sp_define_end(rt, key);
}

/* Scripts are numbered, and within one these objects do not come back at the same addresses. */
u64 v8_function_frame(struct v8_walk *js, u64 shared, u64 bytecode, u32 position)
{
	const struct stackprof_v8 *v8 = js->v8;
	const u64 positions = bytecode ? v8_field(js, bytecode, v8->bytecode_positions) : 0;
	const u64 script = v8_field(js, shared, v8->shared_script);
	u64 key = sp_mix(sp_mix(js->rt->process, shared), v8_field(js, shared, v8->shared_name));
	const struct sp_known *known;

	key = sp_mix(sp_mix(key, positions), v8_field(js, script, v8->script_id));
	known = sp_recall(js->rt, key) ?: define(js, key, shared, positions);
	return known ? stackprof_language_frame(known->serial, position, 0) : 0;
}
