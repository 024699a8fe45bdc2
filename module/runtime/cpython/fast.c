// SPDX-License-Identifier: GPL-2.0
/* The inner loop: frames whose code objects have not changed since they were defined. */
#include "module/runtime/cpython/cpython.h"

/* False on a fault. The index counts up to 0, which saves a comparison for each word. */
static __always_inline bool mix_text(u64 *hash, unsigned long at, u32 size)
{
	const unsigned long end = at + size;
	long index = -(long)size;
	unsigned long word;

	do {
		sp_window_load(word, end + index, fault);
		*hash = sp_mix(word, *hash);
		index += sizeof(word);
	} while (index < 0);
	return true;
fault:
	return false;
}

u64 py_add_known_frames(struct py_walk *walk, u64 frame, u64 last)
{
	const struct stackprof_cpython *py = walk->py;
	const bool has_shims = py->calls == STACKPROF_CPYTHON_CALL_SHIM;
	struct sp_runtimes *rt = walk->rt;
	u64 *const first = rt->overlay.frames + walk->nr_frames, *out = first;
	u64 *const limit = rt->overlay.frames + rt->walk->max_frames;
	unsigned long at, previous, code, instruction, word, name, file, lines;
	u64 last_file = 0, file_hash = 0, cookie;
	const struct sp_known *known;

	if (py->calls == STACKPROF_CPYTHON_CALL_EACH || py->code_copies ||
	    !sp_window_open(frame, sizeof(long)))
		return frame;
	for (; frame != last && out != limit; frame = previous) {
		if (!sp_reach(rt, PY_NEAR_FRAMES, frame, &at))
			break;
		sp_window_load(previous, at + py->frame_previous, out);
		sp_window_load(code, at + py->frame_code, out);
		sp_window_load(instruction, at + py->frame_instruction, out);
		if (has_shims) {
			sp_window_load(word, at + py->frame_owner, out);
			if (sp_first(word, 1) >= PY_OWNED_BY_INTERPRETER)
				break;
		}

		code &= ~PY_REFERENCE_TAGS;
		known = sp_recall(rt, py_key(rt, code));
		if (!known || !known->extra || !sp_reach(rt, PY_NEAR_CODE, code, &at))
			break;
		sp_window_load(name, at + py->code_name, out);
		sp_window_load(file, at + py->code_file, out);
		sp_window_load(lines, at + py->code_lines, out);
		sp_window_load(word, at + py->code_first_line, out);

		if (file != last_file) {
			last_file = file;
			file_hash = 0;
			if (!sp_reach(rt, PY_NEAR_FILES, file, &at) ||
			    !mix_text(&file_hash, at + py->string_ascii, known->extra >> 16))
				break;
		}
		cookie = py_mix_code(file_hash, lines, sp_first(word, sizeof(s32)));
		if (!sp_reach(rt, PY_NEAR_NAMES, name, &at) ||
		    !mix_text(&cookie, at + py->string_ascii, (u16)known->extra) ||
		    cookie != known->cookie)
			break;
		instruction -= code + py->code_bytecode;
		if (unlikely(!sp_position(instruction)))
			break;
		*out++ = stackprof_language_frame(known->serial, sp_position(instruction), 0);
	}
out:
	sp_window_close();
	walk->nr_frames += out - first;
	return frame;
}
