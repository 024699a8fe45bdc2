// SPDX-License-Identifier: GPL-2.0
/*
 * Methods, and the methods that were inlined at a place in compiled code.
 *
 *	Method -> ConstMethod -> ConstantPool -> Klass -> Symbol
 *	           bytecode       Symbols of the name and the file
 *	           lines
 */
#include "module/runtime/hotspot/hotspot.h"

#define PC_REEXECUTES	0x01
/* The instructions that lead up to a trap. */
#define TRAP_BYTES	48

/* A compressed number ends with a byte below the last 64 values, or with its fifth. */
#define HIGH_BYTES_BITS	6
#define FIRST_HIGH_BYTE	192
#define MAX_NUMBER_BYTES 5

static void define_symbol(struct hs_walk *hs, enum stackprof_role role, u64 symbol)
{
	sp_define_counted(hs->rt, role, 0, symbol + hs->vm->symbol_length, sizeof(u16),
			  symbol + hs->vm->symbol_body);
}

static u64 symbol_in_pool(struct hs_walk *hs, u64 pool, u16 index)
{
	return sp_load_word(hs->rt, pool + hs->vm->pool_size + index * sizeof(u64));
}

static u64 stamp_of(struct sp_runtimes *rt, u64 symbol)
{
	return hs_stamp(sp_fetch_one(rt, &rt->near[HS_NEAR_SYMBOLS], symbol, 0));
}

static sp_noinline const struct sp_known *define(struct hs_walk *hs, u64 key, u64 constant,
						 u64 pool, u64 class_name, u32 code_size)
{
	const struct stackprof_hotspot *vm = hs->vm;
	struct sp_runtimes *rt = hs->rt;
	const u64 before_lines = vm->const_size + code_size;
	const u64 size = (u32)sp_load_int(rt, constant + vm->const_words) * sizeof(u64);
	const u16 file = sp_load(rt, pool + vm->pool_source_file, sizeof(u16));
	const u16 name = sp_load(rt, constant + vm->const_name, sizeof(u16));
	struct sp_known *known;
	u64 stamp;

	sp_define_start(rt)->encoding = vm->excluded_bytes;
	define_symbol(hs, STACKPROF_ROLE_CLASS, class_name);
	define_symbol(hs, STACKPROF_ROLE_NAME, symbol_in_pool(hs, pool, name));
	if (file)
		define_symbol(hs, STACKPROF_ROLE_FILE, symbol_in_pool(hs, pool, file));
	if (size > before_lines &&
	    (sp_load(rt, constant + vm->const_flags, vm->const_flags_bytes) & vm->const_has_lines))
		sp_define_text(rt, STACKPROF_ROLE_LINES, 0, constant + before_lines,
			       size - before_lines);

	/* One that is not in memory is in the archive of shared classes, and is never freed. */
	stamp = stamp_of(rt, class_name);
	rt->missed = false;
	known = sp_define_end(rt, key);
	if (known)
		known->cookie = stamp;
	return known;
}

bool hs_find_method(struct hs_walk *hs, u64 address, struct hs_method *method)
{
	const struct stackprof_hotspot *vm = hs->vm;
	const u16 fields[] = { vm->const_pool, vm->const_code_size, vm->const_name };
	enum { POOL, CODE_SIZE, NAME, NR_FIELDS };
	struct sp_runtimes *rt = hs->rt;
	struct sp_range *near = &rt->near[HS_NEAR_METADATA];
	const u64 constant = sp_fetch_one(rt, near, address, vm->method_const);
	const struct sp_known *known;
	u64 words[NR_FIELDS], class_name, key;

	if (!sp_fetch(rt, near, constant, fields, words, NR_FIELDS))
		return false;
	class_name = sp_fetch_one(rt, &rt->near[HS_NEAR_CLASSES],
				  sp_fetch_one(rt, near, words[POOL], vm->pool_holder),
				  vm->class_name);
	if (!class_name)
		return false;

	method->bytecode = constant + vm->const_size;
	method->size = sp_part(words[CODE_SIZE], vm->const_code_size, sizeof(u16));
	key = hs_method_key(rt, constant, sp_part(words[NAME], vm->const_name, sizeof(u16)),
			    class_name);
	known = sp_recall(rt, key);
	if (!known || (known->cookie && known->cookie != stamp_of(rt, class_name)))
		known = define(hs, key, constant, words[POOL], class_name, method->size);
	if (known)
		method->serial = known->serial;
	return known;
}

static u32 next_number(struct hs_walk *hs, struct sp_bytes *bytes)
{
	u32 sum = 0, i;
	u8 byte;

	for (i = 0; i < MAX_NUMBER_BYTES; i++) {
		byte = sp_next_byte(hs->rt, bytes);
		sum += (u32)(byte - hs->vm->excluded_bytes) << (i * HIGH_BYTES_BITS);
		if (byte < FIRST_HIGH_BYTE)
			break;
	}
	return sum;
}

