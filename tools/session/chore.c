// SPDX-License-Identifier: GPL-2.0
#include <glib.h>

#include "tools/base/clock.h"
#include "tools/session/chore.h"

#define FIRST_PAUSE	(16 * NSEC_PER_MSEC)
#define PAUSE_GROWTH	8
#define PAUSE_PER_WORK	100

struct run {
	u64 began;
	u64 ended;
};

/* @lock guards all after it. @runs has the struct run of each deadline, until it is asked for. */
struct chore {
	void (*work)(void *context);
	void *context;
	u64 interval;
	GThread *thread;
	GMutex lock;
	GCond changed;
	bool stopped;
	u64 deadline;
	u64 period;
	GArray *runs;
};

/* With the lock. Returns false once it is stopped. */
static bool wait_until(struct chore *chore, u64 time)
{
	while (!chore->stopped && monotonic_now() < MIN(time, chore->deadline))
		g_cond_wait_until(&chore->changed, &chore->lock,
				  (s64)(MIN(time, chore->deadline) / NSEC_PER_USEC + 1));
	return !chore->stopped;
}

static void *repeat(void *data)
{
	struct chore *chore = data;
	u64 pause = FIRST_PAUSE, next = monotonic_now() + pause;
	struct run run;

	g_mutex_lock(&chore->lock);
	while (wait_until(chore, next)) {
		run.began = monotonic_now();
		g_mutex_unlock(&chore->lock);
		chore->work(chore->context);
		g_mutex_lock(&chore->lock);
		run.ended = monotonic_now();

		/* The first runs meet all that is new, and tell nothing of the later ones. */
		next = run.ended + MAX(MIN(pause * PAUSE_GROWTH, chore->interval),
				       pause < chore->interval ? 0 :
				       (run.ended - run.began) * PAUSE_PER_WORK);
		pause = MIN(pause * PAUSE_GROWTH, chore->interval);
		if (run.began < chore->deadline)
			continue;
		chore->deadline += ((run.began - chore->deadline) / chore->period +
				    1) * chore->period;
		g_array_append_val(chore->runs, run);
		g_cond_broadcast(&chore->changed);
	}
	g_mutex_unlock(&chore->lock);
	return NULL;
}

struct chore *chore_start(const char *name, void (*work)(void *), void *context, u64 interval)
{
	struct chore *chore = g_new(struct chore, 1);

	*chore = (struct chore){ work, context, interval, .deadline = UINT64_MAX,
				 .runs = g_array_new(FALSE, FALSE, sizeof(struct run)) };
	g_mutex_init(&chore->lock);
	g_cond_init(&chore->changed);
	chore->thread = g_thread_new(name, repeat, chore);
	return chore;
}

void chore_add_deadlines(struct chore *chore, u64 first, u64 period)
{
	g_mutex_lock(&chore->lock);
	chore->deadline = first;
	chore->period = period;
	g_cond_broadcast(&chore->changed);
	g_mutex_unlock(&chore->lock);
}

u64 chore_done_at(struct chore *chore, u64 time)
{
	GArray *runs = chore->runs;
	u64 ended;

	g_mutex_lock(&chore->lock);
	while (runs->len ? g_array_index(runs, struct run, 0).began < time : !chore->stopped) {
		if (runs->len)
			g_array_remove_index(runs, 0);
		else
			g_cond_wait(&chore->changed, &chore->lock);
	}
	ended = runs->len ? g_array_index(runs, struct run, 0).ended : UINT64_MAX;
	g_mutex_unlock(&chore->lock);
	return ended;
}

void chore_stop(struct chore *chore)
{
	if (!chore || !chore->thread)
		return;
	g_mutex_lock(&chore->lock);
	chore->stopped = true;
	g_cond_broadcast(&chore->changed);
	g_mutex_unlock(&chore->lock);
	g_thread_join(g_steal_pointer(&chore->thread));
}

void chore_free(struct chore *chore)
{
	if (!chore)
		return;
	chore_stop(chore);
	g_array_unref(chore->runs);
	g_cond_clear(&chore->changed);
	g_mutex_clear(&chore->lock);
	g_free(chore);
}
