/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * A session has a ring for each CPU, and one more for mappings. A ring is a run of whole
 * records, in which everything is defined before a sample refers to it.
 *
 * Offset 0 of the control file maps an array of &struct stackprof_ring: one for each CPU,
 * and then that of the mappings. STACKPROF_RING_OFFSET(n) maps the data of ring n, which
 * exists once its head has moved. poll() reports, once, that the rings should be read.
 */
#ifndef _UAPI_STACKPROF_RING_H
#define _UAPI_STACKPROF_RING_H

#include <linux/types.h>

#include "table.h"

#define STACKPROF_RING_OFFSET(n)	(((__u64)(n) + 1) << 16)

/**
 * struct stackprof_ring - positions count bytes, and wrap; the data is at position % size
 * @head: written by the module. Load it with acquire ordering
 * @size: written by the module, before @head first moves
 * @module_padding: keeps the two writers on cache lines of their own
 * @tail: written by the tool, with release ordering, once it is done with all before it
 * @tool_padding: see @module_padding
 *
 * The module reads nothing of the mapping but @tail, which only decides what is lost.
 */
struct stackprof_ring {
	__u32 head;
	__u32 size;
	__u32 module_padding[14];
	__u32 tail;
	__u32 tool_padding[15];
};

/* Skip records of unknown type, and bytes at the end of a record that you do not expect. */
enum stackprof_record_type {
	STACKPROF_RECORD_PADDING,	/* no record crosses the end of its ring */
	STACKPROF_RECORD_SAMPLE,	/* struct stackprof_sample */
	STACKPROF_RECORD_STACK,		/* struct stackprof_stack */
	STACKPROF_RECORD_CONTEXT,	/* struct stackprof_context */
	STACKPROF_RECORD_OBJECT,	/* struct stackprof_sighting */
	STACKPROF_RECORD_SPILL,		/* struct stackprof_spill */
	STACKPROF_RECORD_MAPS,		/* struct stackprof_maps */
	STACKPROF_RECORD_FUNCTION,	/* struct stackprof_function, in runtime.h */
	STACKPROF_RECORD_SITE,		/* struct stackprof_site, there too */
	STACKPROF_RECORD_OVERLAY,	/* struct stackprof_overlay, there too */
	STACKPROF_RECORD_CGROUP,	/* struct stackprof_cgroup */
};

struct stackprof_record {
	__u32 type;
	__u32 size;	/* with this header; a multiple of 8 */
};

/* The flags of a sample, here and in trace events. */
#define STACKPROF_SAMPLE_SPILLED	0x01	/* the last spill in its ring belongs to it */
#define STACKPROF_SAMPLE_ASLEEP		0x02	/* the weight is time spent asleep */
#define STACKPROF_SAMPLE_RUNNABLE	0x04	/* or spent waiting for a CPU */
#define STACKPROF_SAMPLE_OVERLAID	0x08	/* the last overlay in its ring belongs to it */

/**
 * struct stackprof_sample - a sample of the task in the last context of its ring
 * @record: header
 * @time: on CLOCK_MONOTONIC, in nanoseconds
 * @weight: in the unit of its event
 * @cell: where its stack is in the ring's dictionary
 * @event: which of the session's events, counting from 0
 * @flags: STACKPROF_SAMPLE_*
 */
struct stackprof_sample {
	struct stackprof_record record;
	__u64 time;
	__u64 weight;
	__u32 cell;
	__u16 event;
	__u16 flags;
};

/*
 * A stack is sent once, and both sides keep it in a dictionary. There it takes consecutive
 * cells, as many as its record would fill, and lasts until a later one overlaps it.
 */
#define STACKPROF_CELL_BYTES	32

/**
 * struct stackprof_stack - defines a stack
 * @record: header
 * @cell: the first that it takes
 * @nr_kernel: frames in the kernel part
 * @nr_user: frames in the user part
 * @kernel_end: enum stackprof_end
 * @user_end: enum stackprof_end
 * @reserved: zero
 * @frames: the kernel part and then the user part, each leaf first; see uapi/frame.h
 */
