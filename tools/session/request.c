// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "tools/base/process.h"
#include "tools/session/request.h"

#define EVENTS_FILE	"/proc/stackprof/events"
#define CGROUP_ROOT	"/sys/fs/cgroup"

void request_target_options(struct request *request, GArray *options)
{
	const struct cli_option table[] = {
		{ 'a', "all", NULL, "every process, also beside a COMMAND", cli_flag,
		  &request->all },
		{ 'p', "pid", "PID,...", "these processes, and the children that they start",
		  cli_list, &request->pids, 1, G_MAXINT32 },
		{ 'C', "cpu", "CPUS", "only these CPUs, such as 0,2-3", cli_list, &request->cpus },
		{ 0, "cgroup", "PATH", "the tasks in and below this cgroup", cli_string,
		  &request->cgroup },
	};

	g_array_append_vals(options, table, ARRAY_SIZE(table));
}

void request_source_options(struct request *request, GArray *options)
{
	const struct cli_option table[] = {
		{ 'e', "event", "EVENT", "what to sample on (cpu-clock); see " EVENTS_FILE,
		  cli_string, &request->event },
		{ 'F', "frequency", "HZ", "samples a second on each CPU (999)", cli_u32,
		  &request->frequency, 1, STACKPROF_MAX_FREQUENCY },
		{ 'c', "period", "PERIOD", "events a sample; nanoseconds for a clock", cli_u64,
		  &request->period, 1 },
		{ 0, "max-depth", "N", "most frames in the kernel and in the user part (1024)",
		  cli_u32, &request->max_depth, 1, STACKPROF_MAX_DEPTH },
		{ 0, "idle", NULL, "sample idle CPUs too", cli_flag, &request->idle },
		{ 0, "off-cpu", NULL, "sample where threads wait, weighted by time", cli_flag,
		  &request->off_cpu },
		{ 0, "min-wait", "USEC", "with --off-cpu, sample only some shorter waits (50)",
		  cli_u32, &request->min_wait_us, 0, REQUEST_UNSET - 1 },
		{ 0, "no-spill", NULL, "never copy stack memory out of the kernel", cli_flag,
		  &request->no_spill },
	};

	g_array_append_vals(options, table, ARRAY_SIZE(table));
}

void request_check(const struct request *request)
{
	if (request->frequency && request->period)
		cli_usage_error("-F and -c cannot be used together");
	if (request->all && (request->pids || request->cgroup))
		cli_usage_error("-a cannot be used with %s", request->pids ? "-p" : "--cgroup");
	if (request->off_cpu && (request->event || request->frequency || request->period))
		cli_usage_error("--off-cpu samples every wait, so it takes no -e, -F or -c");
	if (request->min_wait_us != REQUEST_UNSET && !request->off_cpu)
		cli_usage_error("--min-wait needs --off-cpu");
	if (request->pids && request->pids->len > STACKPROF_MAX_TARGETS)
		cli_usage_error("-p takes at most %d processes", STACKPROF_MAX_TARGETS);
	if (request->cpus && request->cpus->len > STACKPROF_MAX_TARGETS)
		cli_usage_error("-C takes at most %d CPUs", STACKPROF_MAX_TARGETS);
}

bool request_follows_command(const struct request *request)
{
	return !request->all && !request->pids && !request->cgroup && !request->cpus;
}

static void apply(const struct request *request, struct stackprof_settings *settings)
{
	const char *event = request->off_cpu ? EVENT_OFF_CPU : request->event;

	if (request->functions)
		event = EVENT_CALLS;
	if (event) {
		g_autofree char *name = g_ascii_strdown(event, -1);

		memset(settings->event, 0, sizeof(settings->event));
		g_strlcpy(settings->event, g_strstrip(name), sizeof(settings->event));
	}
	if (event || request->frequency || request->period)
		settings->period = request->period;
	settings->frequency = request->frequency ?: settings->frequency;
	settings->max_depth = request->max_depth ?: settings->max_depth;
	settings->idle |= request->idle;
	if (request->min_wait_us != REQUEST_UNSET)
		settings->min_wait_us = request->min_wait_us;
}

/* As /proc/PID/cgroup shows it, or as a folder. */
static int open_cgroup(const char *path)
{
	g_autofree char *below_root = g_build_filename(CGROUP_ROOT, path, NULL);
	int fd = open(below_root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd >= 0 ? fd : open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static bool explain_event(const char *event, GError **error)
{
	g_autofree char *text = NULL;
	g_auto(GStrv) names = NULL;
	g_autofree char *list = NULL;

	if (!g_file_get_contents(EVENTS_FILE, &text, NULL, error))
		return false;
	names = g_strsplit(g_strstrip(text), "\n", -1);
	list = g_strjoinv(", ", names);
	return fail(error, "this machine has no event '%s'; it has %s", event, list);
}

static bool explain_process(const GArray *pids, GError **error)
{
	for (guint i = 0; pids && i < pids->len; i++) {
		const u32 pid = g_array_index(pids, u32, i), process = process_of_thread(pid);

		if (kill((pid_t)pid, 0) && errno == ESRCH)
			return fail(error, "there is no process %u", pid);
		if (process && process != pid)
			return fail(error, "%u is a thread; record its process with -p %u, %s %u",
				    pid, process, "and then use report --tid", pid);
	}
	return fail(error, "the process has exited");
}

static bool explain(const struct request *request, const char *event, GError **error)
{
	switch (errno) {
	case ENOENT:
	case EOPNOTSUPP:
		return explain_event(event, error);
	case ESRCH:
		return explain_process(request->pids, error);
	case ENXIO:
		return fail(error, "-C names a CPU that this machine does not have");
	case EBADF:
		return fail(error, "%s is not a cgroup of version 2", request->cgroup);
	case ERANGE:
		return fail(error, "the period is out of range for %s; a clock's is at least %d ns",
			    event, (int)(NSEC_PER_SEC / STACKPROF_MAX_FREQUENCY));
	case ENODATA:
		return fail(error, "no traceable kernel function matches %s'%s'",
			    strchr(request->functions, ' ') ? "one of " : "", request->functions);
	case EBUSY:
		return fail(error, "the counters for %s are all in use", event);
	default:
		if (!strcmp(event, EVENT_CALLS) && !request->functions)
			return fail(error, "calls are counted with 'stackprof count'");
		return fail_errno(error, "cannot start sampling on %s", event);
	}
}

bool request_start(const struct request *request, int control, struct stackprof_settings *settings,
		   GError **error)
{
	struct stackprof_start start = { .cgroup_fd = -1 };
	bool started;

	apply(request, settings);
	start.settings = *settings;
	start.functions = (uintptr_t)request->functions;
	if (request->pids) {
		start.nr_pids = request->pids->len;
		start.pids = (uintptr_t)request->pids->data;
	} else if (request->command) {
		start.nr_pids = 1;
		start.pids = (uintptr_t)&request->command;
		start.flags |= STACKPROF_START_ON_EXEC;
	}
	if (request->cpus) {
		start.nr_cpus = request->cpus->len;
		start.cpus = (uintptr_t)request->cpus->data;
	}
	if (request->cgroup) {
		start.flags |= STACKPROF_START_CGROUP;
		start.cgroup_fd = open_cgroup(request->cgroup);
		if (start.cgroup_fd < 0)
			return fail_errno(error, "cannot open the cgroup %s", request->cgroup);
	}

	started = !ioctl(control, STACKPROF_IOC_START, &start) ||
		  explain(request, settings->event, error);
	if (request->cgroup)
		close(start.cgroup_fd);
	return started;
}
