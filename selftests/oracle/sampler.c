// SPDX-License-Identifier: GPL-2.0
/*
 * sampler FILE COMMAND...: records a program as "stackprof record" would, but by ptrace. It runs
 * the module's walkers at the speed of this machine, on the threads that are running. The file
 * that SAMPLES_TAKEN names counts the samples, as /proc/stackprof/sessions does.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "selftests/oracle/process.h"
#include "tools/base/clock.h"
#include "tools/model/catalog.h"
#include "tools/sink/output.h"

#define MEAN_PAUSE_USEC	1000

struct sampler {
	struct process_walk *walk;
	struct symbolizer *symbolizer;
	struct catalog *catalog;
	struct output *output;
	int counter;
	pid_t pid;
	int status;
	bool has_ended;
};

static const struct location *locate(void *context, u64 frame, bool kernel, u32 pid)
{
	struct sampler *sampler = context;

	if (stackprof_frame_method(frame) == STACKPROF_LANGUAGE)
		return definitions_locate(process_definitions(sampler->walk), frame);
	return symbolizer_user(sampler->symbolizer, frame, pid);
}

/* Also fills in @comm. */
static bool is_running(pid_t pid, pid_t tid, char *comm)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/stat", pid, tid);
	g_autofree char *text = NULL;
	char *end;

	if (!g_file_get_contents(path, &text, NULL, NULL))
		return false;
	end = strrchr(text, ')');
	*end = '\0';
	g_strlcpy(comm, strchr(text, '(') + 1, STACKPROF_COMM_LEN);
	return end[2] == 'R';
}

static void count_samples(const struct sampler *sampler)
{
	g_autofree char *text = g_strdup_printf("taken=%020llu\n",
						output_totals(sampler->output, 0)->samples);

	if (pwrite(sampler->counter, text, strlen(text), 0) < 0)
		err(1, "cannot count the samples");
}

static void sample_thread(struct sampler *sampler, pid_t tid)
{
	struct sample sample = { .time = monotonic_now(), .weight = MEAN_PAUSE_USEC * NSEC_PER_USEC,
				 .pid = sampler->pid, .tid = tid,
				 .kernel.end = STACKPROF_END_ABSENT };
	g_autoptr(GError) error = NULL;
	struct named_sample named;
	bool walked;
	int status;

	if (!is_running(sampler->pid, tid, sample.comm) ||
	    ptrace(PTRACE_SEIZE, tid, NULL, PTRACE_O_EXITKILL))
		return;
	ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
	if (waitpid(tid, &status, __WALL) != tid)
		return;
	if (!WIFSTOPPED(status)) {
		sampler->has_ended = tid == sampler->pid;
		sampler->status = status;
		return;
	}
	walked = process_walk_thread(sampler->walk, sampler->pid, tid, &sample.user);
	/* A thread that was killed meanwhile has to be collected. */
	if (ptrace(PTRACE_DETACH, tid, NULL, status >> 16 ? 0L : (long)WSTOPSIG(status)) &&
	    tid != sampler->pid) {
		waitpid(tid, NULL, __WALL);
		return;
	}
	if (!walked)
		return;
	catalog_name(sampler->catalog, &sample, &named);
	if (!output_add(sampler->output, &named, &error))
		errx(1, "%s", error->message);
	count_samples(sampler);
}

static void sample_process(struct sampler *sampler)
{
	g_autofree char *threads = g_strdup_printf("/proc/%d/task", sampler->pid);

	while (!sampler->has_ended && !waitpid(sampler->pid, &sampler->status, WNOHANG)) {
		g_autoptr(GDir) dir = g_dir_open(threads, 0, NULL);
		const char *name;

		while (dir && !sampler->has_ended && (name = g_dir_read_name(dir)))
			sample_thread(sampler, (pid_t)g_ascii_strtoull(name, NULL, 10));
		g_usleep(g_random_int_range(0, 2 * MEAN_PAUSE_USEC));
	}
}

int main(int argc, char **argv)
{
	const struct output_options options = { FORMAT_RECORDING };
	struct sampler sampler = { process_walk_new() };
	struct metadata metadata = {};
	g_autofree char *counter = NULL;
	g_autoptr(GError) error = NULL;

	if (argc < 3)
		errx(2, "usage: sampler FILE COMMAND...");
	metadata_stamp(&metadata, argv + 2);
	metadata_add_event(&metadata, &(struct event){ "ptrace", .unit = WEIGHT_NANOSECONDS });
	sampler.symbolizer = symbolizer_new(&(struct symbolizer_options){
		.open_object = process_open_object, .context = sampler.walk });
	sampler.catalog = catalog_new(locate, &sampler);
	sampler.output = output_open(argv[1], &options, &metadata, &error);
	if (!sampler.output)
		errx(1, "%s", error->message);
	counter = g_strconcat(argv[1], ".taken", NULL);
	sampler.counter = open(counter, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	count_samples(&sampler);
	g_setenv("SAMPLES_TAKEN", counter, TRUE);
	if (!g_spawn_async(NULL, argv + 2, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
			   NULL, NULL, &sampler.pid, &error))
		errx(1, "%s", error->message);

	sample_process(&sampler);
	if (!output_close(sampler.output, &(struct losses){}, &error))
		errx(1, "%s", error->message);
	catalog_free(sampler.catalog);
	symbolizer_free(sampler.symbolizer);
	process_walk_free(sampler.walk);
	metadata_clear(&metadata);
	return WIFEXITED(sampler.status) ? WEXITSTATUS(sampler.status) : 1;
}