struct stackprof_stack {
	struct stackprof_record record;
	__u32 cell;
	__u16 nr_kernel;
	__u16 nr_user;
	__u8 kernel_end;
	__u8 user_end;
	__u8 reserved[6];
	__u64 frames[];
};

#define STACKPROF_COMM_LEN	16

/**
 * struct stackprof_context - holds for the samples that follow
 * @record: header
 * @comm: the thread's name
 * @pid: its process; 0 outside the session's pid namespace
 * @tid: the thread
 * @generation: changes when the code of a module comes or goes
 * @elsewhere: 0 if it is on the ring's CPU; else one more than the CPU that it was on last
 * @cgroup: the id of its cgroup of version 2, or 0. An older module ends the record before this
 */
struct stackprof_context {
	struct stackprof_record record;
	char comm[STACKPROF_COMM_LEN];
	__u32 pid;
	__u32 tid;
	__u32 generation;
	__u32 elsewhere;
	__u64 cgroup;
};

/* Both sides keep a cgroup in a slot of its ring, until another one needs that slot. */
#define STACKPROF_CGROUP_SLOTS		256
#define STACKPROF_CGROUP_SLOT(id)	((__u32)(id) * 0x9e3779b1U >> 24)
#define STACKPROF_CGROUP_PATH_MAX	4096

/**
 * struct stackprof_cgroup - defines a cgroup, which may be gone by the time that this is read
 * @record: header
 * @id: the inode number of its folder, which is not used again
 * @path: from the machine's root cgroup, whatever the tool's namespace, and padded with NULs.
 *	If that is too long, it is the path of the nearest ancestor that fits
 */
struct stackprof_cgroup {
	struct stackprof_record record;
	__u64 id;
	char path[];
};

/*
 * A walk met this object for the first time in the session, or since it lost its table. In a
 * session of allocations, an exec counts as that too.
 */
struct stackprof_sighting {
	struct stackprof_record record;
	__u32 id;
	__u32 reserved;
};

/* Bit n of valid says that r[n], by DWARF number, is known. */
struct stackprof_regs {
	__u64 pc;
	__u32 valid;
	__u32 reserved;
	__u64 r[STACKPROF_NR_REGS];
};

/* An executable mapping. Anonymous memory has object 0. */
struct stackprof_map {
	__u64 start;
	__u64 size;
	__u32 offset;
	__u32 object;
};

#define STACKPROF_MAX_MAPS	4096
#define STACKPROF_SPILL_BLOCK	4096
#define STACKPROF_SPILL_MAX	(64 * STACKPROF_SPILL_BLOCK)

/**
 * struct stackprof_spill - what a tool needs to finish the user walk of the next sample
 * @record: header
 * @kept: how many of the sample's user frames stand; the walk gives the rest
 * @abi: enum stackprof_abi
 * @reserved: zero
 * @frame_flags: flags of the frame that @regs describes
 * @ticket: if not 0, the mappings are in the maps record with this ticket
 * @nr_maps: entries of struct stackprof_map that follow, in rising order
 * @stack_size: bytes of stack that follow those; a multiple of 8
 * @pid: the process
 * @stack_start: their address
 * @holes: bit n is set if the nth aligned block, from the one that holds
 *	@stack_start, could not be read
 * @pc_mask: bits of a return address that are not a signature
 * @regs: registers to start from
 */
struct stackprof_spill {
	struct stackprof_record record;
	__u32 kept;
	__u8 abi;
	__u8 reserved;
	__u16 frame_flags;
	__u32 ticket;
	__u32 nr_maps;
	__u32 stack_size;
	__u32 pid;
	__u64 stack_start;
	__u64 holes;
	__u64 pc_mask;
	struct stackprof_regs regs;
};

/* Mappings that the interrupt could not list. A worker sends them, if they can be had. */
struct stackprof_maps {
	struct stackprof_record record;
	__u32 ticket;
	__u32 nr_maps;
	struct stackprof_map maps[];
};

#endif /* _UAPI_STACKPROF_RING_H */
