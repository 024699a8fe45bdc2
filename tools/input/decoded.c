// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/base/error.h"
#include "tools/input/decoded.h"

/* Limits that only a child in an endless loop reaches, even under an emulator. */
#define BASE_CPU_SECONDS	30
#define BYTES_PER_CPU_SECOND	(64U << 10)
#define BASE_DECODED_BYTES	(64U << 20)
#define MAX_EXPANSION		4096

#define RECORD_ALIGNMENT	sizeof(u64)
/* The child's status when the records cannot be written is this plus errno. */
#define STATUS_UNWRITABLE	100

struct record_header {
	u32 type;
	u32 size;
};

static size_t padding(size_t size)
{
	return -size % RECORD_ALIGNMENT;
}

static void put_bytes(struct decoded_writer *writer, const void *data, size_t size)
{
	if (size && !fwrite_unlocked(data, size, 1, writer->records))
		_exit(STATUS_UNWRITABLE + errno);
}

void decoded_put(struct decoded_writer *writer, enum decoded_type type, const void *data,
		 size_t size)
{
	const struct record_header header = { type, size };
	const u64 zeros = 0;

	put_bytes(writer, &header, sizeof(header));
	put_bytes(writer, data, size);
	put_bytes(writer, &zeros, padding(size));
}

void decoded_printf(struct decoded_writer *writer, enum decoded_type type, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	decoded_put(writer, type, text, strlen(text) + 1);
}

static bool put_sample(void *context, struct sample *sample, u32 seq)
{
	struct decoded_writer *writer = context;
	const struct decoded_sample head = { *sample, seq, writer->buffer };
	const size_t kernel = sample->kernel.nr_frames * sizeof(u64);
	const size_t user = sample->user.nr_frames * sizeof(u64);
	const struct record_header header = { DECODED_SAMPLE, sizeof(head) + kernel + user };

	put_bytes(writer, &header, sizeof(header));
	put_bytes(writer, &head, sizeof(head));
	put_bytes(writer, sample->kernel.frames, kernel);
	put_bytes(writer, sample->user.frames, user);
	return true;
}

static void put_object(void *writer, const struct stackprof_object *object, const char *build_id)
{
	decoded_put(writer, DECODED_OBJECT, object,
		    offsetof(struct stackprof_object, path) + strlen(object->path) + 1);
	if (*build_id)
		decoded_printf(writer, DECODED_BUILD_ID, "%s", build_id);
}

static void put_module(void *writer, const char *name, u64 start, u64 size)
{
	struct decoded_module module = { start, size };

	/* A saved trace has the symbols of one moment, which know nothing of what has gone. */
	if (!size)
		return;
	g_strlcpy(module.name, name, sizeof(module.name));
	decoded_put(writer, DECODED_MODULE, &module, sizeof(module));
}

static void put_run(void *writer, const struct trace_run *run)
{
	decoded_put(writer, DECODED_RUN, run, sizeof(*run));
}

struct event_decoder *decoded_begin_decoder(struct decoded_writer *writer, struct tep_handle *tep,
					    GError **error)
{
	const struct event_handlers handlers = {
		put_sample, put_object, put_module, put_run, writer
	};

	return events_new(tep, &handlers, error);
}

void decoded_end_decoder(struct decoded_writer *writer, struct event_decoder *decoder)
{
	if (events_damaged(decoder))
		decoded_printf(writer, DECODED_WARNING, "damaged events were left out (%llu)",
			       (unsigned long long)events_damaged(decoder));
	events_free(decoder);
}

static void lower_limit(int resource, rlim_t most)
{
	struct rlimit limit;

	if (!getrlimit(resource, &limit)) {
		limit.rlim_cur = MIN(limit.rlim_cur, most);
		setrlimit(resource, &limit);
	}
}

static void confine(int input)
{
	const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
	struct stat status = {};

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* The parent's handlers would remove its unfinished output. */
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	prctl(PR_SET_DUMPABLE, 0);
	dup2(nowhere, STDOUT_FILENO);
	dup2(nowhere, STDERR_FILENO);

	fstat(input, &status);
	lower_limit(RLIMIT_CPU, BASE_CPU_SECONDS + status.st_size / BYTES_PER_CPU_SECOND);
	lower_limit(RLIMIT_FSIZE, BASE_DECODED_BYTES + (rlim_t)status.st_size * MAX_EXPANSION);
}

