// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "tools/session/spills.h"

#define READ_BYTES	(4 * (size_t)STACKPROF_RECORD_MAX)
/* Enough for all that the largest rings hold; more means that we are chasing the writers. */
#define MAX_BYTES_PER_ROUND	(256U << 20)
/* Mappings come shortly before the spills that share their ticket. */
#define KEPT_TICKETS	4096

struct unwinder {
	struct sp_walk walk;
	struct files *files;
	struct stackprof_settings settings;
	struct stackprof_maps *tickets[KEPT_TICKETS];
	const struct stackprof_spill *spill;
	const struct stackprof_map *maps;
	u32 nr_maps;
	struct sp_rule_cache cache;
	u64 frames[STACKPROF_MAX_DEPTH];
};

GSList *records_read(int control, size_t *bytes)
{
	GSList *all = NULL;
	size_t total = 0;
	ssize_t got;

	/* A read that left room for any record has left none behind. */
	do {
		u8 *buffer = g_malloc(READ_BYTES);

		got = read(control, buffer, READ_BYTES);
		if (got <= 0) {
			g_free(buffer);
			break;
		}
		all = g_slist_prepend(all, g_bytes_new_take(g_realloc(buffer, got), got));
		total += got;
	} while (got > READ_BYTES - STACKPROF_RECORD_MAX && total < MAX_BYTES_PER_ROUND);

	*bytes += total;
	return g_slist_reverse(all);
}

const struct stackprof_record *records_next(GBytes *records, size_t *offset)
{
	const struct stackprof_record *record;

	record = g_bytes_get_region(records, sizeof(*record), *offset, 1);
	if (!record || record->size < sizeof(*record) ||
	    !g_bytes_get_region(records, record->size, *offset, 1))
		return NULL;
	*offset += record->size;
	return record;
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
	return sp_walk_user(&unwinder->walk);
}

const struct stackprof_map *unwinder_maps(struct unwinder *unwinder,
					  const struct stackprof_spill *spill, u32 *nr_maps)
{
	const struct stackprof_maps *maps = unwinder->tickets[spill->ticket % KEPT_TICKETS];

	*nr_maps = spill->nr_maps;
	if (!spill->ticket || !maps || maps->ticket != spill->ticket)
		return (const struct stackprof_map *)(spill + 1);
	*nr_maps = maps->nr_maps;
	return (const struct stackprof_map *)(maps + 1);
}

static struct resumed_frames *finish(struct unwinder *unwinder, const struct stackprof_spill *spill)
{
	enum stackprof_end end;
	struct resumed_frames *rest;
	size_t size;

	if (!abi_by_id(spill->abi) || spill->kept >= unwinder->settings.max_depth)
		return NULL;

	unwinder->spill = spill;
	unwinder->maps = unwinder_maps(unwinder, spill, &unwinder->nr_maps);
	end = walk_spill(unwinder, &by_table);
	if (unwinder->walk.spill_reason)
		end = walk_spill(unwinder, &by_dwarf);

	size = unwinder->walk.nr_frames * sizeof(u64);
	rest = g_malloc(sizeof(*rest) + size);
	*rest = (struct resumed_frames){ spill->cpu, spill->seq, spill->kept,
					 unwinder->walk.nr_frames, end };
	memcpy(rest->frames, unwinder->frames, size);
	return rest;
}

static void keep_maps(struct unwinder *unwinder, const struct stackprof_maps *maps)
{
	struct stackprof_maps **slot = &unwinder->tickets[maps->ticket % KEPT_TICKETS];

	g_free(*slot);
	*slot = g_memdup2(maps, maps->record.size);
}

struct resumed_frames *unwinder_take(struct unwinder *unwinder,
				     const struct stackprof_record *record)
{
	switch (record->type) {
	case STACKPROF_RECORD_SPILL:
		return finish(unwinder, (const struct stackprof_spill *)record);
	case STACKPROF_RECORD_MAPS:
		keep_maps(unwinder, (const struct stackprof_maps *)record);
		break;
	case STACKPROF_RECORD_WANTED:
		files_load_table(unwinder->files, ((const struct stackprof_wanted *)record)->id);
		break;
	default:
		break;
	}
	return NULL;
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
