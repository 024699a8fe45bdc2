/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The control file, /proc/stackprof/control. Each descriptor can have one session:
 *
 *	ATTACH, mmap(), ADD_EVENT and its ADD_PROBEs for each event, START, ..., STOP, close()
 *
 * Structures have the same layout on 32-bit and 64-bit machines and are in the
 * machine's byte order. Reserved fields must be zero. Samples come as uapi/ring.h says.
 */
#ifndef _UAPI_STACKPROF_H
#define _UAPI_STACKPROF_H

#include <linux/ioctl.h>
#include <linux/types.h>

#include "frame.h"
#include "ring.h"
#include "runtime.h"
#include "table.h"

/* Changes only when a tool built for the previous value would misbehave. */
#define STACKPROF_UAPI_VERSION	3
/* Likewise for the trace events. tracefs publishes their layout; find fields by name. */
#define STACKPROF_TRACE_VERSION	1
#define STACKPROF_TRACE_EVENT_LEN 32

#define STACKPROF_MAX_SESSIONS	16
#define STACKPROF_MAX_EVENTS	8
#define STACKPROF_MAX_TARGETS	4096
#define STACKPROF_MAX_DEPTH	8192
#define STACKPROF_MAX_SCAN_DEPTH 1024
#define STACKPROF_MAX_FREQUENCY	100000
#define STACKPROF_EVENT_LEN	4096
#define STACKPROF_PATH_LEN	1024

enum stackprof_unwinder {
	STACKPROF_UNWINDER_AUTO,
	STACKPROF_UNWINDER_TABLE,	/* "native" for the kernel */
	STACKPROF_UNWINDER_CHAIN,
	STACKPROF_UNWINDER_SCAN,
	STACKPROF_NR_UNWINDERS
};

/**
 * struct stackprof_settings - what holds for all events of a session
 * @max_depth: most frames in the kernel part, and in the user part
 * @scan_depth: most frames from scans in each part
 * @kernel_unwinder: enum stackprof_unwinder
 * @user_unwinder: enum stackprof_unwinder
 * @min_wait_us: the off-cpu source samples all waits this long, and some shorter ones
 * @idle: 1 to sample the idle task too
 * @reserved: zero
 */
struct stackprof_settings {
	__u32 max_depth;
	__u32 scan_depth;
	__u32 kernel_unwinder;
	__u32 user_unwinder;
	__u32 min_wait_us;
	__u32 idle;
	__u32 reserved[10];
};

/* What the weights of an event's samples count. */
enum stackprof_unit {
	STACKPROF_UNIT_EVENTS,
	STACKPROF_UNIT_RUNNING_NS,
	STACKPROF_UNIT_WAITING_NS,
	STACKPROF_UNIT_CALLS,
	STACKPROF_UNIT_HITS,
	STACKPROF_UNIT_BYTES,
};

/**
 * struct stackprof_event - one thing to sample on
 * @period: events a sample; if 0, @frequency applies
 * @frequency: samples a second
 * @unit: result: enum stackprof_unit
 * @reserved: zero
 * @name: NUL-terminated. "calls:GLOB GLOB..." counts calls of kernel functions, and
 *	must be the only event of its session. Others sample on the probes that they are
 *	given: "kprobe:TEXT", "uprobe:TEXT", any other "TEXT:TEXT" for trace events, and
 *	"alloc". That one counts bytes; its @period is the size from which every allocation
 *	is sampled, or 0 to let that grow. If "alloc-calls" follows it, that gets its calls
 */
struct stackprof_event {
	__u64 period;
	__u32 frequency;
	__u32 unit;
	__u64 reserved[4];
	char name[STACKPROF_EVENT_LEN];
};

#define STACKPROF_MAX_PROBES		4096
#define STACKPROF_PROBE_NAME_LEN	512
#define STACKPROF_PROBE_ARGUMENTS	3

/**
 * struct stackprof_probe - one place where an event is hit
 * @event: which of the session's, counting from 0
 * @fd: for a uprobe or an allocator, open on the file
 * @offset: of the function in that file. For a kprobe, its address, or 0 to go by @name
 * @size: for an allocator, the length of the function; calls from there are its own
 * @factors: and a bit for each of its arguments whose product is the bytes asked for
 * @reserved: zero
 * @name: NUL-terminated: "SYSTEM:NAME" of a trace event, or a kernel function
 */
struct stackprof_probe {
	__u32 event;
	__s32 fd;
	__u64 offset;
	__u32 size;
	__u32 factors;
	__u64 reserved[2];
	char name[STACKPROF_PROBE_NAME_LEN];
};

/* Hand unfinished walks to the tool, with a copy of the stack. */
#define STACKPROF_ATTACH_SPILL	0x01

#define STACKPROF_RING_BYTES_MIN	0x10000U
#define STACKPROF_RING_BYTES_MAX	0x10000000U

/**
 * struct stackprof_attach - give the descriptor a session; EUSERS if there are too many
 * @flags: STACKPROF_ATTACH_*
 * @ring_bytes: size of each CPU's ring, a power of two
 * @nr_cpus: result: one more than the highest number that a CPU can have
 * @nr_cells: result: size of each CPU's dictionary of stacks
 * @reserved: zero
 * @settings: result: what the files in /proc/stackprof hold
 * @event: result: likewise
 */
struct stackprof_attach {
	__u32 flags;
	__u32 ring_bytes;
	__u32 nr_cpus;
	__u32 nr_cells;
	__u64 reserved[2];
	struct stackprof_settings settings;
	struct stackprof_event event;
};

