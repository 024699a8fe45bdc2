// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <tracefs.h>
#include <unistd.h>

#include "tools/base/error.h"
#include "tools/session/rings.h"

#define OWN_INSTANCE	"/instances/" EVENT_SYSTEM
#define PAGES_PER_READ	64
/* A CPU that writes as fast as we read must not starve the others. */
#define MAX_READ_BYTES	(16U << 20)

struct ring {
	u32 cpu;
	int fd;
	/* A CPU that has never been online has no ring, and polling it fails at once. */
	bool exists;
};

struct changed_file {
	char *name;
	char *value;
};

struct rings {
	char *directory;
	struct tracefs_instance *instance;
	struct tep_handle *tep;
	int only_cpu;
	GArray *rings;
	GArray *changed;
	u64 capacity;
	bool read_was_cut;
};

bool rings_path_is_live(const char *path)
{
	struct statfs fs;

	return !statfs(path, &fs) && fs.f_type == TRACEFS_MAGIC;
}

static bool locate(struct rings *rings, const char *path, GError **error)
{
	g_autofree char *real = NULL;
	g_autofree char *own = NULL;
	char *per_cpu;

	if (!path && !tracefs_tracing_dir())
		return fail(error, "tracefs cannot be mounted; try: %s",
			    "mount -t tracefs nodev /sys/kernel/tracing");
	if (!path) {
		own = g_build_filename(tracefs_tracing_dir(), OWN_INSTANCE, NULL);
		path = own;
	}
	real = realpath(path, NULL);
	if (!real)
		return fail_errno(error, "cannot open %s", path);

	per_cpu = g_strrstr(real, "/per_cpu/cpu");
	if (per_cpu && g_str_has_suffix(real, "/trace_pipe_raw")) {
		rings->only_cpu = (int)g_ascii_strtoull(per_cpu + strlen("/per_cpu/cpu"), NULL, 10);
		*per_cpu = '\0';
	}
	rings->directory = g_steal_pointer(&real);
	rings->instance = tracefs_instance_alloc(rings->directory, NULL);
	if (!rings->instance || !tracefs_dir_exists(rings->instance, "per_cpu"))
		return fail(error, "%s is not the tracefs root, an instance or a trace_pipe_raw",
			    path);
	return true;
}

static bool change(struct rings *rings, const char *name, const char *value, GError **error)
{
	char *old = tracefs_instance_file_read(rings->instance, name, NULL);
	struct changed_file changed = { g_strdup(name), old };

	if (!old || tracefs_instance_file_write(rings->instance, name, value) < 0) {
		fail_errno(error, "cannot set %s/%s", rings->directory, name);
		g_free(changed.name);
		free(old);
		return false;
	}
	/* An event that a trigger can enable reads as "0*". */
	old[strspn(old, "0123456789")] = '\0';
	g_array_append_val(rings->changed, changed);
	return true;
}

static bool set_up_events(struct rings *rings, GError **error)
{
	char **events = tracefs_system_events(rings->directory, EVENT_SYSTEM);
	g_autofree char *header = NULL;
	bool done = true;
	int size = 0;

	if (!events)
		return fail(error, "%s has no stackprof events", rings->directory);

	rings->tep = tep_alloc();
	tep_set_file_bigendian(rings->tep, tep_is_bigendian());
	tep_set_local_bigendian(rings->tep, tep_is_bigendian());
	header = tracefs_instance_file_read(rings->instance, "events/header_page", &size);
	if (!header || tep_parse_header_page(rings->tep, header, size, sizeof(long)))
		done = fail_errno(error, "cannot read %s/events/header_page", rings->directory);
	tep_set_long_size(rings->tep, tep_get_header_page_size(rings->tep));

	for (char **event = events; done && *event; event++) {
		g_autofree char *enable = g_build_filename("events", EVENT_SYSTEM, *event, "enable",
							   NULL);
		g_autofree char *format = tracefs_event_file_read(rings->instance, EVENT_SYSTEM,
								  *event, "format", &size);

		if (format)
			tep_parse_event(rings->tep, format, size, EVENT_SYSTEM);
		done = change(rings, enable, "1", error);
	}
	tracefs_list_free(events);
	return done;
}

static bool open_rings(struct rings *rings, GError **error)
{
	g_autofree char *per_cpu = g_build_filename(rings->directory, "per_cpu", NULL);
	g_autoptr(GDir) cpus = g_dir_open(per_cpu, 0, error);
	const char *name;

	while (cpus && (name = g_dir_read_name(cpus))) {
		g_autofree char *path = g_build_filename(per_cpu, name, "trace_pipe_raw", NULL);
		struct ring ring = { g_ascii_strtoull(name + strlen("cpu"), NULL, 10) };

		if (rings->only_cpu >= 0 && ring.cpu != rings->only_cpu)
			continue;
		ring.fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
		if (ring.fd < 0)
			return fail_errno(error, "cannot open %s", path);
		g_array_append_val(rings->rings, ring);
	}
	return cpus;
}

