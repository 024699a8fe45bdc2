// SPDX-License-Identifier: GPL-2.0
#include "module/walker/overlay.h"
#include "tools/session/reader.h"
#include "tools/session/spills.h"

/* Mappings come shortly before the spills that share their ticket. */
#define KEPT_TICKETS	4096

struct unwinder {
	struct sp_walk walk;
	struct files *files;
	struct stackprof_settings settings;
	struct stackprof_maps *tickets[KEPT_TICKETS];
	const struct stackprof_spill *spill;
	struct stackprof_overlay *overlay;	/* just before @spill, or NULL */
	const struct stackprof_map *maps;
	u32 nr_maps;
	struct sp_rule_cache cache;
	u64 frames[STACKPROF_MAX_DEPTH];
};

static const u8 *spill_stack(const struct stackprof_spill *spill)
{
	return (const u8 *)((const struct stackprof_map *)(spill + 1) + spill->nr_maps);
}

static struct unwinder *unwinder_of(struct sp_walk *walk)
{
	return container_of(walk, struct unwinder, walk);
}

static int compare_to_map(const void *key, const void *element)
{
	const struct stackprof_map *map = element;
	const u64 address = *(const u64 *)key;

	return address < map->start ? -1 : address - map->start >= map->size;
}

static enum sp_lookup find_mapping(struct sp_walk *walk, u64 address, struct sp_mapping *mapping)
{
	struct unwinder *unwinder = unwinder_of(walk);
	const struct stackprof_map *map = NULL;

	if (unwinder->nr_maps)
		map = bsearch(&address, unwinder->maps, unwinder->nr_maps, sizeof(*map),
			      compare_to_map);
	if (!map)
		return SP_LOOKUP_NONE;

	*mapping = (struct sp_mapping){ map->start, map->size, map->offset, map->object };
	if (map->object)
		mapping->table = files_table(unwinder->files, map->object, unwinder->spill->pid);
	return SP_LOOKUP_FOUND;
}

static bool is_hole(const struct stackprof_spill *spill, u64 address)
{
	return spill->holes & BIT_ULL(address / STACKPROF_SPILL_BLOCK -
				      spill->stack_start / STACKPROF_SPILL_BLOCK);
}

static enum stackprof_end read_stack(struct sp_walk *walk, u64 address, void *to, size_t size)
{
	const struct stackprof_spill *spill = unwinder_of(walk)->spill;
	const u64 offset = address - spill->stack_start;

	if (offset >= spill->stack_size || size > spill->stack_size - offset)
		return STACKPROF_END_SPILL_LIMIT;
	if (is_hole(spill, address) || is_hole(spill, address + size - 1))
		return STACKPROF_END_UNREADABLE;
	memcpy(to, spill_stack(spill) + offset, size);
	return 0;
}

static bool read_code(struct sp_walk *walk, const struct sp_mapping *mapping, u64 address,
		      void *to, size_t size)
{
	const struct unwinder *unwinder = unwinder_of(walk);

	return mapping->object && files_read(unwinder->files, mapping->object, unwinder->spill->pid,
					     address - mapping->start + mapping->offset, to, size);
}

static int evaluate(struct sp_walk *walk, const struct sp_mapping *mapping, u32 offset)
{
	const struct unwinder *unwinder = unwinder_of(walk);
	struct cfi_evaluator *evaluator = files_evaluator(unwinder->files, mapping->object,
							  unwinder->spill->pid);

	return evaluator ? cfi_evaluate(evaluator, walk, offset) : -1;
}

static const struct sp_walk_ops by_table = { find_mapping, read_stack, read_code };
static const struct sp_walk_ops by_dwarf = { find_mapping, read_stack, read_code, evaluate };

static enum stackprof_end walk_spill(struct unwinder *unwinder, const struct sp_walk_ops *ops)
{
	const struct stackprof_spill *spill = unwinder->spill;
	struct sp_overlay overlay;

