// SPDX-License-Identifier: GPL-2.0
#include <glib.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "tools/base/clock.h"
#include "tools/push/pacer.h"

#define FIRST_BACKOFF	(500 * NSEC_PER_MSEC)
#define LONGEST_BACKOFF	(60 * NSEC_PER_SEC)

static void start_closing(struct pacer *pacer)
{
	pacer->closing = true;
	pacer_reset(pacer);
}

void pacer_idle(struct pacer *pacer, int fd, u64 length)
{
	struct pollfd watched[] = {
		{ pacer->signals, POLLIN },
		{ pacer->recorder, pacer->closing ? 0 : POLLRDHUP },
		{ fd, POLLIN },
	};
	const struct timespec timeout = { length / NSEC_PER_SEC, length % NSEC_PER_SEC };
	struct signalfd_siginfo info;

	ppoll(watched, ARRAY_SIZE(watched), &timeout, NULL);
	if (watched[0].revents && read(pacer->signals, &info, sizeof(info)) > 0) {
		pacer->stopped |= pacer->closing;
		start_closing(pacer);
	}
	if (watched[1].revents) {
		pacer->stopped |= !!(watched[1].revents & ~POLLRDHUP);
		start_closing(pacer);
	}
}

bool pacer_check(struct pacer *pacer)
{
	pacer_idle(pacer, -1, 0);
	return !pacer->stopped;
}

/* The pauses are random, so that a fleet does not come back all at once. */
bool pacer_pause(struct pacer *pacer, u64 retry_after)
{
	const bool was_closing = pacer->closing;
	u64 now = monotonic_now(), until;
	const u64 earliest = now + retry_after;

	pacer->failing_since = pacer->failing_since ?: now;
	pacer->backoff = CLAMP(2 * pacer->backoff, FIRST_BACKOFF, LONGEST_BACKOFF);
	until = earliest + (u64)(g_random_double_range(0.5, 1.5) * (double)pacer->backoff);

	for (; !pacer->stopped; now = monotonic_now()) {
		const u64 deadline = (pacer->failing_since ?: now) + pacer->retry_for;

		/* When the end comes, the store gets another chance as soon as it allows. */
		if (pacer->closing && !was_closing)
			until = earliest;
		if (pacer->closing && MAX(now, earliest) >= deadline)
			return false;
		if (pacer->closing)
			until = MIN(until, deadline);
		if (now >= until)
			return true;
		pacer_idle(pacer, -1, until - now);
		if (pacer->closing && monotonic_now() >= until)
			return !pacer->stopped;
	}
	return false;
}

void pacer_reset(struct pacer *pacer)
{
	pacer->failing_since = 0;
	pacer->backoff = 0;
}
