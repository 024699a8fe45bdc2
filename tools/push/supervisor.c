// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/base/clock.h"
#include "tools/push/supervisor.h"

#define FIRST_PAUSE		NSEC_PER_SEC
#define LONGEST_PAUSE		(60 * NSEC_PER_SEC)
#define TRIES_AT_END		3
/* For reading and encoding a file, on top of what the sender may spend waiting. */
#define WORKING_TIME		(120 * NSEC_PER_SEC)

/**
 * struct supervisor - one sender at a time
 * @options: the sender's
 * @queue: what it sends
 * @words: its command line
 * @environment: its own, which alone has the credentials
 * @pid: or 0 while there is none
 * @socket: see ATTACHED_VARIABLE
 * @started: when the last one was
 * @pause: how long after that the next may be
 */
struct supervisor {
	const struct push_options *options;
	const struct queue *queue;
	char **words;
	char **environment;
	pid_t pid;
	int socket;
	u64 started;
	u64 pause;
};

/* In a session of its own, Ctrl-C does not end it before the last file is there. */
static int spawn_with(struct supervisor *supervisor, int input)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;
	int result;

	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, input, STDOUT_FILENO);
	posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
	result = posix_spawn(&supervisor->pid, supervisor->words[0], &actions, &attributes,
			     supervisor->words, supervisor->environment);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return result;
}

static bool spawn(struct supervisor *supervisor, GError **error)
{
	int ends[2], result;

	supervisor->started = monotonic_now();
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail_errno(error, "cannot run %s", supervisor->words[0]);
	result = spawn_with(supervisor, ends[1]);
	close(ends[1]);
	supervisor->socket = ends[0];
	if (!result)
		return true;
	close(ends[0]);
	supervisor->pid = 0;
	errno = result;
	return fail_errno(error, "cannot run %s", supervisor->words[0]);
}

static void respawn(struct supervisor *supervisor)
{
	g_autoptr(GError) error = NULL;

	if (!spawn(supervisor, &error))
		notice("warning: %s", error->message);
}

/* Returns whether it is gone, and then sets @status. */
static bool reap(struct supervisor *supervisor, int options, int *status)
{
	*status = 0;
	if (!waitpid(supervisor->pid, status, options))
		return false;
	supervisor->pid = 0;
	close(supervisor->socket);
	return true;
}

struct supervisor *supervisor_start(const struct push_options *options, const char *credentials,
				    const struct queue *queue, GError **error)
{
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	g_autofree char *program = push_program(error);
	struct supervisor *supervisor;
	char **environment;
	char ready;

	if (!program)
		return NULL;
	g_strv_builder_add_many(words, program, "--follow", NULL);
	push_options_spell(options, words);
	g_strv_builder_add_many(words, "--", options->url, queue->path, NULL);
	environment = g_environ_setenv(g_get_environ(), ATTACHED_VARIABLE, "1", TRUE);
	if (credentials)
		environment = g_environ_setenv(environment, CREDENTIALS_VARIABLE, credentials,
					       TRUE);
	supervisor = g_new0(struct supervisor, 1);
	*supervisor = (struct supervisor){ options, queue, g_strv_builder_end(words), environment };

	/* If our own parent ignores it, so do we, and the status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	if (spawn(supervisor, error)) {
		if (read(supervisor->socket, &ready, 1) == 1)
			return supervisor;
		fail(error, "nothing is recorded, since it could not be pushed");
	}
	supervisor_finish(supervisor, false);
	return NULL;
}

void supervisor_check(struct supervisor *supervisor)
{
	const u64 age = monotonic_now() - supervisor->started;
	int status;

	if (supervisor->pid && reap(supervisor, WNOHANG, &status)) {
		notice("warning: the sender has ended (%s), and is started again",
		       WIFSIGNALED(status) ? g_strsignal(WTERMSIG(status)) : "by itself");
		supervisor->pause = age > 2 * LONGEST_PAUSE ? 0 :
				    CLAMP(2 * supervisor->pause, FIRST_PAUSE, LONGEST_PAUSE);
	}
	if (!supervisor->pid && age >= supervisor->pause)
		respawn(supervisor);
}

/* Returns false if the sender has neither ended nor got on for much longer than it may take. */
static bool await_end(const struct supervisor *supervisor)
{
	const struct push_options *options = supervisor->options;
	const u64 patience = (options->retry_for ?: DEFAULT_RETRY_AT_END) +
			     2 * (options->timeout ?: DEFAULT_TIMEOUT) + WORKING_TIME;
	const struct timespec timeout = { patience / NSEC_PER_SEC };
	struct pollfd end = { supervisor->socket };
	u64 before, after = queue_waiting(supervisor->queue);

	shutdown(supervisor->socket, SHUT_WR);
	do {
		before = after;
		if (ppoll(&end, 1, &timeout, NULL) > 0)
			return true;
		after = queue_waiting(supervisor->queue);
	} while (after < before);
	return false;
}

/* Returns whether another sender could do more. */
static bool drain_once(struct supervisor *supervisor)
{
	int status;

	if (supervisor->pid)
		reap(supervisor, WNOHANG, &status);
	if (!supervisor->pid && queue_waiting(supervisor->queue))
		respawn(supervisor);
	if (!supervisor->pid || !await_end(supervisor))
		return false;
	reap(supervisor, 0, &status);
	return WIFSIGNALED(status);
}

void supervisor_finish(struct supervisor *supervisor, bool drain)
{
	int status;

	for (int tries = 0; drain && tries < TRIES_AT_END; tries++)
		drain = drain_once(supervisor);
	/* Without the right to signal it, closing its socket has to do. */
	if (supervisor->pid && kill(supervisor->pid, SIGKILL))
		close(supervisor->socket);
	else if (supervisor->pid)
		reap(supervisor, 0, &status);
	g_strfreev(supervisor->words);
	g_strfreev(supervisor->environment);
	g_free(supervisor);
}
