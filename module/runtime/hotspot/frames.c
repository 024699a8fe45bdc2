// SPDX-License-Identifier: GPL-2.0
/*
 * Walks a run of Java frames, down to the call stub by which C++ entered it. A frame that made
 * a Java call is complete. The first may be anything: it was interrupted, or has called C with
 * more on its stack. So its caller is taken only if the code there confirms it.
 */
#include "module/runtime/hotspot/hotspot.h"

/* Stubs, and the operands of an interrupted method, take no more than this. */
#define MAX_TOP_BYTES	4096
#define MAX_PUSHED_WORDS 48

static bool add(struct hs_walk *hs, u64 frame)
{
	return frame && sp_add_frame(hs->rt->walk, frame);
}

/* The caller whose frame record lies at @record. */
static struct sp_frame caller_at(struct hs_walk *hs, u64 record)
{
	static const u16 fields[] = { 0, sizeof(u64) };
	u64 words[2];

	sp_fetch(hs->rt, &hs->rt->near[HS_NEAR_STACK], record, fields, words, 2);
	return (struct sp_frame) { words[1] & hs->rt->walk->pc_mask, record + HS_RECORD_BYTES,
				   words[0] };
}

/* The caller of code that has no frame. */
static struct sp_frame caller_of_leaf(struct hs_walk *hs, const struct sp_frame *frame)
{
	struct sp_walk *walk = hs->rt->walk;

	if (!sp_has_link_reg(walk))
		return (struct sp_frame) { sp_load_word(hs->rt, frame->sp), frame->sp + sizeof(u64),
					   frame->fp };
	return (struct sp_frame) { sp_live_reg(walk, walk->abi->slot_reg[STACKPROF_SLOT_RA]) &
				   walk->pc_mask, frame->sp, frame->fp };
}

static bool is_within(const struct hs_method *method, u64 bcp)
{
	return bcp - method->bytecode < method->size;
}

static bool add_method(struct hs_walk *hs, const struct hs_method *method, u64 bcp)
{
	const u32 position = is_within(method, bcp) ? sp_position(bcp - method->bytecode) : 0;

	return sp_add_frame(hs->rt->walk, stackprof_language_frame(method->serial, position, 0));
}

static bool step_interpreted(struct hs_walk *hs, struct sp_frame *frame)
{
	enum { BASE = HS_SLOT_BYTES, BCP = 0, METHOD, SENDER_SP, FP, RA, NR_SLOTS };
	const u16 slots[] = { BASE + hs->arch->bcp_slot, BASE + HS_METHOD_SLOT,
			      BASE + HS_SENDER_SP_SLOT, BASE, BASE + sizeof(u64) };
	struct sp_runtimes *rt = hs->rt;
	struct hs_method method;
	u64 words[NR_SLOTS];

	/* A native method has no bytecode. */
	if (frame->fp < frame->sp ||
	    !sp_fetch(rt, &rt->near[HS_NEAR_STACK], frame->fp - BASE, slots, words, NR_SLOTS) ||
	    !hs_find_method(hs, words[METHOD], &method) ||
	    (method.size && !is_within(&method, words[BCP])) ||
	    !add_method(hs, &method, words[BCP]))
		return false;
	*frame = (struct sp_frame) { words[RA] & rt->walk->pc_mask, words[SENDER_SP], words[FP] };
	return true;
}

