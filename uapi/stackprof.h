/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The control file, /proc/stackprof/control, and the constants in trace events.
 *
 * Structures have the same layout on 32-bit and 64-bit machines and are in the
 * machine's byte order. Reserved fields must be zero. The layout of the trace
 * events is published by tracefs; find their fields by name.
 */
#ifndef _UAPI_STACKPROF_H
#define _UAPI_STACKPROF_H

#include <linux/ioctl.h>
#include <linux/types.h>

#include "frame.h"
#include "table.h"

/* Changes only when a tool built for the previous value would misbehave. */
#define STACKPROF_UAPI_VERSION	1

#define STACKPROF_MAX_DEPTH	8192
#define STACKPROF_MAX_SCAN_DEPTH 1024
#define STACKPROF_MAX_FREQUENCY	100000
#define STACKPROF_EVENT_LEN	32
#define STACKPROF_COMM_LEN	16
#define STACKPROF_PATH_LEN	1024

/* The flags of a stackprof_sample event. */
#define STACKPROF_SAMPLE_SPILLED	0x01	/* a spill has the same CPU and seq */
#define STACKPROF_SAMPLE_ASLEEP		0x02	/* the weight is time spent asleep */
#define STACKPROF_SAMPLE_RUNNABLE	0x04	/* or spent waiting for a CPU */

enum stackprof_unwinder {
	STACKPROF_UNWINDER_AUTO,
	STACKPROF_UNWINDER_TABLE,	/* "native" for the kernel */
	STACKPROF_UNWINDER_CHAIN,
	STACKPROF_UNWINDER_SCAN,
	STACKPROF_NR_UNWINDERS
};

/**
 * struct stackprof_settings - what the one-value files in /proc/stackprof hold
 * @event: name of the source, NUL-terminated
 * @period: events a sample; if 0, @frequency applies
 * @frequency: samples a second
 * @max_depth: most frames in the kernel part, and in the user part
 * @scan_depth: most frames from scans in each part
 * @cpu_percent: share of a CPU that sampling may take
 * @kernel_unwinder: enum stackprof_unwinder
 * @user_unwinder: enum stackprof_unwinder
 * @min_wait_us: the off-cpu source samples all waits this long, and some shorter ones
 * @idle: 1 to sample the idle task too
 * @reserved: zero
 */
struct stackprof_settings {
	char event[STACKPROF_EVENT_LEN];
	__u64 period;
	__u32 frequency;
	__u32 max_depth;
	__u32 scan_depth;
	__u32 cpu_percent;
	__u32 kernel_unwinder;
	__u32 user_unwinder;
	__u32 min_wait_us;
	__u32 idle;
	__u32 reserved[14];
};

/* Suspend a run that the enable file started, instead of failing; closing resumes it. */
#define STACKPROF_ATTACH_JOIN		0x01
/* Spill every sample from its top, on top of walking it, to compare the two. */
#define STACKPROF_ATTACH_SPILL_ALL	0x02

/**
 * struct stackprof_attach - become the owner of the session
 * @flags: STACKPROF_ATTACH_*
 * @spill_bytes: size of each CPU's spill buffer, a power of two; 0 for no spills
 * @reserved: zero
 * @settings: result: the current settings
 */
struct stackprof_attach {
	__u32 flags;
	__u32 spill_bytes;
	__u32 reserved[2];
	struct stackprof_settings settings;
};

#define STACKPROF_SPILL_BYTES_MIN	0x80000U
#define STACKPROF_SPILL_BYTES_MAX	0x4000000U

/* Sample the one process only from its next exec on. */
#define STACKPROF_START_ON_EXEC	0x01
#define STACKPROF_START_CGROUP	0x02

#define STACKPROF_MAX_TARGETS	4096

/**
 * struct stackprof_start - start sampling; a task must match every target given
 * @settings: hold until the descriptor is closed
 * @flags: STACKPROF_START_*
 * @cgroup_fd: with STACKPROF_START_CGROUP, a cgroup v2 directory
 * @nr_pids: entries in @pids, or 0 for all tasks
 * @nr_cpus: entries in @cpus, or 0 for all CPUs
 * @pids: address of __u32 process ids; children follow. These, and the ids in
 *	samples, are those of the caller's pid namespace
 * @cpus: address of __u32 CPU numbers
 * @functions: for the "calls" event, address of globs, with spaces between and a NUL after
 * @reserved: zero
 */
struct stackprof_start {
	struct stackprof_settings settings;
	__u32 flags;
	__s32 cgroup_fd;
	__u32 nr_pids;
	__u32 nr_cpus;
	__u64 pids;
	__u64 cpus;
	__u64 functions;
	__u64 reserved[3];
};

