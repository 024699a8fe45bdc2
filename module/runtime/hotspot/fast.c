// SPDX-License-Identifier: GPL-2.0
/* The inner loops. Each steps over frames of one kind, and returns the next free place. */
#include "module/runtime/hotspot/hotspot.h"

/* A block that was freed keeps its old header, so it must still be in use too. */
static sp_noinline u64 *run_compiled(struct hs_walk *hs, struct sp_frame *frame, u64 *out,
				     const u64 *limit)
{
	const unsigned long used_at = hs->vm->block_used;
	const unsigned long id_at = hs->vm->block_size + hs->vm->nmethod_id;
	struct sp_runtimes *rt = hs->rt;
	unsigned long pc = frame->pc, sp = frame->sp, fp = frame->fp, at, used, id, ra, saved_fp;
	const u64 pc_mask = rt->walk->pc_mask;
	const struct sp_known *known;

	if (!sp_window_open(sp, sizeof(long)))
		return out;
	while (out != limit) {
		known = sp_recall(rt, hs_pc_key(rt, pc));
		if (!known || !sp_reach(rt, HS_NEAR_CODE, known->address, &at))
			break;
		sp_window_load(used, at + used_at, out);
		sp_window_load(id, at + id_at, out);
		if (!sp_first(used, 1) || sp_first(id, sizeof(u32)) != known->cookie ||
		    !sp_reach(rt, HS_NEAR_STACK, sp + known->extra - HS_RECORD_BYTES, &at))
			break;
		sp_window_load(saved_fp, at, out);
		sp_window_load(ra, at + sizeof(long), out);
		*out++ = stackprof_language_frame(known->serial, 0, 0);
		pc = ra & pc_mask;
		sp += known->extra;
		fp = saved_fp;
	}
out:
	sp_window_close();
	*frame = (struct sp_frame) { pc, sp, fp };
	return out;
}

/* The name of a class and its stamp, which methods of the same class share. */
struct owner {
	unsigned long pool;
	unsigned long name;
	u64 stamp;
};

static __always_inline bool find_owner(struct hs_walk *hs, unsigned long pool, struct owner *owner)
{
	unsigned long at, class;

	if (!sp_reach(hs->rt, HS_NEAR_METADATA, pool, &at))
		return false;
	sp_window_load(class, at + hs->vm->pool_holder, fault);
	if (!sp_reach(hs->rt, HS_NEAR_CLASSES, class, &at))
		return false;
	sp_window_load(owner->name, at + hs->vm->class_name, fault);
	owner->pool = pool;
	owner->stamp = 0;
	return true;
fault:
	return false;
}

static __always_inline bool has_stamp(struct hs_walk *hs, struct owner *owner, u64 stamp)
{
	unsigned long at, word;

	if (!stamp || stamp == owner->stamp)
		return true;
	if (!sp_reach(hs->rt, HS_NEAR_SYMBOLS, owner->name, &at))
		return false;
	sp_window_load(word, at, fault);
	owner->stamp = hs_stamp(word);
	return stamp == owner->stamp;
fault:
	return false;
}

static sp_noinline u64 *run_interpreted(struct hs_walk *hs, struct sp_frame *frame, u64 *out,
					const u64 *limit)
{
	const struct stackprof_hotspot *vm = hs->vm;
	struct sp_runtimes *rt = hs->rt;
	unsigned long pc = frame->pc, sp = frame->sp, fp = frame->fp;
	unsigned long slots, at, method, constant, pool, size, name, bcp, ra, sender_sp, saved_fp;
	const struct sp_known *known;
	struct owner owner = {};

	if (!sp_window_open(sp, sizeof(long)))
		return out;
	while (out != limit && hs_in_interpreter(hs, pc) && fp >= sp &&
	       sp_reach(rt, HS_NEAR_STACK, fp - HS_SLOT_BYTES, &slots)) {
		slots += HS_SLOT_BYTES;
		sp_window_load(method, slots + HS_METHOD_SLOT, out);
		if (!sp_reach(rt, HS_NEAR_METADATA, method, &at))
			break;
		sp_window_load(constant, at + vm->method_const, out);
		if (!sp_reach(rt, HS_NEAR_METADATA, constant, &at))
			break;
		sp_window_load(pool, at + vm->const_pool, out);
		sp_window_load(size, at + vm->const_code_size, out);
		sp_window_load(name, at + vm->const_name, out);
		if (pool != owner.pool && !find_owner(hs, pool, &owner))
			break;
		known = sp_recall(rt, hs_method_key(rt, constant, sp_first(name, sizeof(u16)),
						    owner.name));
		if (!known || !has_stamp(hs, &owner, known->cookie))
			break;

		sp_window_load(bcp, slots + hs->arch->bcp_slot, out);
		bcp -= constant + vm->const_size;
		if (bcp >= sp_first(size, sizeof(u16)))
			break;
		sp_window_load(sender_sp, slots + HS_SENDER_SP_SLOT, out);
		sp_window_load(saved_fp, slots, out);
		sp_window_load(ra, slots + sizeof(long), out);
		*out++ = stackprof_language_frame(known->serial, bcp + 1, 0);
		pc = ra & rt->walk->pc_mask;
		sp = sender_sp;
		fp = saved_fp;
	}
out:
	sp_window_close();
	*frame = (struct sp_frame) { pc, sp, fp };
	return out;
}

void hs_step_known(struct hs_walk *hs, struct sp_frame *frame)
{
	struct sp_walk *walk = hs->rt->walk;
	const u64 *const limit = walk->frames + walk->max_frames;
	u64 *out = walk->frames + walk->nr_frames, *before;

	if (hs->rt->nr_faults)
		return;
	do {
		before = out;
		out = hs_in_interpreter(hs, frame->pc) ? run_interpreted(hs, frame, out, limit) :
							 run_compiled(hs, frame, out, limit);
	} while (sp_open_unreached(hs->rt) || out != before);
	walk->nr_frames = out - walk->frames;
}
