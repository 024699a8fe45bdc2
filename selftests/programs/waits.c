// SPDX-License-Identifier: GPL-2.0
/* Waits of known length: ten sleeps of 200 ms, a mutex held for 1 s, two spinners on one CPU. */
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include "spin.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static FRAME void *sleeper(void *unused)
{
	for (int i = 0; i < 10; i++)
		usleep(200000);
	return NULL;
}

static FRAME void *waiter(void *unused)
{
	pthread_mutex_lock(&mutex);
	pthread_mutex_unlock(&mutex);
	return NULL;
}

static FRAME void *spinner(void *until)
{
	while (time_left(*(long *)until))
		spin(1000000);
	return NULL;
}

int main(void)
{
	long until = (long)(clock() * 1000 / CLOCKS_PER_SEC) + 1000;
	pthread_t threads[2];
	cpu_set_t one;

	pthread_mutex_lock(&mutex);
	pthread_create(&threads[0], NULL, sleeper, NULL);
	pthread_create(&threads[1], NULL, waiter, NULL);
	sleep(1);
	pthread_mutex_unlock(&mutex);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, spinner, &until);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
