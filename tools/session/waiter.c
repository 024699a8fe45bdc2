// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <sys/pidfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "tools/base/clock.h"
#include "tools/base/error.h"
#include "tools/base/process.h"
#include "tools/session/waiter.h"

/* Before Linux 6.9, there is no descriptor that tells when one thread exits. */
#define THREAD_CHECK_INTERVAL	(200 * NSEC_PER_MSEC)

enum { SAMPLES, SIGNALS, FIRST_PROCESS };

static struct pollfd *pollfd_at(const struct waiter *waiter, guint index)
{
	return &g_array_index(waiter->pollfds, struct pollfd, index);
}

static void add_fd(struct waiter *waiter, int fd)
{
	const struct pollfd pollfd = { fd, POLLIN };

	g_array_append_val(waiter->pollfds, pollfd);
}

static bool is_ignored(int number)
{
	struct sigaction action;

	return !sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN;
}

bool waiter_init(struct waiter *waiter, GError **error)
{
	sigset_t handled, blocked;

	sigemptyset(&handled);
	sigaddset(&handled, SIGINT);
	sigaddset(&handled, SIGTERM);
	sigaddset(&handled, SIGCHLD);
	/* Not under nohup. */
	if (!is_ignored(SIGHUP))
		sigaddset(&handled, SIGHUP);

	/* A failed write says so, and we get to put things back. */
	blocked = handled;
	sigaddset(&blocked, SIGPIPE);
	sigaddset(&blocked, SIGXFSZ);

	*waiter = (struct waiter){ .pollfds = g_array_new(FALSE, FALSE, sizeof(struct pollfd)) };
	sigprocmask(SIG_BLOCK, &blocked, &waiter->old_mask);
	add_fd(waiter, -1);
	add_fd(waiter, signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK));
	return pollfd_at(waiter, SIGNALS)->fd >= 0 || fail_errno(error, "cannot watch for signals");
}

/* From here on, Ctrl-C ends the program as usual. */
void waiter_clear(struct waiter *waiter)
{
	struct signalfd_siginfo info;
	sigset_t stoppers;

	while (read(pollfd_at(waiter, SIGNALS)->fd, &info, sizeof(info)) > 0)
		;
	for (guint i = SIGNALS; i < waiter->pollfds->len; i++)
		if (pollfd_at(waiter, i)->fd >= 0)
			close(pollfd_at(waiter, i)->fd);
	g_array_unref(waiter->pollfds);

	sigemptyset(&stoppers);
	sigaddset(&stoppers, SIGINT);
	sigaddset(&stoppers, SIGTERM);
	sigprocmask(SIG_UNBLOCK, &stoppers, NULL);
}

void waiter_watch(struct waiter *waiter, const GArray *pids)
{
	for (guint i = 0; i < pids->len; i++)
		add_fd(waiter, pidfd_open(g_array_index(pids, int, i), 0));
	waiter->nr_processes += pids->len;
}

void waiter_watch_threads(struct waiter *waiter, const GArray *tids)
{
	waiter->threads = tids;
}

static bool threads_are_gone(struct waiter *waiter)
{
	for (; waiter->nr_gone < waiter->threads->len; waiter->nr_gone++)
		if (thread_is_alive(g_array_index(waiter->threads, u32, waiter->nr_gone)))
			return false;
	return true;
}

void waiter_start(struct waiter *waiter, int samples_fd, u64 deadline)
{
	pollfd_at(waiter, SAMPLES)->fd = samples_fd;
	waiter->deadline = deadline;
}

static void read_signals(struct waiter *waiter)
{
	struct signalfd_siginfo info;

	while (read(pollfd_at(waiter, SIGNALS)->fd, &info, sizeof(info)) > 0) {
		if (info.ssi_signo == SIGCHLD)
			continue;
		waiter->ended = true;
		waiter->signal = (int)info.ssi_signo;
		waiter->from_terminal = info.ssi_code == SI_KERNEL;
	}
}

bool waiter_wait(struct waiter *waiter)
{
	const u64 now = monotonic_now();
	const u64 until = MIN(waiter->deadline ?: UINT64_MAX,
			      waiter->threads ? now + THREAD_CHECK_INTERVAL : UINT64_MAX);
	const u64 left = until - MIN(now, until);
	const struct timespec timeout = { (time_t)(left / NSEC_PER_SEC),
					  (long)(left % NSEC_PER_SEC) };

	ppoll(pollfd_at(waiter, 0), waiter->pollfds->len, until < UINT64_MAX ? &timeout : NULL,
	      NULL);

	if (pollfd_at(waiter, SIGNALS)->revents)
		read_signals(waiter);
	for (guint i = FIRST_PROCESS; i < waiter->pollfds->len; i++) {
		if (!pollfd_at(waiter, i)->revents)
			continue;
		close(pollfd_at(waiter, i)->fd);
		pollfd_at(waiter, i)->fd = -1;
		waiter->ended |= !--waiter->nr_processes;
	}
	waiter->ended |= waiter->threads && threads_are_gone(waiter);
	waiter->ended |= waiter->deadline && monotonic_now() >= waiter->deadline;
	return !waiter->ended;
}
