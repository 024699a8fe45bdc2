/* SPDX-License-Identifier: GPL-2.0 */
/* The state of an "off-cpu" event: since when each thread has been waiting. */
#ifndef _STACKPROF_WAITS_H
#define _STACKPROF_WAITS_H

#include <linux/hash.h>

#include "module/source/source.h"

#define SP_WAIT_BITS	17
#define SP_WAIT_WAYS	8
#define SP_NR_WAITS	(BIT(SP_WAIT_BITS) + SP_WAIT_WAYS)
#define SP_WAIT_LOCKS	256

/**
 * struct sp_wait - a slot for a thread that is off its CPU
 * @tid: claims the slot. The rest is under the lock of that thread
 * @since: the wait has been sampled, or did not last, up to this time
 * @woken_at: when it became runnable, or 0 while it is asleep
 */
struct sp_wait {
	pid_t tid;
	u64 since;
	u64 woken_at;
};

/* The scheduler takes a lock with its own held, so whoever has one must not wake a task. */
struct sp_waits {
	struct sp_event event;
	struct sp_wait *slots;
	bool has_swept;
	struct {
		raw_spinlock_t lock;	/* keeps a thread that has a slot from running */
	} ____cacheline_aligned_in_smp locks[SP_WAIT_LOCKS];
};

static inline struct sp_waits *sp_waits_of(struct sp_event *event)
{
	return container_of(event, struct sp_waits, event);
}

static inline raw_spinlock_t *sp_wait_lock(struct sp_waits *waits, pid_t tid)
{
	return &waits->locks[tid % SP_WAIT_LOCKS].lock;
}

/*
 * Tasks move between cgroups while they wait. So waits are timed whatever the
 * cgroup, and each belongs to the one that its task is in when it is sampled.
 */
static inline bool sp_wait_is_timed(const struct sp_waits *waits, const struct task_struct *task)
{
	return task->pid && sp_target_has_process(&waits->event.sampler->target, task);
}

/* A task has its slot a little before it has left its CPU, and can be woken by then. */
static inline bool sp_task_is_on_cpu(const struct task_struct *task)
{
#ifdef CONFIG_SMP
	/* Pairs with finish_task(), after which its registers are saved. */
	return smp_load_acquire(&task->on_cpu);
#else
	return task == current;
#endif
}

/* The fast clock may step back a little when it is adjusted. */
static inline u64 sp_time_between(u64 from, u64 to)
{
	return max_t(s64, to - from, 0);
}

/* sweep.c */
void sp_waits_sweep(struct sp_event *event);

#endif /* _STACKPROF_WAITS_H */
