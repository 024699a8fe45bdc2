// SPDX-License-Identifier: GPL-2.0
/* stackprof-cat: prints samples as they come, from tracefs or from a file. */
#include <unistd.h>

#include "tools/base/clock.h"
#include "tools/input/input.h"
#include "tools/session/live.h"
#include "tools/session/rings.h"
#include "tools/session/waiter.h"
#include "tools/sink/script.h"

#define READ_INTERVAL_MS	100
#define MAX_NAME_BYTES		(64U << 20)
#define TRACEFS_ROOT		"/sys/kernel/tracing"

/* Of @input, live samples use only the metadata. */
struct cat {
	struct input input;
	u64 limit;
	u64 duration;
	u64 printed;
	u64 first_time;
};

static bool written(GError **error)
{
	return !ferror(stdout) || fail_errno(error, "cannot write to standard output");
}

static bool print(void *context, const struct named_sample *sample, GError **error)
{
	struct cat *cat = context;

	script_print(stdout, sample, cat->input.metadata.event, NULL);
	return written(error) && ++cat->printed != cat->limit;
}

/* In a file, the duration is that of the samples. */
static bool print_saved(void *context, const struct named_sample *sample, GError **error)
{
	struct cat *cat = context;

	if (!cat->printed)
		cat->first_time = sample->time;
	if (cat->duration && sample->time > cat->first_time + cat->duration)
		return false;
	return print(cat, sample, error);
}

static void cat_file(struct cat *cat, const char *path, const char *sysroot, GError **error)
{
	cat->input = (struct input){ path, sysroot, print_saved, cat };
	input_read(&cat->input, error);
	input_clear(&cat->input);
}

static bool follow(struct live *live, struct waiter *waiter, GError **error)
{
	while (waiter_wait(waiter)) {
		struct catalog *catalog = live_catalog(live);

		if (catalog_bytes(catalog) > MAX_NAME_BYTES)
			catalog_reset(catalog);
		if (!live_take(live, error))
			return false;
		fflush(stdout);
		if (!written(error))
			return false;
	}
	live_stop(live);
	return live_take_all(live, error);
}

static void cat_live(struct cat *cat, const char *path, GError **error)
{
	const struct live_options options = { path, true, READ_INTERVAL_MS, print, NULL, cat };
	const struct request request = REQUEST_INIT;
	struct live *live = NULL;
	struct waiter waiter;
	u64 lost;

	if (waiter_init(&waiter, error))
		live = live_open(&options, &request, error);
	if (live && live_start(live, &cat->input.metadata, error)) {
		waiter_start(&waiter, live_fd(live),
			     cat->duration ? monotonic_now() + cat->duration : 0);
		lost = follow(live, &waiter, error) ? live_losses(live).lost : 0;
		if (lost)
			notice("%llu samples were lost", (unsigned long long)lost);
	}
	live_close(live);
	waiter_clear(&waiter);
}

/* What is missing, or hidden from us, in tracefs is best explained by trying the module. */
static bool is_live(const char *path)
{
	g_autofree char *whole = g_canonicalize_filename(path, NULL);

	return rings_path_is_live(path) ||
	       (access(path, F_OK) && g_str_has_prefix(whole, TRACEFS_ROOT "/"));
}

int main(int argc, char **argv)
{
	g_autoptr(GError) error = NULL;
	const char *sysroot = NULL;
	struct cat cat = {};
	const struct cli_option options[] = {
		{ 'n', "samples", "SAMPLES", "stop after this many", cli_u64, &cat.limit, 1 },
		{ 'd', "duration", "SECONDS", "stop after this long", cli_duration, &cat.duration },
		{ 0, "sysroot", "DIR", "for a saved trace, the root of the machine it is from",
		  cli_string, &sysroot },
		{}
	};
	const struct cli_command cli = {
		.name = "stackprof-cat",
		.synopsis = "[OPTION...] PATH",
		.description =
			"Print samples as they come, whole and named. PATH is the tracefs root, an\n"
			"instance, one CPU's trace_pipe_raw, or a saved recording or trace.\n"
			"Sampling is turned on if it is off, and put back at the end.\n",
		.examples = "stackprof-cat " TRACEFS_ROOT "/instances/stackprof\n"
			    "stackprof-cat -n 10 stackprof.data\n",
		.options = options,
		.max_operands = 1,
	};
	const char *path = cli_parse(&cli, argc, argv)[0];

	if (!path)
		cli_usage_error("no PATH given");
	if (is_live(path))
		cat_live(&cat, path, &error);
	else
		cat_file(&cat, path, sysroot, &error);
	return error ? cli_failure(error) : cli_finish(0);
}
