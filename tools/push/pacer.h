/* SPDX-License-Identifier: GPL-2.0 */
/* When a sender tries again, and when it gives up. All its waiting is done here. */
#ifndef _STACKPROF_PACER_H
#define _STACKPROF_PACER_H

#include "tools/base/base.h"

/**
 * struct pacer - the caller sets the first four, and zeroes the rest
 * @retry_for: once it is @closing, how long it goes on without an answer
 * @closing: no more files are coming
 * @signals: a signalfd whose first signal sets @closing, or -1
 * @recorder: a socket that sets it when it is shut down, or -1
 * @stopped: by a second signal, or the recorder's death: nothing more is to be sent
 * @failing_since: when the first of the latest failures was seen, or 0
 * @backoff: the mean of the latest pause, or 0
 */
struct pacer {
	u64 retry_for;
	bool closing;
	int signals;
	int recorder;

	bool stopped;
	u64 failing_since;
	u64 backoff;
};

/* Takes in what has happened, without waiting. Returns whether to go on. */
bool pacer_check(struct pacer *pacer);

/* Waits until @fd, which may be -1, is readable, for at most @length, or until it is closing. */
void pacer_idle(struct pacer *pacer, int fd, u64 length);

/* After a failure: pauses, for at least @retry_after. Returns false if it is time to give up. */
bool pacer_pause(struct pacer *pacer, u64 retry_after);

/* The store has answered for good. */
void pacer_reset(struct pacer *pacer);

#endif /* _STACKPROF_PACER_H */