static bool step_interrupted_interpreter(struct hs_walk *hs, struct sp_frame *frame)
{
	struct sp_runtimes *rt = hs->rt;
	u64 address = sp_live_reg(rt->walk, hs->arch->method_reg), sender_sp = 0;
	u64 bcp = sp_live_reg(rt->walk, hs->arch->bcp_reg);
	const u64 fp = frame->fp, sp = frame->sp;
	struct hs_method method;

	switch (hs->arch->leave_interpreter(hs, frame, &sender_sp)) {
	case HS_LEFT:
		return hs_is_return(hs, frame->pc);
	case HS_ENTERING:
		return hs_is_return(hs, frame->pc) && hs_find_method(hs, address, &method) &&
		       add_method(hs, &method, method.bytecode);
	case HS_BUILT:
		break;
	}

	if (sp <= fp + HS_METHOD_SLOT)
		address = sp_load_word(rt, fp + HS_METHOD_SLOT);
	if (fp - sp > MAX_TOP_BYTES || !hs_find_method(hs, address, &method))
		return false;
	if (!is_within(&method, bcp))
		bcp = sp <= fp + hs->arch->bcp_slot ? sp_load_word(rt, fp + hs->arch->bcp_slot) :
						      method.bytecode;
	*frame = caller_at(hs, fp);
	frame->sp = sender_sp ?: sp_load_word(rt, fp + HS_SENDER_SP_SLOT);
	return add_method(hs, &method, bcp);
}

static bool is_in_blob(const struct hs_blob *blob, u64 pc)
{
	return pc >= blob->code && pc < blob->end;
}

/*
 * Whether the call that returns to @ra can have led to @blob. A call to a stub may have been
 * sent on anywhere, and so may one through a register, or by the interpreter. A method may
 * have several compilations.
 */
static bool may_have_called(struct hs_walk *hs, u64 ra, const struct hs_blob *blob)
{
	struct hs_blob called;
	u64 target;

	if (!hs_is_return(hs, ra))
		return false;
	target = hs_in_interpreter(hs, ra) ? 0 : hs_call_target(hs, ra);
	if (!target || is_in_blob(blob, target))
		return true;
	return hs_find_blob(hs, target, &called) &&
	       (!called.is_nmethod || target >= called.stubs || called.method == blob->method);
}

/* For code that has pushed more than its frame. Old return addresses lie there too. */
static bool scan_for_caller(struct hs_walk *hs, const struct hs_blob *blob, struct sp_frame *frame)
{
	u64 record = frame->sp + blob->frame_size - HS_RECORD_BYTES;
	struct sp_frame caller;
	unsigned int i;

	for (i = 0; i < MAX_PUSHED_WORDS; i++) {
		record += sizeof(u64);
		caller = caller_at(hs, record);
		if (may_have_called(hs, caller.pc, blob)) {
			*frame = caller;
			return true;
		}
	}
	return false;
}

static void remember_pc(struct hs_walk *hs, u64 key, const struct hs_blob *blob, u64 language)
{
	/* A frame has only the low bits of its serial number. */
	const u32 next = hs->rt->next_serial;
	const u32 age = (next - stackprof_frame_serial(language)) & STACKPROF_SERIAL_MASK;
	struct sp_known *known = sp_remember(hs->rt, key, next - age);

	known->address = blob->start - hs->vm->block_size;
	known->cookie = blob->id;
	known->extra = blob->frame_size;
}

/* As the inner loop does, but this opens the ranges that it needs. */
static const struct sp_known *recall_pc(struct hs_walk *hs, u64 key)
{
	const struct stackprof_hotspot *vm = hs->vm;
	const u16 fields[] = { vm->block_used, vm->block_size + vm->nmethod_id };
	const struct sp_known *known = sp_recall(hs->rt, key);
	u64 words[2];

	return known &&
	       sp_fetch(hs->rt, &hs->rt->near[HS_NEAR_CODE], known->address, fields, words, 2) &&
	       sp_part(words[0], fields[0], 1) &&
	       sp_part(words[1], fields[1], sizeof(u32)) == known->cookie ? known : NULL;
}

/* Of a first frame in an nmethod, and then of that together with a caller that was confirmed. */
static u64 first_key(const struct hs_walk *hs, const struct sp_frame *frame, u64 ra)
{
	return sp_mix(hs_pc_key(hs->rt, frame->pc) + frame->exact, ra);
}