/* Changing the clock empties the rings and takes a while, so it is not changed back. */
static bool set_clock(struct rings *rings, GError **error)
{
	g_autofree char *clock = NULL;

	if (!g_str_has_suffix(rings->directory, OWN_INSTANCE))
		return true;
	clock = tracefs_get_clock(rings->instance);
	if (!g_strcmp0(clock, "mono") ||
	    tracefs_instance_file_write(rings->instance, "trace_clock", "mono") >= 0)
		return true;
	return fail_errno(error, "cannot set %s/trace_clock", rings->directory);
}

static void discard_old_events(struct rings *rings)
{
	unsigned int nr_reads = 0;
	long long kilobytes = 0;

	tracefs_instance_file_read_number(rings->instance, "buffer_total_size_kb", &kilobytes);
	rings->capacity = kilobytes << 10;
	do {
		g_array_unref(rings_read(rings));
	} while (rings_need_more(rings, ++nr_reads));
}

struct rings *rings_open(const char *path, GError **error)
{
	struct rings *rings = g_new0(struct rings, 1);

	rings->only_cpu = -1;
	rings->rings = g_array_new(FALSE, FALSE, sizeof(struct ring));
	rings->changed = g_array_new(FALSE, FALSE, sizeof(struct changed_file));
	tep_set_loglevel(TEP_LOG_NONE);
	tracefs_set_loglevel(TEP_LOG_NONE);

	if (!locate(rings, path, error) || !set_clock(rings, error) ||
	    !change(rings, "buffer_percent", "25", error) || !set_up_events(rings, error) ||
	    !change(rings, "tracing_on", "1", error) || !open_rings(rings, error)) {
		rings_close(rings);
		return NULL;
	}
	discard_old_events(rings);
	return rings;
}

void rings_close(struct rings *rings)
{
	if (!rings)
		return;

	for (guint i = 0; i < rings->rings->len; i++)
		close(g_array_index(rings->rings, struct ring, i).fd);
	for (guint i = rings->changed->len; i--;) {
		struct changed_file *file = &g_array_index(rings->changed, struct changed_file, i);

		tracefs_instance_file_write(rings->instance, file->name, file->value);
		g_free(file->name);
		free(file->value);
	}
	g_array_unref(rings->rings);
	g_array_unref(rings->changed);
	tep_free(rings->tep);
	tracefs_instance_free(rings->instance);
	g_free(rings->directory);
	g_free(rings);
}

struct tep_handle *rings_formats(const struct rings *rings)
{
	return rings->tep;
}

int rings_only_cpu(const struct rings *rings)
{
	return rings->only_cpu;
}

void rings_add_pollfds(const struct rings *rings, GArray *pollfds)
{
	for (guint i = 0; i < rings->rings->len; i++) {
		const struct ring *ring = &g_array_index(rings->rings, struct ring, i);
		struct pollfd pollfd = { ring->fd, POLLIN };

		if (ring->exists)
			g_array_append_val(pollfds, pollfd);
	}
}

/* A read gives one page, but the kernel loops over a vector without leaving. */
static void read_ring(struct ring *ring, size_t page_size, struct cpu_pages *pages)
{
	const size_t step = PAGES_PER_READ * page_size;
	struct iovec vector[PAGES_PER_READ];
	ssize_t got;

	do {
		pages->data = g_realloc(pages->data, pages->size + step);
		for (size_t i = 0; i < PAGES_PER_READ; i++)
			vector[i] = (struct iovec){ pages->data + pages->size + i * page_size,
						    page_size };
		got = readv(ring->fd, vector, PAGES_PER_READ);
		pages->size += MAX(got, 0);
	} while (got == step && pages->size < MAX_READ_BYTES);

	ring->exists = got >= 0 || errno != ENODEV;
	pages->data = g_realloc(pages->data, pages->size);
}

static void clear_pages(void *pages)
{
	g_free(((struct cpu_pages *)pages)->data);
}

GArray *rings_read(struct rings *rings)
{
	GArray *all = g_array_new(FALSE, FALSE, sizeof(struct cpu_pages));

	g_array_set_clear_func(all, clear_pages);
	rings->read_was_cut = false;
	for (guint i = 0; i < rings->rings->len; i++) {
		struct ring *ring = &g_array_index(rings->rings, struct ring, i);
		struct cpu_pages pages = { ring->cpu };

		read_ring(ring, tep_get_sub_buffer_size(rings->tep), &pages);
		rings->read_was_cut |= pages.size >= MAX_READ_BYTES;
		if (pages.size)
			g_array_append_val(all, pages);
	}
	return all;
}

/* The capacity leaves out the pages' headers. */
bool rings_need_more(const struct rings *rings, unsigned int nr_reads)
{
	return rings->read_was_cut && (u64)nr_reads * MAX_READ_BYTES < 2 * rings->capacity;
}
