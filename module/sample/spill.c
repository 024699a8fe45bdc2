// SPDX-License-Identifier: GPL-2.0
/* Hands a walk that the module cannot finish to the tool, with a copy of the stack. */
#include <linux/mm.h>
#include <linux/sizes.h>

#include "module/arch/lib/page.h"
#include "module/sample/maps.h"
#include "module/sample/sampler.h"

/* An epilogue's rules can point below the stack pointer. */
#define RED_ZONE		128
#define STACK_REACH		SZ_8M
/* Listing more mappings than this is left to the worker. */
#define MAX_VMAS_IN_INTERRUPT	1024
/* Spills leave this part of a ring to the samples. */
#define RING_PER_SPARE_BYTE	8

/*
 * Where the stack that holds @sp ends, or 0 if that cannot be told. A thread's mapping
 * may have merged with its neighbours.
 */
static unsigned long stack_end(const struct sp_task_walk *user, unsigned long sp)
{
	const unsigned long reach = sp_stack_reach(user, sp);
	const struct vm_area_struct *vma;

	if (!user->locked)
		return reach < STACK_REACH ? sp + reach : 0;

	vma = find_vma(user->mm, sp);
	if (!vma || (vma->vm_start > sp && !(vma->vm_flags & VM_GROWSDOWN)))
		return sp;
	return sp + min(reach, vma->vm_end - sp);
}

/*
 * Frames that were never touched leave holes. With no known end, the first hole is it.
 * @witnesses may be NULL.
 */
static void copy_stack(void *to, struct stackprof_spill *spill, unsigned long sp,
		       bool end_is_known, struct sp_witnesses *witnesses)
{
	const unsigned long start = spill->stack_start, end = start + spill->stack_size;
	unsigned long at;
	u32 size;

	for (at = start; at < end; at += size, to += size) {
		size = min(ALIGN(at + 1, STACKPROF_SPILL_BLOCK), end) - at;
		if (sp_user_page_read(to, at, size)) {
			if (witnesses)
				sp_witnesses_search(witnesses, to, size);
			continue;
		}
		if (!end_is_known && at > sp)
			break;
		memset(to, 0, size);
		spill->holes |= BIT_ULL(at / STACKPROF_SPILL_BLOCK - start / STACKPROF_SPILL_BLOCK);
	}
	spill->stack_size = at - start;
}

static u32 size_of(const struct stackprof_spill *spill)
{
	return sizeof(*spill) + spill->nr_maps * sizeof(struct stackprof_map) + spill->stack_size;
}

bool sp_spill(struct sp_task_walk *user, const struct sp_sample *sample)
{
	struct sp_ring *ring = &user->writer->ring;
	const struct sp_walk *walk = &user->walk;
	const unsigned long sp = walk->regs.r[walk->abi->sp];
	const unsigned long end = stack_end(user, sp);
	const unsigned long start = ALIGN_DOWN(sp - RED_ZONE, sizeof(u64));
	const bool lists_maps = user->locked && user->mm->map_count <= MAX_VMAS_IN_INTERRUPT;
	struct stackprof_spill *sent, spill = {
		.kept = walk->nr_kept,
		.abi = user->abi,
		.frame_flags = walk->flags,
		.nr_maps = lists_maps ? user->mm->map_count : 0,
		.stack_size = STACKPROF_SPILL_MAX - start % STACKPROF_SPILL_BLOCK,
		.pid = sample->pid,
		.stack_start = start,
		.pc_mask = walk->pc_mask,
		.regs = walk->regs,
	};
	struct stackprof_map *maps;

	if (start > sp || sp >= TASK_SIZE)
		spill.stack_size = 0;
	else if (end)
		spill.stack_size = min_t(u64, spill.stack_size, ALIGN(end - start, sizeof(u64)));
	sent = sp_ring_reserve(ring, size_of(&spill), ring->size / RING_PER_SPARE_BYTE);
	if (!sent)
		return false;

	maps = (struct stackprof_map *)(sent + 1);
	if (lists_maps) {
		spill.nr_maps = sp_maps_list(maps, spill.nr_maps, user->mm, user->abi, user->tool,
					     NULL);
		copy_stack(maps + spill.nr_maps, &spill, sp, end, NULL);
	} else {
		sp_witnesses_start(&user->witnesses, walk);
		copy_stack(maps, &spill, sp, end, &user->witnesses);
		spill.ticket = sp_maps_request(user->sampler->maps, user->mm, user->abi,
					       &user->witnesses.files);
		if (!spill.ticket)
			return false;
	}
	*sent = spill;
	sp_ring_add(ring, &sent->record, STACKPROF_RECORD_SPILL, size_of(&spill));
	return true;
}
