// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "tools/base/process.h"
#include "tools/session/diagnose.h"
#include "tools/session/events.h"
#include "tools/session/request.h"

#define CGROUP_ROOT	"/sys/fs/cgroup"

/* Spills need large rings, but only within a total. Samples alone are small. */
#define LARGE_RING_BYTES	(8U << 20)
#define SMALL_RING_BYTES	(1U << 20)
#define ALL_RINGS_BYTES		(128U << 20)

/* Whatever is not made of digits and dashes is a name. */
static bool cli_processes(const struct cli_option *option, const char *text, GError **error)
{
	struct request *request = option->value;
	const struct cli_option ids = { .argument = "PID", .value = &request->pids, .min = 1,
					.max = G_MAXINT32 };
	g_auto(GStrv) items = cli_split_list(text);

	for (char **item = items; *item; item++) {
		if (g_strstrip(*item)[strspn(*item, "0123456789- ")]) {
			request->processes = request->processes ?:
					     g_ptr_array_new_with_free_func(g_free);
			g_ptr_array_add(request->processes, g_strdup(*item));
		} else if (!cli_list(&ids, *item, error)) {
			return false;
		}
	}
	return *items || fail(error, "PID is empty");
}

static bool cli_frequency(const struct cli_option *option, const char *text, GError **error)
{
	g_autofree char *word = g_strstrip(g_ascii_strdown(text, -1));

	if (strcmp(word, "max") != 0)
		return cli_u32(option, text, error);
	*(u32 *)option->value = option->max;
	return true;
}

/* A number without a unit is in microseconds. */
static bool cli_microseconds(const struct cli_option *option, const char *text, GError **error)
{
	u64 nanoseconds = 0;

	if (!strpbrk(text, "smhSMH"))
		return cli_u32(option, text, error);
	if (!parse_duration(text, &nanoseconds, error))
		return false;
	*(u32 *)option->value = nanoseconds / NSEC_PER_USEC;
	return nanoseconds / NSEC_PER_USEC <= option->max || fail(error, "'%s' is too long", text);
}

void request_target_options(struct request *request, GArray *options)
{
	const struct cli_option table[] = {
		{ 'a', "all", NULL, "every process, also beside a COMMAND", cli_flag,
		  &request->all },
		{ 'p', "pid", "PID,...", "these processes, by id or name, and their new children",
		  cli_processes, request, .flags = CLI_REPEATS },
		{ 't', "tid", "TID,...", "only these threads", cli_list, &request->tids, 1,
		  G_MAXINT32 },
		{ 'u', "uid", "USER", "only the tasks of this user", cli_account, &request->user },
		{ 'C', "cpu", "CPUS", "only these CPUs, such as 0,2-3", cli_list, &request->cpus },
		{ 0, "cgroup", "PATH", "the tasks in and below this cgroup", cli_string,
		  &request->cgroup },
	};

	g_array_append_vals(options, table, ARRAY_SIZE(table));
}

void request_source_options(struct request *request, GArray *options)
{
	const struct cli_option table[] = {
		{ 'e', "event", "EVENT", "what to sample on (cpu-clock); see 'stackprof list'",
		  cli_events, &request->events, .flags = CLI_REPEATS },
		{ 'F', "frequency", "HZ", "samples a second on each CPU (999), or 'max'",
		  cli_frequency, &request->frequency, 1, STACKPROF_MAX_FREQUENCY },
		{ 'c', "period", "PERIOD", "events a sample; or a clock's nanoseconds, or bytes",
		  cli_u64, &request->period, 1 },
		{ 0, "max-depth", "N", "most frames in the kernel and in the user part (4096)",
		  cli_u32, &request->max_depth, 1, STACKPROF_MAX_DEPTH },
		{ 0, "idle", NULL, "sample idle CPUs too", cli_flag, &request->idle },
		{ 0, "off-cpu", NULL, "sample where threads wait, weighted by time", cli_flag,
		  &request->off_cpu },
		{ 0, "wall", NULL, "sample where threads run and where they wait", cli_flag,
		  &request->wall },
		{ 0, "alloc", NULL, "sample where memory is allocated, weighted by bytes", cli_flag,
		  &request->alloc },
		{ 0, "min-wait", "USEC", "sample only some of the waits that are shorter (50)",
		  cli_microseconds, &request->min_wait_us, 0, REQUEST_UNSET - 1 },
		{ 0, "no-spill", NULL, "never copy stack memory out of the kernel", cli_flag,
		  &request->no_spill },
		{ 0, "ring-size", "KIB", "room for each CPU's samples until they are read (8192)",
		  cli_u32, &request->ring_kib, STACKPROF_RING_BYTES_MIN >> 10,
		  STACKPROF_RING_BYTES_MAX >> 10 },
		{ 'g', "stacks", NULL, "ignored: whole stacks are always taken", cli_ignore },
		{ 0, "call-graph", "MODE", "ignored, like -g", cli_ignore, .flags = CLI_REPEATS },
	};

	g_array_append_vals(options, table, ARRAY_SIZE(table));
}

u32 request_nr_events(const struct request *request)
{
	return request->events ? request->events->len : 1;
}

void request_check(const struct request *request)
{
	const bool has_processes = request->pids || request->processes;
	const char *tasks = has_processes ? "-p" : request->tids ? "-t" :
			    request->cgroup ? "--cgroup" : NULL;

	events_check(request);
	if (request->all && tasks)
		cli_usage_error("-a cannot be used with %s", tasks);
	if (request->tids && has_processes)
		cli_usage_error("-p and -t cannot be used together");
	if (request->pids && request->pids->len > STACKPROF_MAX_TARGETS)
		cli_usage_error("-p takes at most %d processes", STACKPROF_MAX_TARGETS);
	if (request->tids && request->tids->len > STACKPROF_MAX_TARGETS)
		cli_usage_error("-t takes at most %d threads", STACKPROF_MAX_TARGETS);
	if (request->cpus && request->cpus->len > STACKPROF_MAX_TARGETS)
		cli_usage_error("-C takes at most %d CPUs", STACKPROF_MAX_TARGETS);
}

