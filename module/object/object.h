/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An object is one version of a file that some task has mapped executable. It is
 * created by the interrupt that first meets the file, from a stock of spares, and
 * a worker then does what may sleep. Samples hold objects and tables by RCU.
 */
#ifndef _STACKPROF_OBJECT_H
#define _STACKPROF_OBJECT_H

#include <linux/fs.h>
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
 * @needs_file: a tool is attached and has no way to open this yet
 * @asked: the tool has been, or will be, asked for a table
 * @table: or NULL
 * @path: set once, by the worker
 * @build_id: in hex, and set before @path; empty if none was found
 * @mtime_ns: lets a reader tell whether the contents have changed
 * @image: the vDSO's contents, if the architecture shows them
 * @file: held from the interrupt until the worker has run
 * @pending: on the worker's list
 * @wanted: on the list of objects that the tool has yet to be told about
 * @by_id: in the hash that the control file searches
 * @known: in the list of all, least recently used first
 * @held: keeps the file reachable until the tool opens it, or @held_until
 * @held_until: in jiffies
 * @used_at: in jiffies, when its use was last noted
 * @table_size: in bytes
 * @keep: the table stays when the tool goes, and is not evicted
 *
 * @needs_file, @asked and @file to @wanted change under sp_objects_lock; @table,
 * and all from @by_id on, under sp_objects_mutex.
 */
struct sp_object {
	struct hlist_node by_key;
	struct sp_object_key key;
	u32 id;
	u8 kind;
	u8 abi;
	bool needs_file;
	bool asked;
	struct stackprof_table __rcu *table;
	const char *path;
	char build_id[2 * SP_BUILD_ID_MAX + 1];
	s64 mtime_ns;
	const void *image;

	struct file *file;
	struct list_head pending;
	struct list_head wanted;

	struct hlist_node by_id;
	struct list_head known;
	struct path held;
	unsigned long held_until;
	unsigned long used_at;
	u32 table_size;
	bool keep;
};

/* NULL until the worker has seen the object. */
static inline const char *sp_object_path(const struct sp_object *object)
{
	/* Pairs with name_object(). */
	return smp_load_acquire(&object->path);
}

/*
 * Under rcu_read_lock(), in any context but NMI and the scheduler. Without @file,
 * or without @vma, only an object that exists is found. May return NULL.
 */
struct sp_object *sp_object_of_inode(const struct inode *inode, struct file *file, u8 abi);
struct sp_object *sp_object_of_vdso(const struct mm_struct *mm, const struct vm_area_struct *vma,
				    u8 abi);

/* False unless it is all in the vDSO, whose pages newer kernels keep from sp_user_page_get(). */
bool sp_vdso_read(const struct mm_struct *mm, u8 abi, void *to, unsigned long address, size_t size);
void sp_object_want_table(struct sp_object *object);

/* The rest may sleep. */
int sp_objects_init(void);
void sp_objects_exit(void);
int sp_objects_start(void);
void sp_objects_stop(void);
void sp_objects_attach(void);
void sp_objects_detach(void);

int sp_object_describe(struct stackprof_object *info);
struct file *sp_object_open(u32 id);
int sp_object_reoffer(unsigned long id);
int sp_table_load(const struct stackprof_load *request);
ssize_t sp_objects_read_wanted(char __user *to, size_t room);

int sp_objects_show(struct seq_file *out, const void *data);
void sp_objects_show_stats(struct seq_file *out);

#endif /* _STACKPROF_OBJECT_H */
