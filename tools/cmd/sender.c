// SPDX-License-Identifier: GPL-2.0
/* stackprof-push. It opens all that it needs, and gives up its privilege before it reads any. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "tools/input/merge.h"
#include "tools/model/tags.h"
#include "tools/push/privilege.h"
#include "tools/push/sender.h"

/* How often the queue is looked at without a reason, in case inotify does not see into it. */
#define LOOK_INTERVAL	(30 * NSEC_PER_SEC)
#define LOCK_INTERVAL	(200 * NSEC_PER_MSEC)

static bool is_queue(const char *path)
{
	g_autofree char *name = g_path_get_basename(path);

	return g_str_has_suffix(name, QUEUE_SUFFIX);
}

static bool open_files(char **operands, GPtrArray *names, GArray *fds, GError **error)
{
	struct rlimit limit;

	for (; *operands; operands++)
		if (!input_list_files(names, *operands, error))
			return false;
	if (!getrlimit(RLIMIT_NOFILE, &limit)) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(RLIMIT_NOFILE, &limit);
	}
	for (guint i = 0; i < names->len; i++) {
		const char *name = names->pdata[i];
		const int fd = strcmp(name, "-") ? open(name, O_RDONLY | O_NOCTTY | O_NONBLOCK) :
						   dup(STDIN_FILENO);

		if (fd < 0)
			return fail_errno(error, "cannot open %s", name);
		g_array_append_val(fds, fd);
		if (lseek(fd, 0, SEEK_CUR) < 0)
			return fail(error, "%s is not a file, and only files can be pushed", name);
	}
	return true;
}

/* One file that cannot be read does not keep the others back. */
static int send_files(struct sender *sender, char **operands, bool quiet)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GArray) fds = g_array_new(FALSE, FALSE, sizeof(int));
	g_autoptr(GError) error = NULL;
	const char *first_left = NULL;
	g_autofree char *summary = NULL;
	guint unreadable = 0;
	bool left;

	if (!open_files(operands, names, fds, &error) || !privilege_drop(&error))
		return cli_failure(error);
	for (guint i = 0; i < fds->len; i++) {
		if (!sender_send_file(sender, g_array_index(fds, int, i), names->pdata[i], &left,
				      &error)) {
			unreadable++;
			notice("%s", error->message);
			g_clear_error(&error);
		}
		first_left = first_left ?: left ? names->pdata[i] : NULL;
	}

	summary = tally_describe(&sender->tally);
	if (first_left)
		notice("push: %s; %llu not sent, from %s on", summary, sender->unsent, first_left);
	else if (unreadable < fds->len && (!quiet || !tally_is_clean(&sender->tally)))
		notice("push: %s", summary);
	return first_left || unreadable || !tally_is_clean(&sender->tally) ? EXIT_FAILURE : 0;
}

/* -1 if inotify has none to spare. */
static int watch(const struct queue *queue)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", queue->files);
	const int fd = inotify_init1(IN_NONBLOCK);

	if (fd >= 0)
		inotify_add_watch(fd, path, IN_MOVED_TO);
	return fd;
}

static int watch_signals(void)
{
	sigset_t ending;

	sigemptyset(&ending);
	sigaddset(&ending, SIGINT);
	sigaddset(&ending, SIGTERM);
	sigprocmask(SIG_BLOCK, &ending, NULL);
	return signalfd(-1, &ending, SFD_NONBLOCK);
}