static bool step_known_first(struct hs_walk *hs, struct sp_frame *frame)
{
	const struct sp_known *known = recall_pc(hs, first_key(hs, frame, 0));
	struct sp_frame caller;

	if (!known)
		return false;
	caller = caller_at(hs, frame->sp + known->extra - HS_RECORD_BYTES);
	if (!caller.pc || !sp_recall(hs->rt, first_key(hs, frame, caller.pc)))
		return false;
	*frame = caller;
	return add(hs, stackprof_language_frame(known->serial, 0, 0));
}

static bool step_first_nmethod(struct hs_walk *hs, const struct hs_blob *blob,
			       struct sp_frame *frame, bool *guessed)
{
	struct sp_frame caller = *frame;
	u64 pc = frame->pc, language;

	if (frame->exact && (pc <= blob->entry || !blob->frame_size)) {
		caller = caller_of_leaf(hs, frame);
	} else if (!frame->exact || !hs->arch->leave_nmethod(hs, blob, &caller)) {
		caller = caller_at(hs, frame->sp + blob->frame_size - HS_RECORD_BYTES);
		if (!frame->exact)
			pc = hs_original_pc(hs, blob, pc, frame->sp);
		language = hs_nmethod_frame(hs, blob, pc, frame->exact);
		if (!add(hs, language))
			return false;
		if (may_have_called(hs, caller.pc, blob)) {
			if (frame->pc < blob->stubs) {
				remember_pc(hs, first_key(hs, frame, 0), blob, language);
				remember_pc(hs, first_key(hs, frame, caller.pc), blob, language);
			}
			*frame = caller;
			return true;
		}
		*guessed = true;
		return scan_for_caller(hs, blob, frame);
	}
	*frame = caller;
	return add(hs, hs_nmethod_frame(hs, blob, 0, false)) && hs_is_return(hs, caller.pc);
}

static bool calls_blob(struct hs_walk *hs, const struct sp_frame *caller,
		       const struct hs_blob *blob)
{
	return !is_in_blob(blob, caller->pc) && is_in_blob(blob, hs_call_target(hs, caller->pc));
}

/* HotSpot's C++ calls a few stubs of its own. */
static bool is_called_by_vm(struct hs_walk *hs, u64 ra)
{
	const struct sp_mapping *mapping = sp_walk_mapping(hs->rt->walk, ra - 1);
	u64 target;

	return mapping && mapping->layout == hs->rt->layout &&
	       sp_follows_call(hs->rt, ra, &target) &&
	       !target;
}

/* A record's return address may be one word up, past a mark that the stub has pushed first. */
static bool step_by_record(struct hs_walk *hs, const struct hs_blob *blob, struct sp_frame *frame)
{
	struct sp_frame caller = caller_at(hs, frame->fp);

	if (caller.pc == hs->rt->walk->pc_mask) {
		caller.pc = sp_load_word(hs->rt, caller.sp);
		caller.sp += sizeof(u64);
	}
	/* One that has called C is sure to have a record, unless its frame has a size. */
	if (!calls_blob(hs, &caller, blob) &&
	    (frame->exact || blob->frame_size || !hs_is_return(hs, caller.pc)))
		return false;
	*frame = caller;
	return true;
}

/*
 * A stub may have no frame, keep a frame record, or have a frame of a fixed size. Compiled code
 * uses fp for anything, so the record counts only if its caller names this very blob.
 */
