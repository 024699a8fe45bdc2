// SPDX-License-Identifier: GPL-2.0
#include "module/runtime/define.h"
#include "module/runtime/memory.h"

static struct stackprof_function *function_of(struct sp_runtimes *rt)
{
	return (struct stackprof_function *)rt->definition;
}

struct sp_known *sp_remember(struct sp_runtimes *rt, u64 key, u32 serial)
{
	const u32 slot = key % (1 << SP_KNOWN_BITS);
	struct sp_known *known = &rt->known[slot], *other = &rt->known[slot ^ 1];

	if (known->key != key && known->key &&
	    (other->key == key || !other->key ||
	     rt->next_serial - other->serial > rt->next_serial - known->serial))
		known = other;
	*known = (struct sp_known) { .key = key, .serial = serial };
	return known;
}

struct stackprof_function *sp_define_start(struct sp_runtimes *rt)
{
	*function_of(rt) = (struct stackprof_function) {
		.record = { STACKPROF_RECORD_FUNCTION, sizeof(struct stackprof_function) },
		.pid = rt->pid,
		.runtime = rt->layout->runtime,
	};
	rt->incomplete = false;
	return function_of(rt);
}

/* The place for the next piece, with @size clipped to the room after it. NULL if there is none. */
static struct stackprof_piece *start_piece(struct sp_runtimes *rt, enum stackprof_role role,
					   u8 unit, u64 size)
{
	const u32 used = function_of(rt)->record.size;
	struct stackprof_piece *piece = (void *)rt->definition + used;
	u32 room = role == STACKPROF_ROLE_LINES ? STACKPROF_MAX_LINES : STACKPROF_MAX_TEXT;

	if (used + sizeof(*piece) > sizeof(rt->definition))
		return NULL;
	if (room > sizeof(rt->definition) - used - sizeof(*piece))
		room = sizeof(rt->definition) - used - sizeof(*piece);
	*piece = (struct stackprof_piece) { .role = role, .unit = unit,
					    .size = size < room ? size : room };
	return piece;
}

static void end_piece(struct sp_runtimes *rt, struct stackprof_piece *piece)
{
	const u32 size = piece->object ? 0 : piece->size, padding = -size % sizeof(u64);

	memset((u8 *)(piece + 1) + size, 0, padding);
	function_of(rt)->record.size += sizeof(*piece) + size + padding;
}

/* Names that came with the runtime lie in its files, in pages that it may never have touched. */
static enum sp_lookup refer_to_file(struct sp_runtimes *rt, struct stackprof_piece *piece,
				    u64 address)
{
	enum sp_lookup lookup = SP_LOOKUP_UNKNOWN;

	if (sp_spend(rt, SP_COST_LOOKUP))
		lookup = rt->ops->locate(rt, address, &piece->object, &piece->offset);
	if (lookup == SP_LOOKUP_FOUND)
		end_piece(rt, piece);
	return lookup;
}

void sp_define_text(struct sp_runtimes *rt, enum stackprof_role role, u8 unit, u64 address,
		    u64 count)
{
	struct stackprof_piece *piece = start_piece(rt, role, unit, count * (unit ?: 1));
	const bool missed = rt->missed;

	if (!piece)
		return;
	if (sp_read(rt, address, piece + 1, piece->size))
		end_piece(rt, piece);
	else if (refer_to_file(rt, piece, address) != SP_LOOKUP_FOUND)
		rt->incomplete = true;
	rt->missed = missed;
}

void sp_define_counted(struct sp_runtimes *rt, enum stackprof_role role, u8 unit, u64 length,
		       u8 length_size, u64 data)
{
	const bool missed = rt->missed;
	struct stackprof_piece *piece;
	u64 count;

	rt->missed = false;
	count = sp_load(rt, length, length_size);
	piece = rt->missed ? start_piece(rt, role, unit, 0) : NULL;
	if (piece) {
		piece->length_size = length_size;
		piece->length_back = data - length;
		rt->incomplete |= refer_to_file(rt, piece, data) != SP_LOOKUP_FOUND;
	} else if (!rt->missed) {
		sp_define_text(rt, role, unit, data, count);
	}
	rt->missed = missed;
}

void sp_define_literal(struct sp_runtimes *rt, enum stackprof_role role, const char *text,
		       size_t size)
{
	struct stackprof_piece *piece = start_piece(rt, role, 0, size);

	if (!piece)
		return;
	memcpy(piece + 1, text, piece->size);
	end_piece(rt, piece);
}

void sp_define_source(struct sp_runtimes *rt, u8 unit, u64 address, u64 count)
{
	struct stackprof_piece *piece = start_piece(rt, STACKPROF_ROLE_SOURCE, unit, 0);

	if (!piece)
		return;
	piece->size = count * unit;
	rt->incomplete |= refer_to_file(rt, piece, address) == SP_LOOKUP_UNKNOWN;
}

static struct sp_known *send(struct sp_runtimes *rt, struct stackprof_record *record, u32 *serial,
			     u64 key)
{
	const u32 next = rt->next_serial + 1 + record->size / STACKPROF_BYTES_PER_SERIAL;

	/* Else the tool could forget what an earlier frame of this walk refers to. */
	if (next - rt->first_serial >= STACKPROF_SERIALS - SP_SERIAL_LIFE)
		rt->fuel = -1;
	if (rt->fuel < 0)
		return NULL;

	*serial = rt->next_serial;
	if (!rt->ops->send(rt, record)) {
		rt->full = true;
		return NULL;
	}
	rt->next_serial = next;
	return sp_remember(rt, key, *serial);
}

/* What is incomplete goes under a key that nobody asks for, so that the next walk tries again. */
struct sp_known *sp_define_end(struct sp_runtimes *rt, u64 key)
{
	struct stackprof_function *function = function_of(rt);

	return send(rt, &function->record, &function->serial, rt->incomplete ? ~key : key);
}

struct sp_known *sp_define_site(struct sp_runtimes *rt, u64 key, u32 nr_frames)
{
	struct stackprof_site *site = (struct stackprof_site *)rt->site;

	site->record = (struct stackprof_record) { STACKPROF_RECORD_SITE,
						   sizeof(*site) + nr_frames * sizeof(u64) };
	site->nr_frames = nr_frames;
	return send(rt, &site->record, &site->serial, key);
}

u64 sp_stub_frame(struct sp_runtimes *rt, const char *name)
{
	const u64 key = sp_mix(0, (unsigned long)name);
	const struct sp_known *known = sp_recall(rt, key);

	if (!known) {
		sp_define_start(rt)->flags = STACKPROF_FUNCTION_STUB;
		sp_define_literal(rt, STACKPROF_ROLE_NAME, name, strlen(name));
		known = sp_define_end(rt, key);
	}
	return known ? stackprof_language_frame(known->serial, 0, 0) : 0;
}
