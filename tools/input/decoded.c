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
#define BYTES_A_CPU_SECOND	(64U << 10)
#define BASE_DIGEST_BYTES	(64U << 20)
#define MAX_EXPANSION		4096

#define RECORD_ALIGNMENT	sizeof(u64)
/* The child's status when the digest cannot be written is this plus errno. */
#define STATUS_UNWRITABLE	100

struct record_header {
	u32 type;
	u32 size;
};

static size_t padding(size_t size)
{
	return -size % RECORD_ALIGNMENT;
}

static void put_bytes(struct digest_writer *writer, const void *data, size_t size)
{
	if (size && !fwrite_unlocked(data, size, 1, writer->records))
		_exit(STATUS_UNWRITABLE + errno);
}

void digest_put(struct digest_writer *writer, enum digest_type type, const void *data, size_t size)
{
	const struct record_header header = { type, size };
	const u64 zeros = 0;

	put_bytes(writer, &header, sizeof(header));
	put_bytes(writer, data, size);
	put_bytes(writer, &zeros, padding(size));
}

void digest_printf(struct digest_writer *writer, enum digest_type type, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	digest_put(writer, type, text, strlen(text) + 1);
}

static bool put_sample(void *context, struct sample *sample, u32 seq)
{
	struct digest_writer *writer = context;
	const struct digest_sample head = { *sample, seq, writer->buffer };
	const size_t kernel = sample->kernel.nr_frames * sizeof(u64);
	const size_t user = sample->user.nr_frames * sizeof(u64);
	const struct record_header header = { DIGEST_SAMPLE, sizeof(head) + kernel + user };

	put_bytes(writer, &header, sizeof(header));
	put_bytes(writer, &head, sizeof(head));
	put_bytes(writer, sample->kernel.frames, kernel);
	put_bytes(writer, sample->user.frames, user);
	return true;
}

static void put_object(void *writer, const struct stackprof_object *object, const char *build_id)
{
	digest_put(writer, DIGEST_OBJECT, object,
		   offsetof(struct stackprof_object, path) + strlen(object->path) + 1);
	if (*build_id)
		digest_printf(writer, DIGEST_BUILD_ID, "%s", build_id);
}

static void put_module(void *writer, const char *name, u64 start, u64 size)
{
	struct digest_module module = { start, size };

	/* A saved trace has the symbols of one moment, which know nothing of what has gone. */
	if (!size)
		return;
	g_strlcpy(module.name, name, sizeof(module.name));
	digest_put(writer, DIGEST_MODULE, &module, sizeof(module));
}

static void put_run(void *writer, u32 version, const struct stackprof_settings *settings)
{
	const struct digest_run run = { version, *settings };

	digest_put(writer, DIGEST_RUN, &run, sizeof(run));
}

struct event_decoder *digest_decoder(struct digest_writer *writer, struct tep_handle *tep,
				     GError **error)
{
	const struct event_handlers handlers = {
		put_sample, put_object, put_module, put_run, writer
	};

	return events_new(tep, &handlers, error);
}

void digest_end_decoder(struct digest_writer *writer, struct event_decoder *decoder)
{
	if (events_damaged(decoder))
		digest_printf(writer, DIGEST_WARNING, "damaged events were left out (%llu)",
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
	lower_limit(RLIMIT_CPU, BASE_CPU_SECONDS + status.st_size / BYTES_A_CPU_SECOND);
	lower_limit(RLIMIT_FSIZE, BASE_DIGEST_BYTES + (rlim_t)status.st_size * MAX_EXPANSION);
}

static G_NORETURN void run_child(int input, int records, int kallsyms, extract_fn extract)
{
	struct digest_writer writer = { fdopen(records, "w"), fdopen(kallsyms, "w") };
	GError *error = NULL;

	confine(input);
	if (!extract(input, &writer, &error))
		digest_printf(&writer, DIGEST_ERROR, "%s", error->message);
	_exit(fflush(writer.records) || fflush(writer.kallsyms) ? STATUS_UNWRITABLE + errno : 0);
}

static bool fill(struct digest *digest, int records, const struct input *input, extract_fn extract,
		 GError **error)
{
	int status = 0;
	pid_t child;

	/* If our caller has ignored it, there would be no status to wait for. */
	signal(SIGCHLD, SIG_DFL);
	fflush(stdout);
	child = fork();
	if (!child)
		run_child(input->fd, records, digest->kallsyms, extract);
	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
		return fail_errno(error, "cannot start a process to read %s", input->path);

	if (WIFEXITED(status) && WEXITSTATUS(status) > STATUS_UNWRITABLE &&
	    WEXITSTATUS(status) <= STATUS_UNWRITABLE + EDQUOT) {
		errno = WEXITSTATUS(status) - STATUS_UNWRITABLE;
		return fail_errno(error, "cannot unpack %s in %s", input->path, g_get_tmp_dir());
	}
	digest->complete = !status;
	digest->records = g_mapped_file_new_from_fd(records, FALSE, error);
	return digest->records;
}

bool digest_make(struct digest *digest, const struct input *input, extract_fn extract,
		 GError **error)
{
	g_autofree char *name = NULL;
	int records;
	bool done;

	*digest = (struct digest){ .kallsyms = memfd_create("kallsyms", MFD_CLOEXEC) };
	if (digest->kallsyms < 0)
		return fail_errno(error, "cannot read %s", input->path);
	records = g_file_open_tmp("stackprof-XXXXXX", &name, error);
	if (records < 0)
		return false;
	unlink(name);
	done = fill(digest, records, input, extract, error);
	close(records);
	return done;
}

static bool is_sound_sample(const struct digest_sample *head, size_t size)
{
	const struct sample *sample = &head->sample;

	return size >= sizeof(*head) && sample->cpu < EVENT_MAX_CPUS &&
	       size - sizeof(*head) ==
	       ((u64)sample->kernel.nr_frames + sample->user.nr_frames) * sizeof(u64);
}

/* A child that has overrun its memory may have written anything. */
static bool is_sound(const struct digest_record *record)
{
	const bool ends_in_nul = record->size && !((const char *)record->data)[record->size - 1];
	const struct digest_run *run = record->data;

	switch (record->type) {
	case DIGEST_SAMPLE:
		return is_sound_sample(record->data, record->size);
	case DIGEST_OBJECT:
		return record->size > offsetof(struct stackprof_object, path) &&
		       record->size <= sizeof(struct stackprof_object) && ends_in_nul;
	case DIGEST_MODULE:
		return record->size == sizeof(struct digest_module) && ends_in_nul;
	case DIGEST_RUN:
		return record->size == sizeof(*run) &&
		       !run->settings.event[STACKPROF_EVENT_LEN - 1];
	case DIGEST_STATS:
		return record->size == sizeof(struct stackprof_stats);
	default:
		return ends_in_nul;
	}
}

bool digest_next(const struct digest *digest, struct digest_record *record)
{
	const size_t total = g_mapped_file_get_length(digest->records);
	const struct record_header *header;

	if (record->next + sizeof(*header) > total)
		return false;
	header = (const void *)(g_mapped_file_get_contents(digest->records) + record->next);
	record->type = header->type;
	record->data = header + 1;
	record->size = header->size;
	record->next += sizeof(*header) + header->size + padding(header->size);
	return record->next <= total && is_sound(record);
}

void digest_clear(struct digest *digest)
{
	g_clear_pointer(&digest->records, g_mapped_file_unref);
	if (digest->kallsyms >= 0)
		close(digest->kallsyms);
	digest->kallsyms = -1;
}