static bool step_stub(struct hs_walk *hs, const struct hs_blob *blob, struct sp_frame *frame)
{
	const bool has_link = sp_has_link_reg(hs->rt->walk);
	struct sp_frame caller = caller_of_leaf(hs, frame);
	const bool is_interpreted = hs_in_interpreter(hs, caller.pc) ||
				    caller.pc == hs->call_stub_return;

	/* An adapter moves sp, which matters only to a compiled caller. */
	if (frame->exact && hs_is_named(hs, blob, "I2C/")) {
		*frame = caller;
		return is_interpreted;
	}
	/* A link register says nothing of a frame, but these stubs only jump on. */
	if (frame->exact && calls_blob(hs, &caller, blob) &&
	    (!has_link || hs_is_named(hs, blob, "vtab") || hs_is_named(hs, blob, "Inli")))
		goto found;
	if (frame->fp - frame->sp < MAX_TOP_BYTES && step_by_record(hs, blob, frame))
		return true;
	if (frame->exact && (is_interpreted || calls_blob(hs, &caller, blob) ||
			     (!has_link && is_called_by_vm(hs, caller.pc))))
		goto found;
	caller = caller_at(hs, frame->sp + blob->frame_size - HS_RECORD_BYTES);
	if (!blob->frame_size || (frame->exact && !hs_is_return(hs, caller.pc)))
		return false;
found:
	*frame = caller;
	return true;
}

/* The stubs at the end of an nmethod are called by that nmethod, and only jump on. */
static bool leave_own_stub(struct hs_walk *hs, const struct hs_blob *blob, struct sp_frame *frame)
{
	const struct sp_frame caller = caller_of_leaf(hs, frame);

	if (!frame->exact || frame->pc < blob->stubs || !is_in_blob(blob, caller.pc))
		return false;
	*frame = caller;
	return true;
}

static bool step_first(struct hs_walk *hs, struct sp_frame *frame, bool *guessed)
{
	struct hs_blob blob;

	if (hs_in_interpreter(hs, frame->pc))
		return frame->exact ? step_interrupted_interpreter(hs, frame) :
				      step_interpreted(hs, frame);
	if (step_known_first(hs, frame))
		return true;
	if (!hs_find_blob(hs, frame->pc, &blob))
		return false;
	if (!blob.is_nmethod)
		return add(hs, hs_stub_frame(hs, &blob)) && step_stub(hs, &blob, frame);
	return leave_own_stub(hs, &blob, frame) || step_first_nmethod(hs, &blob, frame, guessed);
}

static bool step_compiled(struct hs_walk *hs, struct sp_frame *frame)
{
	const u64 key = hs_pc_key(hs->rt, frame->pc);
	const struct sp_known *known = recall_pc(hs, key);
	struct hs_blob blob;
	u64 pc, language;

	if (known) {
		*frame = caller_at(hs, frame->sp + known->extra - HS_RECORD_BYTES);
		return add(hs, stackprof_language_frame(known->serial, 0, 0));
	}
	if (!hs_find_blob(hs, frame->pc, &blob))
		return false;
	if (!blob.is_nmethod)
		return add(hs, hs_stub_frame(hs, &blob)) && step_stub(hs, &blob, frame);

	pc = hs_original_pc(hs, &blob, frame->pc, frame->sp);
	language = is_in_blob(&blob, pc) ? hs_nmethod_frame(hs, &blob, pc, false) : 0;
	if (!blob.frame_size || !add(hs, language))
		return false;
	if (pc == frame->pc)
		remember_pc(hs, key, &blob, language);
	*frame = caller_at(hs, frame->sp + blob.frame_size - HS_RECORD_BYTES);
	return true;
}

static u64 bounds_key(const struct hs_walk *hs)
{
	return sp_mix(hs->rt->process + 1, hs->rt->bias);
}

/* They are final once Java code runs. They take two entries. */
static void remember_bounds(struct hs_walk *hs)
{
	struct sp_known *known = sp_remember(hs->rt, bounds_key(hs), hs->rt->next_serial);

	known->address = hs->low;
	known->extra = hs->size;
	known->cookie = hs->interpreter - hs->low;
	known = sp_remember(hs->rt, bounds_key(hs) + 2, hs->rt->next_serial);
	known->address = hs->call_stub_return;
	known->extra = hs->interpreter_size;
}

