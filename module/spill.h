/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The private channel to the tool that owns the session. Spills hold raw stack
 * bytes, which is why they are not trace events: no other reader can get at them.
 */
#ifndef _STACKPROF_SPILL_H
#define _STACKPROF_SPILL_H

#include <linux/poll.h>

struct sp_sample;
struct sp_task_walk;

enum sp_spill_mode {
	SP_SPILL_NEVER,
	SP_SPILL_AS_NEEDED,
	SP_SPILL_ALL,
};

/* Changes only between runs. */
extern enum sp_spill_mode sp_spill_mode;

int sp_spills_open(u32 bytes, bool all);
int sp_spills_add_cpu(unsigned int cpu);
void sp_spills_close(void);

/* In the sample's interrupt, once @user->walk has the registers to go on from. */
bool sp_spill(struct sp_task_walk *user, const struct sp_sample *sample);

/* Any context: have the owner read soon. */
void sp_spills_wake(void);

/* For the owner's descriptor. */
ssize_t sp_spills_read(char __user *to, size_t room);
__poll_t sp_spills_poll(struct file *file, poll_table *wait);

#endif /* _STACKPROF_SPILL_H */
