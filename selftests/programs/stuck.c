// SPDX-License-Identifier: GPL-2.0
/*
 * Two threads that deadlock, and with "work", a third that runs for 3 ms of every 10. It makes
 * the file "ready" once all is so, and never ends.
 */
#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "spin.h"

#define CYCLE	10000000LL
#define WORK	3000000LL

static pthread_mutex_t left = PTHREAD_MUTEX_INITIALIZER, right = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t each_has_one;

static inline __attribute__((always_inline)) void take(pthread_mutex_t *a, pthread_mutex_t *b)
{
	pthread_mutex_lock(a);
	pthread_barrier_wait(&each_has_one);
	pthread_mutex_lock(b);
}

static FRAME void *left_first(void *name)
{
	prctl(PR_SET_NAME, name);
	take(&left, &right);
	return NULL;
}

static FRAME void *right_first(void *name)
{
	prctl(PR_SET_NAME, name);
	take(&right, &left);
	return NULL;
}

static FRAME void compute(long long until)
{
	while (nanoseconds(CLOCK_MONOTONIC) < until)
		spin(5000);
}

static FRAME void rest(long long until)
{
	const struct timespec time = { until / 1000000000, until % 1000000000 };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
	keep_frame();
}

static FRAME void *work(void *name)
{
	prctl(PR_SET_NAME, name);
	prctl(PR_SET_TIMERSLACK, 1);
	for (long long start = nanoseconds(CLOCK_MONOTONIC);; start += CYCLE) {
		compute(start + WORK);
		rest(start + CYCLE);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	pthread_barrier_init(&each_has_one, NULL, 3);
	if (argc > 1)
		pthread_create(&thread, NULL, work, "worker");
	pthread_create(&thread, NULL, left_first, "left");
	pthread_create(&thread, NULL, right_first, "right");
	pthread_barrier_wait(&each_has_one);
	close(creat("ready", 0644));
	return pthread_join(thread, NULL);
}
