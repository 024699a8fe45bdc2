// SPDX-License-Identifier: GPL-2.0
/* Finds and reads the blobs of the code cache. */
#include "module/runtime/hotspot/hotspot.h"

#define MAX_HEAPS		8
#define FREE_SEGMENT		0xff
#define MAX_FRAME_WORDS		(1024 * 1024)
#define MAX_NAME_BYTES		64

/* Each segment of a heap has a byte that says how far to go back, or 0 if a block starts there. */
static u64 find_block(struct hs_walk *hs, u64 heap, u64 pc)
{
	const struct stackprof_hotspot *vm = hs->vm;
	struct sp_runtimes *rt = hs->rt;
	const u64 low = sp_load_word(rt, heap + vm->heap_low);
	u64 segmap, segment;
	u8 shift, back;

	if (pc < low || pc >= sp_load_word(rt, heap + vm->heap_high))
		return 0;
	shift = sp_load_int(rt, heap + vm->heap_segment_shift) % 64U;
	segmap = sp_load_word(rt, heap + vm->heap_segmap);
	for (segment = (pc - low) >> shift; (back = sp_load(rt, segmap + segment, 1));
	     segment -= back)
		if (back == FREE_SEGMENT || back > segment)
			return 0;
	return low + (segment << shift);
}

/* Newer blobs hold an offset of @size bytes from @base, where older ones hold a pointer. */
static u64 address_field(struct hs_walk *hs, u64 field, u64 base, unsigned int size)
{
	return hs->vm->compact ? base + sp_load(hs->rt, field, size) : sp_load_word(hs->rt, field);
}

static void read_blob(struct hs_walk *hs, u64 start, struct hs_blob *blob)
{
	const struct stackprof_hotspot *vm = hs->vm;
	const unsigned int narrow = vm->compact ? sizeof(u16) : sizeof(u32);
	struct sp_runtimes *rt = hs->rt;
	const u32 words = sp_load_int(rt, start + vm->blob_frame_size);

	*blob = (struct hs_blob) {
		.start = start,
		.end = start + (u32)sp_load_int(rt, start + vm->blob_size),
		.code = address_field(hs, start + vm->blob_code, start, sizeof(u32)),
		.frame_size = words < MAX_FRAME_WORDS ? words * sizeof(u64) : 0,
		.is_nmethod = sp_load(rt, start + vm->blob_header_size, narrow) == vm->nmethod_size,
	};
	if (!blob->is_nmethod)
		return;
	blob->complete = blob->code + sp_load(rt, start + vm->blob_frame_complete, narrow);
	blob->method = sp_load_word(rt, start + vm->nmethod_method);
	blob->id = sp_load_int(rt, start + vm->nmethod_id);
	blob->entry = address_field(hs, start + vm->nmethod_entry, blob->code, sizeof(u16));
	blob->stubs = start + (u32)sp_load_int(rt, start + vm->nmethod_stubs);
}

bool hs_find_blob(struct hs_walk *hs, u64 pc, struct hs_blob *blob)
{
	const struct stackprof_hotspot *vm = hs->vm;
	struct sp_runtimes *rt = hs->rt;
	u64 heaps, array, block = 0;
	u32 i, count;

	if (!hs_in_code_cache(hs, pc))
		return false;
	rt->missed = false;
	heaps = sp_load_word(rt, vm->heaps + rt->bias);
	count = sp_load_int(rt, heaps + vm->array_length);
	array = sp_load_word(rt, heaps + vm->array_data);
	for (i = 0; i < count && i < MAX_HEAPS && !block; i++)
		block = find_block(hs, sp_load_word(rt, array + i * sizeof(u64)), pc);
	if (!block || !sp_load(rt, block + vm->block_used, 1))
		return false;
	read_blob(hs, block + vm->block_size, blob);
	return !rt->missed && pc >= blob->code && pc <= blob->end;
}

/* The interpreter pushes return addresses that follow no call. */
bool hs_is_return(struct hs_walk *hs, u64 ra)
{
	u64 target;

	return hs_in_interpreter(hs, ra) || ra == hs->call_stub_return ||
	       (hs_in_code_cache(hs, ra) && sp_follows_call(hs->rt, ra, &target));
}

u64 hs_call_target(struct hs_walk *hs, u64 ra)
{
	u64 target;

	if (!hs_in_code_cache(hs, ra) || !sp_follows_call(hs->rt, ra, &target))
		return 0;
	return hs->arch->far_target(hs, ra) ?: target;
}

u64 hs_original_pc(struct hs_walk *hs, const struct hs_blob *blob, u64 pc, u64 sp)
{
	const struct stackprof_hotspot *vm = hs->vm;
	const u64 start = blob->start;

	if (pc < blob->stubs ||
	    (pc != address_field(hs, start + vm->nmethod_deopt, start, sizeof(u32)) &&
	     pc != address_field(hs, start + vm->nmethod_deopt_mh, start, sizeof(u32))))
		return pc;
	return sp_load_word(hs->rt, sp + sp_load_int(hs->rt, start + vm->nmethod_orig_pc));
}

bool hs_is_named(struct hs_walk *hs, const struct hs_blob *blob, const char *prefix)
{
	char start[4];

	sp_read(hs->rt, sp_load_word(hs->rt, blob->start + hs->vm->blob_name), start,
		sizeof(start));
	return !memcmp(start, prefix, sizeof(start));
}

/* A name is a C string, mostly in libjvm itself. The tool ends one from the file at its NUL. */
u64 hs_stub_frame(struct hs_walk *hs, const struct hs_blob *blob)
{
	struct sp_runtimes *rt = hs->rt;
	const u64 name = sp_load_word(rt, blob->start + hs->vm->blob_name);
	const u64 key = sp_mix(sp_mix(rt->process, name), blob->start);
	const struct sp_known *known = sp_recall(rt, key);
	char *text = (char *)rt->scratch;

	if (!known) {
		sp_define_start(rt)->flags = STACKPROF_FUNCTION_STUB;
		if (sp_read(rt, name, text, MAX_NAME_BYTES))
			sp_define_literal(rt, STACKPROF_ROLE_NAME, text,
					  strnlen(text, MAX_NAME_BYTES));
		else
			sp_define_text(rt, STACKPROF_ROLE_NAME, 0, name, MAX_NAME_BYTES);
		known = sp_define_end(rt, key);
	}
	return known ? stackprof_language_frame(known->serial, 0, 0) : 0;
}
