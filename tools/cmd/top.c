// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "tools/cmd/commands.h"
#include "tools/session/live.h"
#include "tools/sink/screen.h"

#define DEFAULT_DELAY	(2 * NSEC_PER_SEC)
#define SHORTEST_DELAY	(100 * NSEC_PER_MSEC)
#define READ_INTERVAL_MS	100
/* Names are forgotten once they take this much, so that top can run for ever. */
#define CATALOG_LIMIT	(64 << 20)

struct top {
	struct request request;
	u64 delay;
	bool inlined;
	int view;
	struct metadata metadata;
	struct profile profile;
	struct losses earlier;
	struct live *live;
	struct screen *screen;
	int signals;
};

static void parse(struct top *top, int argc, char **argv)
{
	g_autoptr(GArray) options = g_array_new(TRUE, TRUE, sizeof(struct cli_option));
	const struct cli_option own[] = {
		{ 0, "delay", "SECONDS", "show this much time on each screen (2)", cli_duration,
		  .value = &top->delay },
		{ 0, "inline", NULL, "show inlined functions", cli_flag, .value = &top->inlined },
		{ 0, "frames", "WHICH", "'mixed', a language's ('runtime'), or 'native'",
		  cli_choice, .value = &top->view, .choices = view_names },
	};
	struct cli_command command = {
		.name = "stackprof top",
		.synopsis = "[OPTION...]",
		.description = "Show the hottest functions of the last few seconds, live.\n"
			"Arrows choose a function, and c shows or hides its callers.\n"
			"s and t sort by self and total, p pauses, and q quits.\n",
		.examples = "stackprof top\n"
			"stackprof top -p 1234 --delay 5\n"
			"stackprof top --off-cpu\n",
	};

	request_source_options(&top->request, options);
	request_target_options(&top->request, options);
	g_array_append_vals(options, own, ARRAY_SIZE(own));
	command.options = (const struct cli_option *)options->data;
	cli_parse(&command, argc, argv);
	request_check(&top->request);
	top->request.one_event = true;
	if (request_nr_events(&top->request) > 1)
		cli_usage_error("top shows one event at a time");
	if (top->delay < SHORTEST_DELAY)
		cli_usage_error("--delay must be at least 0.1 seconds");
}

static void start_profile(struct top *top)
{
	profile_init(&top->profile, &top->metadata, BY_COMM);
	top->profile.view = top->view;
}

static bool start(struct top *top, GError **error)
{
	struct live_options options = { .interval_ms = READ_INTERVAL_MS, .take = profile_add,
					.context = &top->profile };
	sigset_t signals;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return fail(error, "top needs a terminal; use stackprof record, then report");
	if (!request_resolve(&top->request, error))
		return false;
	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGHUP);
	sigaddset(&signals, SIGWINCH);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	top->signals = signalfd(-1, &signals, SFD_CLOEXEC);
	if (top->signals < 0)
		return fail_errno(error, "cannot wait for signals");
	top->live = live_open(&options, &top->request, error);
	if (!top->live || !live_start(top->live, &top->metadata, error))
		return false;
	top->screen = screen_open(error);
	return top->screen;
}

static void end_interval(struct top *top)
{
	struct catalog *catalog = live_catalog(top->live);
	struct losses now = live_losses(top->live, 0);

	top->profile.totals.losses = (struct losses){ now.lost - top->earlier.lost,
						      now.throttled - top->earlier.throttled };
	top->earlier = now;
	screen_show(top->screen, &top->profile, top->inlined);
	profile_clear(&top->profile);
	start_profile(top);
	if (catalog_bytes(catalog) > CATALOG_LIMIT)
		catalog_reset(catalog);
}

/* Returns false to quit. */
static bool take_signal(struct top *top)
{
	struct signalfd_siginfo signal;

	if (read(top->signals, &signal, sizeof(signal)) < 0 || signal.ssi_signo != SIGWINCH)
		return false;
	screen_restore(top->screen);
	return true;
}

static bool run(struct top *top, GError **error)
{
	enum { KEYS, SIGNALS, SAMPLES };
	struct pollfd waits[] = {
		[KEYS] = { .fd = STDIN_FILENO, .events = POLLIN },
		[SIGNALS] = { .fd = top->signals, .events = POLLIN },
		[SAMPLES] = { .fd = live_fd(top->live), .events = POLLIN },
	};
	s64 due = g_get_monotonic_time() + top->delay / NSEC_PER_USEC;

	for (;;) {
		if (TEMP_FAILURE_RETRY(poll(waits, ARRAY_SIZE(waits), READ_INTERVAL_MS)) < 0)
			return fail_errno(error, "cannot wait for samples");
		if (waits[KEYS].revents & ~POLLIN ||
		    (waits[KEYS].revents && !screen_take_keys(top->screen)) ||
		    (waits[SIGNALS].revents && !take_signal(top)))
			return true;
		if (waits[SAMPLES].revents && !live_take(top->live, error))
			return false;
		if (g_get_monotonic_time() >= due) {
			end_interval(top);
			due = g_get_monotonic_time() + top->delay / NSEC_PER_USEC;
		}
	}
}

int cmd_top(int argc, char **argv)
{
	struct top top = { .request = REQUEST_INIT, .delay = DEFAULT_DELAY };
	g_autoptr(GError) error = NULL;
	bool done;

	parse(&top, argc, argv);
	start_profile(&top);
	done = start(&top, &error) && run(&top, &error);
	screen_close(top.screen);
	live_close(top.live);
	profile_clear(&top.profile);
	metadata_clear(&top.metadata);
	request_clear(&top.request);
	return done ? EXIT_SUCCESS : cli_failure(error);
}
