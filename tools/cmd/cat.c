// SPDX-License-Identifier: GPL-2.0
/* stackprof-cat: prints samples as they come, from tracefs or from a file. */
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "tools/base/clock.h"
#include "tools/input/input.h"
#include "tools/session/live.h"
#include "tools/session/waiter.h"
#include "tools/sink/script.h"

#define READ_INTERVAL_MS	100
#define MAX_NAME_BYTES		(64U << 20)
#define PER_CPU			"/per_cpu/cpu"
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

	script_print(stdout, sample, cat->input.metadata.events[sample->event].name, NULL);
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

/* Sets @request->cpus for one CPU's trace_pipe_raw. */
static bool check_path(const char *path, struct request *request, GError **error)
{
	g_autofree char *real = realpath(path, NULL);
	g_autofree char *filter = NULL, *rule = NULL, *cpus = NULL;
	char *per_cpu = real ? g_strrstr(real, PER_CPU) : NULL;

	if (!real)
		return fail_errno(error, "cannot open %s", path);
	if (per_cpu && g_str_has_suffix(real, "/trace_pipe_raw")) {
		const u32 cpu = g_ascii_strtoull(per_cpu + strlen(PER_CPU), NULL, 10);

		request->cpus = g_array_new(FALSE, FALSE, sizeof(cpu));
		g_array_append_val(request->cpus, cpu);
		*per_cpu = '\0';
	}
	cpus = g_build_filename(real, "per_cpu", NULL);
	if (access(cpus, F_OK))
		return fail(error, "%s is not the tracefs root, an instance or a trace_pipe_raw",
			    path);

	filter = g_build_filename(real, "events/stackprof/stackprof_sample/filter", NULL);
	if (g_file_get_contents(filter, &rule, NULL, NULL) && !g_str_has_prefix(rule, "none"))
		notice("%s applies only to trace events; these are all samples", filter);
	return true;
}

/* Trace events cannot be finished from a spill, so the samples come from a session of our own. */
static void cat_live(struct cat *cat, const char *path, GError **error)
{
	const struct live_options options = { READ_INTERVAL_MS, print, NULL, cat };
	struct request request = REQUEST_INIT;
	struct live *live = NULL;
	struct waiter waiter;
	u64 lost;

	if (waiter_init(&waiter, error))
		live = live_open(&options, &request, error);
	if (live && check_path(path, &request, error) &&
	    live_start(live, &cat->input.metadata, error)) {
		waiter_start(&waiter, live_fd(live),
			     cat->duration ? monotonic_now() + cat->duration : 0);
		lost = follow(live, &waiter, error) ? live_losses(live, 0).lost : 0;
		if (lost)
			notice("%llu samples were lost", (unsigned long long)lost);
	}
	live_close(live);
	request_clear(&request);
	waiter_clear(&waiter);
}

/* What is missing, or hidden from us, in tracefs is best explained by trying the module. */
static bool is_live(const char *path)
{
	g_autofree char *whole = g_canonicalize_filename(path, NULL);
	struct statfs fs;

	return (!statfs(path, &fs) && fs.f_type == TRACEFS_MAGIC) ||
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
			"Live samples follow the settings in /proc/stackprof, which stay as they are.\n",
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
	input_clear(&cat.input);
	return error ? cli_failure(error) : cli_finish(0);
}