bool request_resolve(struct request *request, GError **error)
{
	if (!request->processes && !request->tids)
		return true;
	request->pids = request->pids ?: g_array_new(FALSE, FALSE, sizeof(u32));
	for (guint i = 0; request->processes && i < request->processes->len; i++)
		if (!process_find(request->processes->pdata[i], request->pids, error))
			return false;
	for (guint i = 0; request->tids && i < request->tids->len; i++) {
		const u32 tid = g_array_index(request->tids, u32, i), pid = process_of_thread(tid);

		if (!pid)
			return fail(error, "there is no thread %u", tid);
		if (!i || pid != g_array_index(request->pids, u32, request->pids->len - 1))
			g_array_append_val(request->pids, pid);
	}
	return request->pids->len <= STACKPROF_MAX_TARGETS ||
	       fail(error, "%u processes match, and -p takes at most %d; try -u or --cgroup",
		    request->pids->len, STACKPROF_MAX_TARGETS);
}

bool request_follows_command(const struct request *request)
{
	return !request->all && !request->pids && !request->cgroup && !request->cpus &&
	       !request->user.given;
}

static u32 ring_bytes(const struct request *request, bool spills)
{
	u32 bytes = spills ? LARGE_RING_BYTES : SMALL_RING_BYTES;

	if (request->ring_kib)
		return 1024U << g_bit_storage(request->ring_kib - 1);
	while (bytes > SMALL_RING_BYTES && (u64)bytes * get_nprocs() > ALL_RINGS_BYTES)
		bytes /= 2;
	return bytes;
}

int request_attach(const struct request *request, struct stackprof_attach *attach, GError **error)
{
	const bool spills = !request->no_spill && !request->functions;
	const int control = module_open_control(error);

	*attach = (struct stackprof_attach){ spills ? STACKPROF_ATTACH_SPILL : 0,
					     ring_bytes(request, spills) };
	if (control < 0 || !ioctl(control, STACKPROF_IOC_ATTACH, attach))
		return control;
	if (errno == EUSERS)
		fail(error, "busy: the module has %d sessions, the most that it allows; %s",
		     STACKPROF_MAX_SESSIONS, "/proc/stackprof/sessions lists them");
	else
		fail_errno(error, "cannot attach to the module");
	close(control);
	return -1;
}

/* As /proc/PID/cgroup shows it, or as a folder. */
static int open_cgroup(const char *path)
{
	g_autofree char *below_root = g_build_filename(CGROUP_ROOT, path, NULL);
	int fd = open(below_root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd >= 0 ? fd : open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static bool explain_process(const GArray *pids, GError **error)
{
	for (guint i = 0; pids && i < pids->len; i++) {
		const u32 pid = g_array_index(pids, u32, i), process = process_of_thread(pid);

		if (kill((pid_t)pid, 0) && errno == ESRCH)
			return fail(error, "there is no process %u", pid);
		if (process && process != pid)
			return fail(error, "%u is a thread; use -t %u, or -p %u for its process",
				    pid, pid, process);
	}
	return fail(error, "the process has exited");
}

static bool explain(const struct request *request, const char *event, GError **error)
{
	switch (errno) {
	case ESRCH:
		return explain_process(request->pids, error);
	case ENXIO:
		return fail(error, "-C names a CPU that this machine does not have");
	case EBADF:
		return fail(error, "%s is not a cgroup of version 2", request->cgroup);
	case EBUSY:
		return fail(error, "the counters for %s are all in use", event);
	default:
		if (errno == ENODATA && request->functions)
			return fail(error, "no traceable kernel function matches %s'%s'",
				    strchr(request->functions, ' ') ? "one of " : "",
				    request->functions);
		return fail_errno(error, "cannot start sampling on %s", event);
	}
}

bool request_start(const struct request *request, int control, struct stackprof_attach *attach,
		   struct metadata *metadata, GError **error)
{
	struct stackprof_settings *settings = &attach->settings;
	struct stackprof_start start = { .cgroup_fd = -1 };
	g_autofree char *events = NULL;
	bool started;

	if (!events_add(request, control, &attach->event, metadata, error))
		return false;
	settings->max_depth = request->max_depth ?: settings->max_depth;
	settings->idle |= request->idle;
	if (request->min_wait_us != REQUEST_UNSET)
		settings->min_wait_us = request->min_wait_us;
	start.settings = *settings;
	if (request->user.given) {
		start.flags |= STACKPROF_START_USER;
		start.uid = request->user.uid;
	}
	if (request->tids) {
		start.flags |= STACKPROF_START_THREADS;
		start.nr_pids = request->tids->len;
		start.pids = (uintptr_t)request->tids->data;
	} else if (request->pids) {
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

	events = metadata_list_events(metadata);
	started = !ioctl(control, STACKPROF_IOC_START, &start) || explain(request, events, error);
	if (request->cgroup)
		close(start.cgroup_fd);
	return started;
}

void request_clear(struct request *request)
{
	g_clear_pointer(&request->events, g_ptr_array_unref);
	g_clear_pointer(&request->processes, g_ptr_array_unref);
	g_clear_pointer(&request->pids, g_array_unref);
	g_clear_pointer(&request->tids, g_array_unref);
	g_clear_pointer(&request->cpus, g_array_unref);
}
