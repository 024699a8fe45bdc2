/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _STACKPROF_OBJECT_INTERNAL_H
#define _STACKPROF_OBJECT_INTERNAL_H

#include <linux/mutex.h>
#include <linux/sizes.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

#include "module/object/object.h"

#define SP_SPARE_OBJECTS	512
#define SP_MAX_TABLE_BYTES	SZ_256M
/* Past this, tables that are not in use make way for new ones. */
#define SP_USUAL_TABLE_BYTES	SZ_8M

/* Under sp_objects_lock, which interrupts take. */
struct sp_object_queues {
	struct list_head spare;
	struct list_head pending;
	unsigned int nr_spare;
	unsigned long nr_refused;
};

/* Under sp_objects_mutex, which nests outside that lock. */
struct sp_object_registry {
	struct list_head known;
	unsigned int nr_known;
	unsigned long nr_evicted;
	size_t table_bytes;
};

extern raw_spinlock_t sp_objects_lock;
extern struct mutex sp_objects_mutex;
extern struct sp_object_queues sp_queues;
extern struct sp_object_registry sp_registry;

/* worker.c. All but the first need the mutex. */
void sp_objects_kick(void);
int sp_objects_flush_pending(void);
struct sp_object *sp_object_by_id(u32 id);
void sp_objects_note_use(void);
void sp_object_release_hold(struct sp_object *object, unsigned long tools);

/* object.c. Have the next sample that meets @object offer its file to @tools anew. */
void sp_object_want_file(struct sp_object *object, unsigned long tools);
/* And also tell them of it again, so that they see to its table. */
void sp_object_rearm(struct sp_object *object, unsigned long tools);

/* build_id.c, with the mutex. */
void sp_object_read_build_id(struct sp_object *object, struct file *file);

/* table.c, with the mutex. */
void sp_table_drop(struct sp_object *object);

#endif /* _STACKPROF_OBJECT_INTERNAL_H */
