// SPDX-License-Identifier: GPL-2.0
#include "selftests/oracle/shadow.h"

#define UNKNOWN_SP	(~0ULL)
/* A return that moves the sp further than this lands on another stack. */
#define STACK_REACH	(64U << 20)

static GArray *entries_new(void)
{
	return g_array_new(false, false, sizeof(struct shadow_entry));
}

void shadow_init(struct shadow *shadow)
{
	shadow->entries = entries_new();
	shadow->parked = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	shadow->depths = g_hash_table_new(NULL, NULL);
}

void shadow_release(struct shadow *shadow)
{
	g_array_unref(shadow->entries);
	g_ptr_array_unref(shadow->parked);
	g_hash_table_unref(shadow->depths);
}

static const struct shadow_entry *top(const GArray *entries)
{
	static const struct shadow_entry none = { .sp = UNKNOWN_SP };

	if (!entries->len)
		return &none;
	return &g_array_index(entries, struct shadow_entry, entries->len - 1);
}

static void push(struct shadow *shadow, u64 frame, u64 sp, bool interrupted)
{
	const struct shadow_entry entry = { frame, sp, interrupted };

	g_array_append_val(shadow->entries, entry);
}

static void pop(struct shadow *shadow)
{
	g_array_set_size(shadow->entries, shadow->entries->len - 1);
}

static void push_return(struct shadow *shadow, struct tracee *tracee)
{
	u64 sp, address = arch_return_address(tracee, &sp);

	push(shadow, tracee_frame(tracee, address), sp, false);
}

void shadow_adopt(struct shadow *shadow, const struct stack *stack)
{
	u32 i;

	for (i = stack->nr_frames - 1; i; i--)
		push(shadow, stackprof_frame_address(stack->frames[i]), UNKNOWN_SP, false);
}

void shadow_enter_handler(struct shadow *shadow, struct tracee *tracee, u64 frame, u64 old_sp)
{
	shadow->settled_sp = tracee_sp(tracee);
	push(shadow, frame, old_sp, true);
	push_return(shadow, tracee);
}

static bool is_near(u64 a, u64 b)
{
	return a - b + STACK_REACH < 2ULL * STACK_REACH;
}

static void switch_fiber(struct shadow *shadow, struct tracee *tracee)
{
	guint i;

	g_ptr_array_add(shadow->parked, shadow->entries);
	for (i = shadow->parked->len; i--;) {
		if (top(g_ptr_array_index(shadow->parked, i))->sp == tracee_sp(tracee)) {
			shadow->entries = g_ptr_array_steal_index(shadow->parked, i);
			pop(shadow);
			return;
		}
	}
	shadow->entries = entries_new();
	push_return(shadow, tracee);
}

static void *place(u64 frame, u64 sp)
{
	return GSIZE_TO_POINTER(frame ^ sp << 32);
}

/* The functions whose frames lie below the sp have been abandoned. */
static bool unwind_to(struct shadow *shadow, u64 frame, u64 sp, bool pushes)
{
	const guint before = shadow->entries->len;
	void *depth;

	while (top(shadow->entries)->sp < sp || (pushes && top(shadow->entries)->sp == sp))
		pop(shadow);
	if (shadow->entries->len == before)
		return false;

	/* The sp alone can leave one too many. */
	if (top(shadow->entries)->sp == sp)
		pop(shadow);
	if (g_hash_table_lookup_extended(shadow->depths, place(frame, sp), NULL, &depth))
		g_array_set_size(shadow->entries,
				 MIN(GPOINTER_TO_UINT(depth), shadow->entries->len));
	return true;
}

bool shadow_follow(struct shadow *shadow, struct tracee *tracee, enum insn_kind kind)
{
	const struct shadow_entry *caller = top(shadow->entries);
	const bool is_syscall = kind == INSN_SYSCALL;
	const u64 sp = tracee_sp(tracee), old_sp = shadow->settled_sp ?: sp;
	u64 frame;

	if (kind == INSN_OTHER)
		return false;
	shadow->settled_sp = sp;
	if (kind == INSN_CALL) {
		push_return(shadow, tracee);
		return false;
	}

	frame = tracee_frame(tracee, tracee->regs.pc);
	if (frame == caller->frame && is_syscall == caller->interrupted &&
	    (caller->sp == UNKNOWN_SP || is_near(caller->sp, sp))) {
		pop(shadow);
		g_hash_table_insert(shadow->depths, place(frame, sp),
				    GUINT_TO_POINTER(shadow->entries->len));
		return false;
	}
	if (is_syscall)
		return false;
	if (!is_near(old_sp, sp)) {
		switch_fiber(shadow, tracee);
		return true;
	}
	return unwind_to(shadow, frame, sp, tracee->abi->slot_reg[STACKPROF_SLOT_RA] == SP_NO_REG);
}

u64 shadow_caller(const struct shadow *shadow, u32 depth)
{
	const GArray *entries = shadow->entries;

	return depth > entries->len ? 0 :
	       g_array_index(entries, struct shadow_entry, entries->len - depth).frame;
}