	unwinder->walk = (struct sp_walk){
		.abi = abi_by_id(spill->abi),
		.ops = ops,
		.cache = &unwinder->cache,
		.unwinder = unwinder->settings.user_unwinder,
		.can_spill = !ops->evaluate,
		.max_frames = unwinder->settings.max_depth - spill->kept,
		.scan_depth = unwinder->settings.scan_depth,
		.pc_mask = spill->pc_mask,
		.frames = unwinder->frames,
		.regs = spill->regs,
		.flags = spill->frame_flags,
		.window = {
			.start = spill->stack_start,
			.size = spill->holes ? 0 : spill->stack_size,
			.bias = (uintptr_t)spill_stack(spill) - spill->stack_start,
		},
	};
	if (unwinder->overlay && sp_overlay_open(&overlay, unwinder->overlay)) {
		overlay.base = spill->kept;
		unwinder->walk.overlay = &overlay;
	}
	return sp_walk_user(&unwinder->walk);
}

static void finish(struct unwinder *unwinder, const struct stackprof_spill *spill, GByteArray *out)
{
	const struct stackprof_maps *later = unwinder->tickets[spill->ticket % KEPT_TICKETS];
	const bool came_later = spill->ticket && later && later->ticket == spill->ticket;
	struct resumed_frames rest = { .kept = G_MAXUINT32 };
	size_t size = 0;

	if (abi_by_id(spill->abi) && spill->kept < unwinder->settings.max_depth) {
		unwinder->spill = spill;
		unwinder->maps = came_later ? later->maps : (const void *)(spill + 1);
		unwinder->nr_maps = came_later ? later->nr_maps : spill->nr_maps;
		rest.kept = spill->kept;
		rest.end = walk_spill(unwinder, &by_table);
		if (unwinder->walk.spill_reason)
			rest.end = walk_spill(unwinder, &by_dwarf);
		size = unwinder->walk.nr_frames * sizeof(u64);
	}
	rest.record = (struct stackprof_record){ RECORD_RESUMED, sizeof(rest) + size };
	g_byte_array_append(out, (const u8 *)&rest, sizeof(rest));
	g_byte_array_append(out, (const u8 *)unwinder->frames, size);
}

void unwinder_finish(struct unwinder *unwinder, struct chunk *chunk)
{
	const u8 *at = chunk->data, *copied = at, *const end = at + chunk->size;
	const struct stackprof_record *record;
	g_autoptr(GByteArray) resumed = g_byte_array_new();
	GByteArray *out = g_byte_array_new();

	unwinder->overlay = NULL;
	while ((record = record_next(&at, end))) {
		if (record->type == STACKPROF_RECORD_OVERLAY)
			unwinder->overlay = (void *)record;
		if (record->type != STACKPROF_RECORD_SPILL)
			continue;
		/* The walk writes to the overlay, so that is copied only after it. */
		g_byte_array_set_size(resumed, 0);
		finish(unwinder, (const void *)record, resumed);
		unwinder->overlay = NULL;
		g_byte_array_append(out, copied, (const u8 *)record - copied);
		g_byte_array_append(out, resumed->data, resumed->len);
		copied = at;
	}
	g_byte_array_append(out, copied, end - copied);
	g_free(chunk->data);
	chunk->size = out->len;
	chunk->data = g_byte_array_free(out, FALSE);
}

void unwinder_take_maps(struct unwinder *unwinder, const struct chunk *chunk)
{
	const struct stackprof_record *record;
	const u8 *at = chunk->data;

	while (chunk->size && (record = record_next(&at, chunk->data + chunk->size))) {
		const struct stackprof_maps *maps = (const void *)record;

		if (record->type != STACKPROF_RECORD_MAPS)
			continue;
		g_free(unwinder->tickets[maps->ticket % KEPT_TICKETS]);
		unwinder->tickets[maps->ticket % KEPT_TICKETS] = g_memdup2(maps, record->size);
	}
}

struct unwinder *unwinder_new(struct files *files, const struct stackprof_settings *settings)
{
	struct unwinder *unwinder = g_new0(struct unwinder, 1);

	unwinder->files = files;
	unwinder->settings = *settings;
	return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
	for (size_t i = 0; unwinder && i < KEPT_TICKETS; i++)
		g_free(unwinder->tickets[i]);
	g_free(unwinder);
}