/* Sample the one process only from its next exec on. */
#define STACKPROF_START_ON_EXEC	0x01
#define STACKPROF_START_CGROUP	0x02
/* The ids are those of threads, and nothing that these start is followed. */
#define STACKPROF_START_THREADS	0x04
#define STACKPROF_START_USER	0x08

/**
 * struct stackprof_start - start sampling; a task must match every target given
 * @settings: for this session alone
 * @flags: STACKPROF_START_*
 * @cgroup_fd: with STACKPROF_START_CGROUP, a cgroup v2 directory
 * @nr_pids: entries in @pids, or 0 for all tasks
 * @nr_cpus: entries in @cpus, or 0 for all CPUs
 * @pids: address of __u32 process ids; children follow. These, and the ids in
 *	samples, are those of the caller's pid namespace
 * @cpus: address of __u32 CPU numbers
 * @uid: with STACKPROF_START_USER, a task's real or effective user; else zero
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
	__u32 uid;
	__u32 reserved[7];
};

/**
 * struct stackprof_counts - of one event, since the start
 * @samples: written to a ring
 * @lost: not written
 * @spilled: samples that have a spill
 * @throttled: ticks, events or waits that were left out; other samples carry their weight
 * @reserved: zero
 */
struct stackprof_counts {
	__u64 samples;
	__u64 lost;
	__u64 spilled;
	__u64 throttled;
	__u64 reserved[4];
};

/* In the order in which the events were added. */
struct stackprof_stats {
	struct stackprof_counts events[STACKPROF_MAX_EVENTS];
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
 * @table_size: bytes in its table; 0 if it has none
 * @reserved: zero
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
	__u32 table_size;
	__u32 reserved;
	char path[STACKPROF_PATH_LEN];
};

/* The table outlives all sessions, and the descriptor need not have one. */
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

/**
 * struct stackprof_load_layout - say that an object is a language runtime
 * @id: as in &struct stackprof_load
 * @fd: likewise
 * @layout: see uapi/runtime.h
 */
struct stackprof_load_layout {
	__u32 id;
	__s32 fd;
	struct stackprof_layout layout;
};

/**
 * struct stackprof_symbol - the kernel function at an address, as it was for a sample
 * @address: given by the caller
 * @generation: given by the caller, from the sample's context; the rest is the result
 * @reserved: zero
 * @start: of the function
 * @module_start: where the code of @module began, if that code has gone; else 0
 * @module_size: and its length
 * @module: empty for the kernel itself, and for BPF programs
 * @name: empty if there is none. BPF programs are named as they are now
 */
struct stackprof_symbol {
	__u64 address;
	__u32 generation;
	__u32 reserved;
	__u64 start;
	__u64 module_start;
	__u64 module_size;
	char module[64];
	char name[512];
};

#define STACKPROF_IOC		0xb9

/* Returns STACKPROF_UAPI_VERSION. This one never changes. */
#define STACKPROF_IOC_VERSION	_IO(STACKPROF_IOC, 0x40)
#define STACKPROF_IOC_ATTACH	_IOWR(STACKPROF_IOC, 0x41, struct stackprof_attach)
#define STACKPROF_IOC_ADD_EVENT	_IOWR(STACKPROF_IOC, 0x49, struct stackprof_event)
/*
 * ENOENT if there is no such place, EOPNOTSUPP if it cannot be probed, and EEXIST if the event has
 * it. Probes in files take CAP_SYS_ADMIN, and can also be added after the start. The kernel
 * checks their instruction only if some target, or the caller, has the file mapped.
 */
#define STACKPROF_IOC_ADD_PROBE	_IOW(STACKPROF_IOC, 0x4d, struct stackprof_probe)
/* A session starts once. */
#define STACKPROF_IOC_START	_IOW(STACKPROF_IOC, 0x42, struct stackprof_start)
/* For "off-cpu": samples the waits that are under way, for as long as they have lasted. */
#define STACKPROF_IOC_SWEEP	_IO(STACKPROF_IOC, 0x4e)
/* All samples are in the rings on return. */
#define STACKPROF_IOC_STOP	_IO(STACKPROF_IOC, 0x43)
#define STACKPROF_IOC_STATS	_IOR(STACKPROF_IOC, 0x44, struct stackprof_stats)
#define STACKPROF_IOC_OBJECT	_IOWR(STACKPROF_IOC, 0x45, struct stackprof_object)
/*
 * Takes an object id, and returns a read-only descriptor for its contents. That works once,
 * for some seconds after a sample of this session has met the file; otherwise it is ESTALE.
 */
#define STACKPROF_IOC_OPEN	_IO(STACKPROF_IOC, 0x46)
/* All sessions share the table. EEXIST if the object has one. */
#define STACKPROF_IOC_LOAD	_IOW(STACKPROF_IOC, 0x47, struct stackprof_load)
/*
 * A layout is shared too, and goes with the object's table; load it before that. It decides
 * what is read of a process, so this takes CAP_SYS_ADMIN or CAP_SYS_PTRACE.
 */
#define STACKPROF_IOC_LOAD_LAYOUT _IOW(STACKPROF_IOC, 0x4c, struct stackprof_load_layout)
/* Takes an object id. The next sample that meets the file makes it fit to open again. */
#define STACKPROF_IOC_REOFFER	_IO(STACKPROF_IOC, 0x48)
/* Waits until the tickets of all spills so far have been served; see &struct stackprof_maps. */
#define STACKPROF_IOC_FLUSH	_IO(STACKPROF_IOC, 0x4a)
#define STACKPROF_IOC_SYMBOL	_IOWR(STACKPROF_IOC, 0x4b, struct stackprof_symbol)

#endif /* _UAPI_STACKPROF_H */
