// SPDX-License-Identifier: GPL-2.0
/* The client library is loaded on demand, as it brings in curl and some thirty others. */
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tools/base/clock.h"
#include "tools/base/error.h"
#include "tools/symbols/debuginfod.h"

#define CLIENT_LIBRARY	"libdebuginfod.so.1"
#define SILENT_SECONDS	10

/* The library takes every HTTP error for "not found". Only its log has the status. */
#define LOGGED_STATUS	"returned error: ([0-9]+)"
#define LOGGED_FOLDER	"checking cache dir (.*)"
#define NOT_FOUND	404
#define TOO_LARGE	406

/**
 * struct debug_server - the servers in DEBUGINFOD_URLS
 * @client: the library's handle, from the first question on
 * @find_debuginfo: the library's
 * @set_log: the library's
 * @end: the library's
 * @given_up: nothing more is asked
 */
struct debug_server {
	void *client;
	int (*find_debuginfo)(void *client, const char *build_id, int length, char **path);
	void (*set_log)(void *client, int fd);
	void (*end)(void *client);
	bool given_up;
};

/* Of the download under way. A process has one thread that names frames. */
static struct {
	long received;
	u64 heard_at;
	const char *abandoned;
} download;

static atomic_bool interrupted;

void debug_servers_interrupt(void)
{
	interrupted = true;
}

struct debug_server *debug_server_new(void)
{
	const char *urls = g_getenv("DEBUGINFOD_URLS");

	return urls && urls[strspn(urls, " ")] ? g_new0(struct debug_server, 1) : NULL;
}

void debug_server_free(struct debug_server *server)
{
	if (server && server->client)
		server->end(server->client);
	g_free(server);
}

static bool is_asked_to_stop(void)
{
	sigset_t pending;

	sigpending(&pending);
	return interrupted || sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM);
}

/* Runs at least once a second. Until a server has answered, @total is 0 and @done means nothing. */
static int on_progress(void *client, long done, long total)
{
	if (total && done != download.received) {
		download.received = done;
		download.heard_at = monotonic_now();
	}
	if (is_asked_to_stop())
		download.abandoned = "its download was interrupted";
	else if (monotonic_now() - download.heard_at > SILENT_SECONDS * NSEC_PER_SEC)
		download.abandoned = "nothing came for " G_STRINGIFY(SILENT_SECONDS) " seconds; "
				     "check DEBUGINFOD_URLS";
	return !!download.abandoned;
}

static bool start_client(struct debug_server *server)
{
	void *library = dlopen(CLIENT_LIBRARY, RTLD_NOW);
	void (*set_progress)(void *client, typeof(on_progress) *callback);
	void *(*begin)(void);

	if (!library) {
		notice("DEBUGINFOD_URLS is ignored: %s; install libdebuginfod1", dlerror());
		return false;
	}
	begin = dlsym(library, "debuginfod_begin");
	set_progress = dlsym(library, "debuginfod_set_progressfn");
	server->find_debuginfo = dlsym(library, "debuginfod_find_debuginfo");
	server->set_log = dlsym(library, "debuginfod_set_verbose_fd");
	server->end = dlsym(library, "debuginfod_end");
	server->client = begin();
	if (server->client)
		set_progress(server->client, on_progress);
	return server->client;
}

/* A new string for each match of @pattern's group, at the odd indices. */
static char **search_log(const char *log, const char *pattern)
{
	return g_regex_split_simple(pattern, log, G_REGEX_RAW, 0);
}

/* A new string, or NULL if the servers merely lack the file. */
static char *explain(int code, const char *log)
{
	g_auto(GStrv) found = search_log(log, LOGGED_STATUS);

	if (download.abandoned)
		return g_strdup(download.abandoned);
	for (guint i = 1; i < g_strv_length(found); i += 2) {
		const u64 status = g_ascii_strtoull(found[i], NULL, 10);

		if (status != NOT_FOUND && status != TOO_LARGE)
			return g_strdup_printf("a server answered with HTTP status %s; %s",
					       found[i], "check DEBUGINFOD_URLS");
	}
	if (code == ENOENT || code == EFBIG)
		return NULL;
	return g_strdup_printf("%s; check DEBUGINFOD_URLS", g_strerror(code));
}

/* The library notes "not found" with an empty file, and believes that for ten minutes. */
static void forget_miss(const char *log, const char *build_id)
{
	g_auto(GStrv) found = search_log(log, LOGGED_FOLDER);
	g_autofree char *path = NULL;

	if (g_strv_length(found) < 2)
		return;
	path = g_build_filename(found[1], build_id, "debuginfo", NULL);
	unlink(path);
}

static int ask(struct debug_server *server, const char *build_id)
{
	const int log_fd = memfd_create("debuginfod", MFD_CLOEXEC);
	g_autofree char *log_path = g_strdup_printf("/proc/self/fd/%d", log_fd);
	g_autofree char *reason = NULL;
	g_autofree char *log = NULL;
	int fd;

	download.received = -1;
	download.heard_at = monotonic_now();
	download.abandoned = NULL;
	server->set_log(server->client, log_fd);
	/* A length of 0 says that the id is in hex. */
	fd = server->find_debuginfo(server->client, build_id, 0, NULL);
	g_file_get_contents(log_path, &log, NULL, NULL);
	close(log_fd);

	reason = fd < 0 ? explain(-fd, log ?: "") : NULL;
	if (reason) {
		/* A dead server would cost a time-out for every file. */
		server->given_up = true;
		forget_miss(log ?: "", build_id);
		notice("going on without debuginfod: %s", reason);
	}
	return fd;
}

struct elf_file *debug_server_fetch(struct debug_server *server, const char *build_id)
{
	struct elf_file *file;
	int fd;

	if (!server || server->given_up || !*build_id)
		return NULL;
	if (!server->client && !start_client(server)) {
		server->given_up = true;
		return NULL;
	}
	fd = ask(server, build_id);
	if (fd < 0)
		return NULL;
	file = elf_file_open(fd, build_id, NULL);
	close(fd);
	if (file && !strcmp(file->build_id, build_id))
		return file;
	elf_file_close(file);
	return NULL;
}