static void find_bounds(struct hs_walk *hs)
{
	const struct stackprof_hotspot *vm = hs->vm;
	struct sp_runtimes *rt = hs->rt;
	const struct sp_known *first = sp_recall(rt, bounds_key(hs));
	const struct sp_known *second = sp_recall(rt, bounds_key(hs) + 2);
	u64 queue;

	hs->bounds_are_known = first && second;
	if (hs->bounds_are_known) {
		hs->low = first->address;
		hs->size = first->extra;
		hs->interpreter = hs->low + first->cookie;
		hs->call_stub_return = second->address;
		hs->interpreter_size = second->extra;
		return;
	}
	hs->low = sp_load_word(rt, vm->low_bound + rt->bias);
	hs->size = (u32)(sp_load_word(rt, vm->high_bound + rt->bias) - hs->low);
	hs->call_stub_return = sp_load_word(rt, vm->call_stub_return + rt->bias);
	queue = sp_load_word(rt, vm->interpreter + rt->bias);
	if (queue) {
		hs->interpreter = sp_load_word(rt, queue + vm->queue_buffer);
		hs->interpreter_size = (u32)sp_load_int(rt, queue + vm->queue_limit);
	}
}

static bool walk_java(struct hs_walk *hs, struct sp_frame *frame)
{
	struct sp_walk *walk = hs->rt->walk;
	bool guessed = false, going;
	u32 second;

	going = step_first(hs, frame, &guessed);
	second = walk->nr_frames;
	while (going) {
		hs_step_known(hs, frame);
		if (frame->pc == hs->call_stub_return || !hs_in_code_cache(hs, frame->pc))
			break;
		going = sp_spend(hs->rt, SP_COST_FRAME) &&
			(hs_in_interpreter(hs, frame->pc) ? step_interpreted(hs, frame) :
							    step_compiled(hs, frame));
	}
	if (guessed)
		sp_mark_as_guess(walk, second);
	if (!going || frame->pc != hs->call_stub_return)
		return going;

	if (!hs->bounds_are_known)
		remember_bounds(hs);
	if (frame->fp < frame->sp)
		return false;
	*frame = caller_at(hs, frame->fp);
	return frame->pc;
}

static enum sp_claim step(struct sp_runtimes *rt, const struct sp_mapping *mapping,
			  enum stackprof_end *end)
{
	struct sp_walk *walk = rt->walk;
	struct sp_frame frame = sp_current_frame(walk);
	struct hs_walk hs = { rt, &rt->layout->hotspot,
			      sp_has_link_reg(walk) ? &sp_hotspot_arm64 : &sp_hotspot_x86_64 };
	const bool guessed = walk->flags & STACKPROF_FRAME_GUESS;
	const u32 first = walk->nr_frames;
	bool done;

	find_bounds(&hs);
	if (rt->missed || !hs_in_code_cache(&hs, frame.pc) || walk->sp_is_low)
		return SP_CLAIM_NONE;
	done = walk_java(&hs, &frame);
	if (guessed)
		sp_mark_as_guess(walk, first);
	if (!done) {
		*end = sp_failure(rt);
		return SP_CLAIM_ENDED;
	}
	sp_leave_runtime(walk, &frame);
	return SP_CLAIM_STEPPED;
}

static bool check(const struct stackprof_layout *layout)
{
	const struct stackprof_hotspot *vm = &layout->hotspot;
	const u16 fields[] = { vm->block_used, vm->block_size, vm->nmethod_id,
			       vm->block_size + vm->nmethod_id, vm->method_const, vm->const_pool,
			       vm->const_code_size, vm->const_name, vm->pool_holder,
			       vm->class_name };

	return sp_fields_are_near(fields, ARRAY_SIZE(fields)) && vm->pc_size &&
	       (vm->const_flags_bytes == sizeof(u16) || vm->const_flags_bytes == sizeof(u32));
}

const struct sp_runtime sp_hotspot = { .check = check, .step = step, .generates_code = true };