/**
 * struct stackprof_stats - counts since the run started
 * @taken: @samples + @lost
 * @samples: written to a ring
 * @lost: not written
 * @spilled: samples that have a spill
 * @throttled: ticks, events or waits that were left out; other samples carry their weight
 * @module_events: stackprof_module events, whether or not a ring had room for them
 * @reserved: zero
 */
struct stackprof_stats {
	__u64 taken;
	__u64 samples;
	__u64 lost;
	__u64 spilled;
	__u64 throttled;
	__u64 module_events;
	__u64 reserved[10];
};

enum stackprof_object_kind {
	STACKPROF_OBJECT_FILE,
	STACKPROF_OBJECT_VDSO,
};

/**
 * struct stackprof_object - a file that some task has mapped executable
 * @id: given by the caller; the rest is the result. Never reused, never 0
 * @kind: enum stackprof_object_kind
 * @abi: of the task in which it was first seen
 * @dev: device number, as makedev() gives it
 * @generation: of the inode
 * @ino: inode number
 * @size: length in bytes
 * @mtime_ns: time of the last write
 * @path: from the root of its mount namespace; a longer one keeps its end
 */
struct stackprof_object {
	__u32 id;
	__u16 kind;
	__u16 abi;
	__u32 dev;
	__u32 generation;
	__u64 ino;
	__u64 size;
	__s64 mtime_ns;
	char path[STACKPROF_PATH_LEN];
};

/* The table outlives the descriptor, which then need not be attached. */
#define STACKPROF_LOAD_KEEP	0x01

/**
 * struct stackprof_load - give an object its table
 * @id: the object; or 0, for the file that @fd is open on
 * @fd: see @id
 * @flags: STACKPROF_LOAD_*
 * @size: of the table
 * @table: its address
 */
struct stackprof_load {
	__u32 id;
	__s32 fd;
	__u32 flags;
	__u32 size;
	__u64 table;
};

#define STACKPROF_IOC		0xb9

/* Returns STACKPROF_UAPI_VERSION. This one never changes. */
#define STACKPROF_IOC_VERSION	_IO(STACKPROF_IOC, 0x40)
#define STACKPROF_IOC_ATTACH	_IOWR(STACKPROF_IOC, 0x41, struct stackprof_attach)
#define STACKPROF_IOC_START	_IOW(STACKPROF_IOC, 0x42, struct stackprof_start)
/* Stops a run that this descriptor started. All its events are written on return. */
#define STACKPROF_IOC_STOP	_IO(STACKPROF_IOC, 0x43)
#define STACKPROF_IOC_STATS	_IOR(STACKPROF_IOC, 0x44, struct stackprof_stats)
#define STACKPROF_IOC_OBJECT	_IOWR(STACKPROF_IOC, 0x45, struct stackprof_object)
/*
 * Takes an object id, and returns a read-only descriptor for its contents. That works
 * once, for some seconds after a sample has met the file; otherwise it is ESTALE.
 */
#define STACKPROF_IOC_OPEN	_IO(STACKPROF_IOC, 0x46)
#define STACKPROF_IOC_LOAD	_IOW(STACKPROF_IOC, 0x47, struct stackprof_load)
/* Takes an object id. The next sample that meets the file makes it fit to open again. */
#define STACKPROF_IOC_REOFFER	_IO(STACKPROF_IOC, 0x48)

/*
 * read() on the owner's descriptor gives whole records, or 0 if there are none,
 * and needs room for STACKPROF_RECORD_MAX bytes. A spill is readable before its
 * sample is. Skip records of unknown type. poll() tells when a read is urgent.
 */
#define STACKPROF_RECORD_MAX	(384U << 10)

enum stackprof_record_type {
	STACKPROF_RECORD_SPILL = 1,	/* struct stackprof_spill */
	STACKPROF_RECORD_MAPS,		/* struct stackprof_maps */
	STACKPROF_RECORD_WANTED,	/* struct stackprof_wanted */
};

struct stackprof_record {
	__u32 type;
	__u32 size;	/* with this header; a multiple of 8 */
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
 * struct stackprof_spill - what a tool needs to finish a user walk
 * @record: header
 * @cpu: with @seq, the sample that this belongs to
 * @seq: see @cpu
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
	__u32 cpu;
	__u32 seq;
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

/*
 * Mappings that the interrupt could not list, followed by nr_maps entries of
 * struct stackprof_map. If they could be had, they come before their spills.
 */
struct stackprof_maps {
	struct stackprof_record record;
	__u32 ticket;
	__u32 nr_maps;
};

/* A walk met this object, and it has no table. */
struct stackprof_wanted {
	struct stackprof_record record;
	__u32 id;
	__u32 reserved;
};

#endif /* _UAPI_STACKPROF_H */
