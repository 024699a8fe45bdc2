/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The user stack walker. It is freestanding: the module, the tools and the tests
 * compile the same source, and give it memory and mappings through sp_walk_ops.
 *
 * Each step takes the first of table, frame chain and scan that applies. Nothing
 * that it reads is trusted: every step must move up the stack (but for the
 * first, and across a signal frame), and the walk is bounded by max_frames.
 */
#ifndef _STACKPROF_WALKER_WALK_H
#define _STACKPROF_WALKER_WALK_H

#include "module/walker/abi.h"
#include "uapi/frame.h"
#include "uapi/stackprof.h"

/**
 * struct sp_mapping - a range of executable memory
 * @start: first address
 * @size: length in bytes
 * @offset: file offset of @start; the range must end below 4 GiB in the file
 * @object: id of the file, or 0 for anonymous memory
 * @table: a table that passed sp_table_check(), or NULL
 * @layout: if the file is a language runtime, one that passed sp_layout_check(); else NULL
 * @bias: the walker's own: added to an address, gives its frame
 */
struct sp_mapping {
	u64 start;
	u64 size;
	u32 offset;
	u32 object;
	const struct stackprof_table *table;
	const struct stackprof_layout *layout;
	u64 bias;
};

/* A rule of the everyday kind, by return address. See fast.c. */
struct sp_cached_rule {
	u64 key;
	u32 ra_offset;
	s16 sp;
	s8 fp;
	s8 aux;
};

#define SP_RULE_CACHE_BITS	12

/* Zero it before use, and whenever an object id could come with another table. */
struct sp_rule_cache {
	struct sp_cached_rule rules[1 << SP_RULE_CACHE_BITS];
};

enum sp_lookup {
	SP_LOOKUP_FOUND,
	SP_LOOKUP_NONE,		/* the address is not in executable memory */
	SP_LOOKUP_UNKNOWN,	/* cannot be told now */
};

struct sp_walk;

/**
 * struct sp_walk_ops - what the walker asks of its owner
 * @find_mapping: fill in all of @mapping but its bias, for @address
 * @read: copy from the stack. Returns 0, or how the walk ends. May set the window
 * @read_code: copy from @mapping, at @address; false if that cannot be done
 * @evaluate: optional. Turn @walk->regs into the caller's, with every register
 *	that the DWARF at file offset @offset recovers. Returns 0, how the walk
 *	ends, or a negative value if the file has no DWARF there
 */
struct sp_walk_ops {
	enum sp_lookup (*find_mapping)(struct sp_walk *walk, u64 address,
				       struct sp_mapping *mapping);
	enum stackprof_end (*read)(struct sp_walk *walk, u64 address, void *to, size_t size);
	bool (*read_code)(struct sp_walk *walk, const struct sp_mapping *mapping, u64 address,
			  void *to, size_t size);
	int (*evaluate)(struct sp_walk *walk, const struct sp_mapping *mapping, u32 offset);
};

enum sp_claim {
	SP_CLAIM_NONE,		/* the frame is not a runtime's, and the walk is as it was */
	SP_CLAIM_STEPPED,	/* frames were written, and the registers are those of the next */
	SP_CLAIM_ENDED,
};

/**
 * struct sp_walk_hooks - where language runtimes come in; see module/runtime
 * @meet: the walk has come to @mapping, which has a layout. May set the overlay
 * @step: offers the frame in @walk->regs, which no rule can step out of. @mapping is NULL if
 *	it has none, or that cannot be told. With SP_CLAIM_ENDED, sets @end
 */
struct sp_walk_hooks {
	void (*meet)(struct sp_walk *walk, const struct sp_mapping *mapping);
	enum sp_claim (*step)(struct sp_walk *walk, const struct sp_mapping *mapping,
			      enum stackprof_end *end);
};

struct sp_overlay;