static G_NORETURN void run_child(int input, int records, int kallsyms, extract_fn extract)
{
	struct decoded_writer writer = { fdopen(records, "w"), fdopen(kallsyms, "w") };
	GError *error = NULL;

	confine(input);
	if (!extract(input, &writer, &error))
		decoded_printf(&writer, DECODED_ERROR, "%s", error->message);
	_exit(fflush(writer.records) || fflush(writer.kallsyms) ? STATUS_UNWRITABLE + errno : 0);
}

static bool fill(struct decoded_trace *trace, int records, const struct input *input,
		 extract_fn extract, GError **error)
{
	int status = 0;
	pid_t child;

	/* If our caller has ignored it, there would be no status to wait for. */
	signal(SIGCHLD, SIG_DFL);
	fflush(stdout);
	child = fork();
	if (!child)
		run_child(input->fd, records, trace->kallsyms, extract);
	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
		return fail_errno(error, "cannot start a process to read %s", input->path);

	if (WIFEXITED(status) && WEXITSTATUS(status) > STATUS_UNWRITABLE &&
	    WEXITSTATUS(status) <= STATUS_UNWRITABLE + EDQUOT) {
		errno = WEXITSTATUS(status) - STATUS_UNWRITABLE;
		return fail_errno(error, "cannot unpack %s in %s", input->path, g_get_tmp_dir());
	}
	trace->complete = !status;
	trace->records = g_mapped_file_new_from_fd(records, FALSE, error);
	return trace->records;
}

bool decoded_make(struct decoded_trace *trace, const struct input *input, extract_fn extract,
		  GError **error)
{
	g_autofree char *name = NULL;
	int records;
	bool done;

	*trace = (struct decoded_trace){ .kallsyms = memfd_create("kallsyms", MFD_CLOEXEC) };
	if (trace->kallsyms < 0)
		return fail_errno(error, "cannot read %s", input->path);
	records = g_file_open_tmp("stackprof-XXXXXX", &name, error);
	if (records < 0)
		return false;
	unlink(name);
	done = fill(trace, records, input, extract, error);
	close(records);
	return done;
}

static bool is_sound_sample(const struct decoded_sample *head, size_t size)
{
	const struct sample *sample = &head->sample;

	return size >= sizeof(*head) && sample->cpu < EVENT_MAX_CPUS &&
	       size - sizeof(*head) ==
	       ((u64)sample->kernel.nr_frames + sample->user.nr_frames) * sizeof(u64);
}

/* A child that has overrun its memory may have written anything. */
static bool is_sound(const struct decoded_record *record)
{
	const bool ends_in_nul = record->size && !((const char *)record->data)[record->size - 1];
	const struct trace_run *run = record->data;

	switch (record->type) {
	case DECODED_SAMPLE:
		return is_sound_sample(record->data, record->size);
	case DECODED_OBJECT:
		return record->size > offsetof(struct stackprof_object, path) &&
		       record->size <= sizeof(struct stackprof_object) && ends_in_nul;
	case DECODED_MODULE:
		return record->size == sizeof(struct decoded_module) && ends_in_nul;
	case DECODED_RUN:
		return record->size == sizeof(*run) && !run->event[sizeof(run->event) - 1];
	case DECODED_STATS:
		return record->size == sizeof(struct stackprof_counts);
	default:
		return ends_in_nul;
	}
}

bool decoded_next(const struct decoded_trace *trace, struct decoded_record *record)
{
	const size_t total = g_mapped_file_get_length(trace->records);
	const struct record_header *header;

	if (record->next + sizeof(*header) > total)
		return false;
	header = (const void *)(g_mapped_file_get_contents(trace->records) + record->next);
	record->type = header->type;
	record->data = header + 1;
	record->size = header->size;
	record->next += sizeof(*header) + header->size + padding(header->size);
	return record->next <= total && is_sound(record);
}

void decoded_clear(struct decoded_trace *trace)
{
	g_clear_pointer(&trace->records, g_mapped_file_unref);
	if (trace->kallsyms >= 0)
		close(trace->kallsyms);
	trace->kallsyms = -1;
}
