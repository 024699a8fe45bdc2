/* SPDX-License-Identifier: GPL-2.0 */
/* Reads of the process's memory. One that fails gives zeros, and sets @rt->missed. */
#ifndef _STACKPROF_RUNTIME_MEMORY_H
#define _STACKPROF_RUNTIME_MEMORY_H

#include "module/runtime/runtime.h"

#define SP_BIG_ENDIAN	(__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* In units of fuel. */
#define SP_COST_FRAME	16
#define SP_COST_LOOKUP	32
#define SP_COST_FAULT	256

/* The fields that sp_fetch() reads lie within this many bytes. */
#define SP_FETCH_SPAN	512

/* The part of @range in which a fetch can start. That is all that a walk keeps of one. */
static inline struct sp_range sp_fetchable(struct sp_range range)
{
	range.size = range.size > SP_FETCH_SPAN ? range.size - SP_FETCH_SPAN : 0;
	return range;
}

/* False once the walk has no fuel left, after which every slow read fails. */
static inline bool sp_spend(struct sp_runtimes *rt, s32 cost)
{
	if (unlikely(rt->fuel < 0))
		return false;
	rt->fuel -= cost;
	return true;
}

bool sp_read(struct sp_runtimes *rt, u64 address, void *to, size_t size);

/* An unsigned number of 1, 2, 4 or 8 bytes. */
u64 sp_load(struct sp_runtimes *rt, u64 address, unsigned int size);

static inline u64 sp_load_word(struct sp_runtimes *rt, u64 address)
{
	return sp_load(rt, address, sizeof(u64));
}

static inline s32 sp_load_int(struct sp_runtimes *rt, u64 address)
{
	return sp_load(rt, address, sizeof(s32));
}

/*
 * A loop over many frames opens one window for all its loads, and so can call nothing. It leaves
 * a frame to the general code unless all of it is in ranges that are open. The layout's
 * check must have found its offsets to be at most SP_MAX_FIELD.
 */
#define SP_MAX_FIELD	(SP_FETCH_SPAN - sizeof(u64))

static __always_inline bool sp_has(const struct sp_range *near, u64 address)
{
	return likely(address - near->start < near->size);
}

/* Sets @at to where to load @address from, if that is in a range that is open. */
static __always_inline bool sp_reach(struct sp_runtimes *rt, unsigned int kind, u64 address,
				     unsigned long *at)
{
	struct sp_range *near = &rt->near[kind];
	const struct sp_range *range = rt->ranges;

	if (!sp_has(near, address)) {
		for (; !sp_has(range, address); range++) {
			if (range == rt->last_range) {
				rt->unreached = address;
				return false;
			}
		}
		*near = *range;
	}
	*at = sp_window_place(address, near->bias);
	return true;
}

/* After such a loop: opens the range that it lacked. Returns whether it should go on. */
bool sp_open_unreached(struct sp_runtimes *rt);

/* A field of @size bytes, out of a word that was loaded from its own address. */
static __always_inline u64 sp_first(u64 word, unsigned int size)
{
	return SP_BIG_ENDIAN ? word >> (64 - size * 8) : word & (~0ULL >> (64 - size * 8));
}

/* Private to sp_fetch(). */
bool sp_find_range(struct sp_runtimes *rt, u64 address, struct sp_range *near);
bool sp_fetch_slowly(struct sp_runtimes *rt, u64 base, u16 offset, u64 *word, bool faulted);

static __always_inline bool sp_is_near(struct sp_runtimes *rt, struct sp_range *near, u64 address)
{
	return sp_has(near, address) || sp_find_range(rt, address, near);
}

/**
 * sp_fetch() - read several fields of a structure, in a few instructions each
 * @rt: the runtimes
 * @near: one of @rt->near, where the last structure of this kind was
 * @base: the structure, which is aligned to a word
 * @offsets: of the fields. The word that holds each is read; see sp_part()
 * @words: receives those
 * @count: a constant
 *
 * Return: false if any could not be read.
 */
static __always_inline bool sp_fetch(struct sp_runtimes *rt, struct sp_range *near, u64 base,
				     const u16 *offsets, u64 *words, unsigned int count)
{
	bool faulted = false, done = true;
	unsigned long at, word;
	unsigned int i;

	if (!sp_is_near(rt, near, base))
		goto slowly;
	at = base + near->bias;
	if (!sp_window_open(at, SP_FETCH_SPAN))
		goto slowly;
#pragma GCC unroll 8
	for (i = 0; i < count; i++) {
		sp_window_load(word, at + (offsets[i] & SP_MAX_FIELD), fault);
		words[i] = word;
	}
	sp_window_close();
	return true;
fault:
	sp_window_close();
	faulted = true;
slowly:
#pragma GCC unroll 8
	for (i = 0; i < count; i++) {
		u64 slow;

		done &= sp_fetch_slowly(rt, base, offsets[i], &slow, faulted && !i);
		words[i] = slow;
	}
	return done;
}

/* One field, or 0. */
static __always_inline u64 sp_fetch_one(struct sp_runtimes *rt, struct sp_range *near, u64 base,
					u16 offset)
{
	u64 word;

	sp_fetch(rt, near, base, &offset, &word, 1);
	return word;
}

/* The field of @size bytes at @offset, out of the word that holds it. */
static __always_inline u64 sp_part(u64 word, unsigned int offset, unsigned int size)
{
	const unsigned int below = SP_BIG_ENDIAN ? sizeof(word) - size - offset : offset;

	return word >> (below % sizeof(word) * 8) & (~0ULL >> (64 - size * 8));
}

/* 2^64 divided by the golden ratio. */
static __always_inline u64 sp_mix(u64 hash, u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
	return hash << 31 | hash >> 33;
}

/* Mixes in the words that hold @size bytes, at most SP_FETCH_SPAN, from an aligned address. */
u64 sp_mix_memory(struct sp_runtimes *rt, u64 hash, u64 address, u32 size);

/* Bytes that are read in order. Set @at and @end, and zero the rest. */
struct sp_bytes {
	u64 at;
	u64 end;
	u64 word;
	u64 word_at;
};

static inline bool sp_has_bytes(const struct sp_runtimes *rt, const struct sp_bytes *bytes)
{
	return bytes->at < bytes->end && !rt->missed;
}

/* Reading past the end counts as a miss. */
u8 sp_next_byte(struct sp_runtimes *rt, struct sp_bytes *bytes);

/* Whether none of these offsets is above SP_MAX_FIELD. */
bool sp_fields_are_near(const u16 *offsets, unsigned int count);

/* Where @size bytes of @pattern first are in @code, or -1. */
int sp_find_bytes(const u8 *code, int length, const char *pattern, int size);

#endif /* _STACKPROF_RUNTIME_MEMORY_H */