/* Why a walk stopped where someone who knows more could go on. */
enum sp_spill_reason {
	SP_SPILL_REASON_NONE,
	SP_SPILL_REASON_HERE,		/* regs and flags describe the frame after nr_kept */
	SP_SPILL_REASON_RESTART,	/* start again from the top, evaluating DWARF */
};

#define SP_WALK_MAPPINGS	8

#define SP_MET_RUNTIME		0x01	/* they have set up their state for this walk */
#define SP_MET_INTERPRETER	0x02	/* they have looked for an overlay */
#define SP_MET_FRAMES		0x04	/* they have stepped, which no tool could do again */

/**
 * struct sp_walk - one walk
 * @abi: the task's ABI
 * @ops: see above
 * @hooks: or NULL, for native frames only. Then no mapping may have a layout
 * @cache: rule cache, or NULL
 * @unwinder: auto, or the one method to use
 * @can_spill: stop for a missing table or mapping, rather than fall back
 * @max_frames: room in @frames
 * @scan_depth: most frames to take from scans
 * @pc_mask: bits of a return address that are not a signature
 * @frames: receives the frames, leaf first
 * @regs: registers of the frame to start from; changed by the walk
 * @flags: flags of that frame: STACKPROF_BY_REGS | STACKPROF_FRAME_EXACT for a leaf
 * @window: addresses from @window.start, for @window.size bytes, can be loaded
 *	with sp_window_load() after adding @window.bias. May be empty
 * @overlay: frames whose hosts the walk is to find, or NULL; see overlay.h
 * @nr_frames: result: frames written
 * @spill_reason: result
 * @nr_kept: result: with a spill, the frames that whoever goes on must keep
 * @saved_at: private: where a slot's register was saved, if not yet loaded
 * @nr_scanned: private: frames taken from scans
 * @nr_switches: private: steps to a stack at a lower address
 * @unsure: private: a lookup gave SP_LOOKUP_UNKNOWN
 * @sp_is_low: private: the true sp is somewhere above the one in @regs
 * @met: private: what the hooks have done; SP_MET_*
 * @nr_mappings: private: mappings looked up
 * @mappings: private: the latest of them
 */
struct sp_walk {
	const struct sp_abi *abi;
	const struct sp_walk_ops *ops;
	struct sp_walk_hooks *hooks;
	struct sp_rule_cache *cache;
	enum stackprof_unwinder unwinder;
	bool can_spill;
	u32 max_frames;
	u32 scan_depth;
	u64 pc_mask;
	u64 *frames;
	struct stackprof_regs regs;
	unsigned int flags;
	struct {
		u64 start;
		u64 size;
		u64 bias;
	} window;
	struct sp_overlay *overlay;

	u32 nr_frames;
	enum sp_spill_reason spill_reason;
	u32 nr_kept;

	u64 saved_at[STACKPROF_NR_SLOTS];
	u32 nr_scanned;
	u8 nr_switches;
	bool unsure;
	bool sp_is_low;
	u8 met;
	u32 nr_mappings;
	struct sp_mapping mappings[SP_WALK_MAPPINGS];
};

/**
 * sp_walk_user() - walk a user stack
 * @walk: with every field down to @walk->overlay set
 *
 * With @walk->ops->evaluate set, DWARF takes the place of the table's CFA rules.
 *
 * Return: how the stack ended; with a spill, how it ends if nobody goes on.
 */
enum stackprof_end sp_walk_user(struct sp_walk *walk);

/**
 * sp_table_check() - validate a table from an untrusted source
 * @table: aligned to 4 bytes
 * @size: its length
 *
 * Return: NULL if lookups in it are safe, else what is wrong with it.
 */
const char *sp_table_check(const struct stackprof_table *table, size_t size);

/* The rule at a file offset. Never NULL: a gap has kind STACKPROF_RULE_NONE. */
const struct stackprof_rule *sp_table_find(const struct stackprof_table *table, u32 offset);

#endif /* _STACKPROF_WALKER_WALK_H */
