/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An object is one version of a file that some task has mapped executable. It is
 * created by the interrupt that first meets the file, from a stock of spares, and
 * a worker then does what may sleep. Samples hold objects and tables by RCU.
 *
 * All sessions share them. Each session that has a tool also has a bit of its own, here
 * called @tool, by which an object remembers what that tool has been given. The built-in
 * session passes 0.
 */
#ifndef _STACKPROF_OBJECT_H
#define _STACKPROF_OBJECT_H

#include <linux/fs.h>
#include <linux/jiffies.h>
#include <linux/log2.h>
#include <linux/path.h>
#include <linux/seq_file.h>

#include "uapi/stackprof.h"

#define SP_BUILD_ID_MAX	32

/* Files are rewritten in place, and the address of an inode is reused. */
struct sp_object_key {
	const struct inode *inode;	/* only compared */
	u64 ino;
	u64 size;
	s64 ctime_ns;
	dev_t dev;
	u32 generation;
};

/**
 * struct sp_object - see above
 * @by_key: in the hash that samples search
 * @key: identity
 * @id: as frames give it
 * @kind: enum stackprof_object_kind
 * @abi: enum stackprof_abi
 * @offered: tools that can open the file, or have done so
 * @told: tools whose rings have had a sighting; a sample sets its bit in any context
 * @used_at: the epoch of the last sample
 * @table: or NULL
 * @layout: if it is a language runtime; it is dropped with @table
 * @path: set once, by the worker
 * @build_id: in hex, and set before @path; empty if none was found
 * @mtime_ns: lets a reader tell whether the contents have changed
 * @image: the vDSO's contents, if the architecture shows them
 * @file: held from the interrupt until the worker has run
 * @pending: on the worker's list
 * @waiting: tools for which the worker is to hold @file
 * @by_id: in the hash that the control file searches
 * @known: in the list of all, least recently used first
 * @held: keeps the file reachable until @holders have opened it, or @held_until
 * @holders: tools
 * @held_until: in jiffies
 * @noted_at: what @used_at was when the object last moved in @known
 * @table_size: in bytes
 * @keep: the table stays when the last tool goes, and is not evicted
 *
 * @offered and @file to @waiting change under sp_objects_lock; @table,
 * @layout and all from @by_id on, under sp_objects_mutex.
 */
struct sp_object {
	struct hlist_node by_key;
	struct sp_object_key key;
	u32 id;
	u8 kind;
	u8 abi;
	unsigned long offered;
	atomic_long_t told;
	unsigned long used_at;
	struct stackprof_table __rcu *table;
	struct stackprof_layout __rcu *layout;
	const char *path;
	char build_id[2 * SP_BUILD_ID_MAX + 1];
	s64 mtime_ns;
	const void *image;

	struct file *file;
	struct list_head pending;
	unsigned long waiting;

	struct hlist_node by_id;
	struct list_head known;
	struct path held;
	unsigned long holders;
	unsigned long held_until;
	unsigned long noted_at;
	u32 table_size;
	bool keep;
};

/* NULL until the worker has seen the object. */
static inline const char *sp_object_path(const struct sp_object *object)
{
	/* Pairs with name_object(). */
	return smp_load_acquire(&object->path);
}

/* A coarse time in jiffies, which changes about four times a second. */
static inline unsigned long sp_epoch(void)
{
	return round_down(jiffies, rounddown_pow_of_two(HZ / 2));
}

/* For eviction. CPUs share the object, so they write to it only once an epoch. */
static inline void sp_object_touch(struct sp_object *object)
{
	const unsigned long epoch = sp_epoch();

	if (unlikely(READ_ONCE(object->used_at) != epoch))
		WRITE_ONCE(object->used_at, epoch);
}

/*
 * Under rcu_read_lock(). Without @file, only an object that exists is found. With it, the file
 * is offered to @tool, which must not happen in an NMI or the scheduler. May return NULL.
 */
struct sp_object *sp_object_of_inode(const struct inode *inode, struct file *file, u8 abi,
				     unsigned long tool);
/* Likewise, with @vma for the file. */
struct sp_object *sp_object_of_vdso(const struct mm_struct *mm, const struct vm_area_struct *vma,
				    u8 abi);

/* How many layouts have ever been loaded. */
extern unsigned int sp_layouts_loaded;

/* For the module's work that must not wait behind anyone else's. */
extern struct workqueue_struct *sp_workqueue;

/* The rest may sleep. The worker calls @on_named for each new object, once that has a path. */
int sp_objects_init(void (*on_named)(const struct sp_object *object));
void sp_objects_exit(void);
int sp_objects_start(void);
void sp_objects_stop(void);

/* Returns a bit for a new tool, or 0 if all are taken. Tables go with the last tool. */
unsigned long sp_objects_attach(void);
void sp_objects_detach(unsigned long tool);

int sp_object_describe(struct stackprof_object *info);
struct file *sp_object_open(u32 id, unsigned long tool);
int sp_object_reoffer(unsigned long id, unsigned long tool);
int sp_table_load(const struct stackprof_load *request, unsigned long tool);
int sp_layout_load(const struct stackprof_load_layout *request, unsigned long tool);

int sp_objects_show(struct seq_file *out, const void *data);
void sp_objects_show_stats(struct seq_file *out);

#endif /* _STACKPROF_OBJECT_H */
