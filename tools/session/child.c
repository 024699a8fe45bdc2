// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/base/error.h"
#include "tools/session/child.h"

#define SIGNAL_STATUS_BASE	128

static G_NORETURN void run_when_told(int channel, const char *program, char **argv,
				     const sigset_t *mask, const struct account *run_as)
{
	char go;

	if (read(channel, &go, 1) == 1) {
		sigprocmask(SIG_SETMASK, mask, NULL);
		if (!run_as->given || account_assume(run_as))
			execvp(program, argv);
		send(channel, &errno, sizeof(errno), MSG_NOSIGNAL);
	}
	_exit(EXIT_FAILURE);
}

bool child_fork(struct child *child, char **argv, const sigset_t *mask, GError **error)
{
	g_autofree char *program = g_find_program_in_path(argv[0]);
	int ends[2];
	pid_t pid;

	if (!program && strchr(argv[0], '/') && access(argv[0], X_OK))
		return fail_errno(error, "cannot run %s", argv[0]);
	if (!program)
		return fail(error, "cannot run %s: command not found", argv[0]);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail_errno(error, "cannot run %s", argv[0]);

	/* If our own parent ignores it, so do we, and the status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	pid = fork();
	if (!pid) {
		close(ends[0]);
		run_when_told(ends[1], program, argv, mask, &child->run_as);
	}
	if (pid < 0) {
		fail_errno(error, "cannot run %s", argv[0]);
		close(ends[0]);
	} else {
		*child = (struct child){ pid, g_steal_pointer(&program), ends[0], 0,
					 child->run_as };
	}
	close(ends[1]);
	return pid > 0;
}

bool child_release(struct child *child, GError **error)
{
	int code;

	send(child->channel, "", 1, MSG_NOSIGNAL);
	if (recv(child->channel, &code, sizeof(code), MSG_WAITALL) != sizeof(code))
		return true;
	errno = code;
	if (child->run_as.given)
		return fail_errno(error, "cannot run %s as user %u", child->program,
				  child->run_as.uid);
	return fail_errno(error, "cannot run %s", child->program);
}

static bool reap(struct child *child, int options)
{
	int status;

	if (child->pid && waitpid(child->pid, &status, options) == child->pid) {
		child->pid = 0;
		child->status = WIFSIGNALED(status) ? SIGNAL_STATUS_BASE + WTERMSIG(status) :
				WEXITSTATUS(status);
	}
	return !child->pid;
}

bool child_has_exited(struct child *child)
{
	return child->program && reap(child, WNOHANG);
}

int child_wait(struct child *child)
{
	if (child->program) {
		close(child->channel);
		reap(child, 0);
		g_clear_pointer(&child->program, g_free);
	}
	return child->status;
}