/* Two senders would send everything twice. The last one may still be in a request. */
static bool take_over(struct pacer *pacer, const struct queue *queue, GError **error)
{
	while (flock(queue->files, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
		if (pacer->closing)
			return fail(error, "another sender is at work on %s", queue->path);
		pacer_idle(pacer, -1, LOCK_INTERVAL);
	}
	return true;
}

static void serve(struct sender *sender, const struct queue *queue, int changes)
{
	char events[4096];

	for (;;) {
		const bool is_last = sender->pacer.closing;

		while (read(changes, events, sizeof(events)) > 0)
			;
		sender_send_queue(sender, queue);
		if (is_last || sender->has_given_up || sender->pacer.stopped)
			return;
		if (!sender->pacer.closing)
			pacer_idle(&sender->pacer, changes, LOOK_INTERVAL);
	}
}

static bool send_queue(struct sender *sender, struct queue *queue, bool quiet, GError **error)
{
	const bool attached = sender->pacer.recorder >= 0, following = !sender->pacer.closing;
	const int changes = following ? watch(queue) : -1;
	const struct tally before = queue_tally(queue);
	struct tally after;

	close(queue->folder);
	queue->folder = -1;
	if (!privilege_drop(error))
		return false;
	if (attached && write(sender->pacer.recorder, "", 1) != 1)
		return false;
	if (!take_over(&sender->pacer, queue, error))
		return false;
	serve(sender, queue, changes);

	/* The recorder has the last word, since it knows what earlier senders did. */
	if (!attached)
		queue_summarize(queue, &before, quiet);
	if (following)
		return sender->pacer.closing;
	after = queue_tally(queue);
	tally_subtract(&after, &before);
	return tally_is_clean(&after) && !queue_waiting(queue);
}

static int run_queue(struct sender *sender, const char *path, bool quiet)
{
	g_autoptr(GError) error = NULL;
	struct queue *queue = NULL;
	bool done;

	/* A follower may start before its recorder, and then makes the queue. */
	if (sender->pacer.closing && access(path, F_OK))
		fail_errno(&error, "cannot open the queue %s", path);
	else
		queue = queue_open(AT_FDCWD, path, path, &error);
	/* Only its recorder knows when the last file is there. */
	if (sender->pacer.recorder < 0)
		sender->pacer.signals = watch_signals();
	done = queue && send_queue(sender, queue, quiet, &error);
	queue_close(queue);
	if (error)
		return cli_failure(error);
	return done ? 0 : EXIT_FAILURE;
}

static void check_operands(struct sender *sender, char **operands, bool follow)
{
	g_autoptr(GError) error = NULL;

	if (!operands[0])
		cli_usage_error("no URL given");
	if (!url_parse(&sender->url, operands[0], &error))
		cli_usage_error("%s", error->message);
	if (!operands[1])
		cli_usage_error("no file given");
	for (char **operand = operands + 1; *operand; operand++)
		if (operands[2] && is_queue(*operand))
			cli_usage_error("the queue %s must be pushed by itself", *operand);
	if (follow && !is_queue(operands[1]))
		cli_usage_error("--follow needs a queue, such as .stackprof.data" QUEUE_SUFFIX);
}

int main(int argc, char **argv)
{
	g_autoptr(GArray) options = g_array_new(TRUE, TRUE, sizeof(struct cli_option));
	struct sender sender = { .pacer = { .signals = -1, .recorder = -1 } };
	struct push_options push = {};
	bool follow = false, quiet = false;
	const struct cli_option own[] = {
		{ 0, "label", "KEY=VALUE", "label all samples, over the recording's own labels",
		  cli_tag, &sender.tags, .flags = CLI_REPEATS },
		{ 0, "follow", NULL, "keep sending a queue's new files, until a signal", cli_flag,
		  &follow },
		{ 'q', "quiet", NULL, "print only warnings and errors", cli_flag, &quiet },
	};
	struct cli_command cli = {
		.name = "stackprof push",
		.synopsis = "[OPTION...] URL FILE...",
		.description =
			"Send recordings to an OpenTelemetry Collector or to Pyroscope.\n"
			"URL is otlp+http://HOST:PORT or pyroscope+http://HOST:PORT, or the\n"
			"same with https. FILE is a recording, a folder of them, or the queue\n"
			"of a recorder.\n",
		.examples = "stackprof push otlp+http://localhost:4318 stackprof.data\n"
			    "stackprof push --label env=prod pyroscope+https://profiles.example *.data\n",
		.max_operands = G_MAXINT,
	};
	g_autoptr(GError) error = NULL;
	char **operands;
	int status;

	program_invocation_short_name = "stackprof";
	signal(SIGPIPE, SIG_IGN);
	g_array_append_vals(options, own, ARRAY_SIZE(own));
	push_options_add(&push, options);
	cli.options = (const struct cli_option *)options->data;
	operands = cli_parse(&cli, argc, argv);
	check_operands(&sender, operands, follow);

	sender.pacer.closing = !follow;
	sender.pacer.retry_for = push.retry_for ?:
				 (follow ? DEFAULT_RETRY_AT_END : DEFAULT_RETRY_FOR);
	if (follow && g_getenv(ATTACHED_VARIABLE))
		sender.pacer.recorder = STDIN_FILENO;
	if (!sender_init(&sender, &push, &error))
		status = cli_failure(error);
	else if (is_queue(operands[1]))
		status = run_queue(&sender, operands[1], quiet);
	else
		status = send_files(&sender, operands + 1, quiet);
	sender_clear(&sender);
	return status;
}