/* Where an nmethod has its PcDescs, its scopes, and the Methods that those name by index. */
struct scope_tables {
	u64 pcs;
	u32 nr_pcs;
	u64 scopes;
	u64 metadata;
};

static void find_scope_tables(struct hs_walk *hs, u64 start, struct scope_tables *info)
{
	const struct stackprof_hotspot *vm = hs->vm;
	struct sp_runtimes *rt = hs->rt;
	const u32 first = sp_load_int(rt, start + vm->nmethod_pcs);
	u64 base = start;

	if (vm->compact) {
		base = sp_load_word(rt, start + vm->nmethod_immutable_data);
		info->scopes = base + sp_load_int(rt, start + vm->nmethod_scopes);
		info->metadata = sp_load_word(rt, start + vm->blob_mutable_data) +
				 sp_load_int(rt, start + vm->blob_relocation_size);
	} else {
		info->scopes = sp_load_word(rt, start + vm->nmethod_scopes);
		info->metadata = start + sp_load_int(rt, start + vm->nmethod_metadata);
	}
	info->pcs = base + first;
	info->nr_pcs = (sp_load_int(rt, start + vm->nmethod_pcs_end) - first) / vm->pc_size;
}

static s32 pc_field(struct hs_walk *hs, const struct scope_tables *info, u32 index, u16 field)
{
	return sp_load_int(hs->rt, info->pcs + (u64)index * hs->vm->pc_size + field);
}

/* Whether the PcDesc at @index is of a call that gives up compiled code, on a path of its own. */
static bool is_other_path(struct hs_walk *hs, const struct hs_blob *blob,
			  const struct scope_tables *info, u32 index, u32 wanted)
{
	const u32 offset = pc_field(hs, info, index, hs->vm->pc_offset);
	u64 target;

	return offset - wanted > TRAP_BYTES &&
	       (pc_field(hs, info, index, hs->vm->pc_flags) & PC_REEXECUTES) &&
	       sp_follows_call(hs->rt, blob->code + offset, &target);
}

/*
 * A PcDesc describes the instructions before it, but there is one only where the thread can
 * stop. So interrupted code goes by the next, or else by the one before. The first and the last
 * only mark the ends, and have no scope.
 */
static u32 find_scope(struct hs_walk *hs, const struct hs_blob *blob,
		      const struct scope_tables *info, u64 pc, bool exact)
{
	const struct stackprof_hotspot *vm = hs->vm;
	const s32 wanted = pc - blob->code + exact;
	u32 low = 0, high = info->nr_pcs, next;

	while (low < high) {
		const u32 middle = low + (high - low) / 2;

		if (pc_field(hs, info, middle, vm->pc_offset) < wanted)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low || low == info->nr_pcs)
		return 0;
	next = pc_field(hs, info, low, vm->pc_scope);
	if (next && !is_other_path(hs, blob, info, low, wanted))
		return next;
	return pc_field(hs, info, low - 1, vm->pc_scope) ?: next;
}

/* A scope is the offset of its caller's, its method, and one more than its bytecode index. */
static const struct sp_known *define_site(struct hs_walk *hs, const struct scope_tables *info,
					  u32 scope, u64 key)
{
	struct sp_runtimes *rt = hs->rt;
	u64 *frames = sp_site_frames(rt);
	struct hs_method method;
	u32 count, index, position;

	for (count = 0; scope; count++) {
		struct sp_bytes bytes = { info->scopes + scope, ~0ULL };

		scope = next_number(hs, &bytes);
		index = next_number(hs, &bytes);
		position = next_number(hs, &bytes);
		if (count == STACKPROF_MAX_INLINED || rt->missed || !index ||
		    !hs_find_method(hs,
				    sp_load_word(rt, info->metadata + (index - 1) * sizeof(u64)),
				    &method))
			return NULL;
		/* Before its first bytecode, a method takes its lock. */
		frames[count] = stackprof_language_frame(method.serial,
							 sp_position(position ? position - 1 : 0),
							 0);
	}
	return sp_define_site(rt, key, count);
}

u64 hs_nmethod_frame(struct hs_walk *hs, const struct hs_blob *blob, u64 pc, bool exact)
{
	struct sp_runtimes *rt = hs->rt;
	const struct sp_known *known;
	struct scope_tables info;
	struct hs_method method;
	u32 scope = 0;
	u64 key;

	rt->missed = false;
	if (pc) {
		find_scope_tables(hs, blob->start, &info);
		scope = find_scope(hs, blob, &info, pc, exact);
	}
	if (rt->missed)
		return 0;
	if (!scope)
		return hs_find_method(hs, blob->method, &method) ?
		       stackprof_language_frame(method.serial, 0, 0) : 0;

	key = sp_mix(sp_mix(rt->process, blob->start), (u64)blob->id << 32 | scope);
	known = sp_recall(rt, key) ?: define_site(hs, &info, scope, key);
	return known ? stackprof_language_frame(known->serial, 0, 0) : 0;
}
