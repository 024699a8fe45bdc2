// SPDX-License-Identifier: GPL-2.0
/* The client library is loaded on demand, as it brings in curl and some thirty others. */
#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "lib/error.h"
#include "lib/symbols/debuginfod.h"

#define CLIENT_LIBRARY	"libdebuginfod.so.1"

struct debug_server {
	void *client;
	int (*find_debuginfo)(void *client, const char *build_id, int length, char **path);
	void (*end)(void *client);
	bool given_up;
};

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

static bool start_client(struct debug_server *server)
{
	void *library = dlopen(CLIENT_LIBRARY, RTLD_NOW);
	void *(*begin)(void);

	if (!library) {
		notice("DEBUGINFOD_URLS is ignored: %s; install libdebuginfod1", dlerror());
		return false;
	}
	begin = dlsym(library, "debuginfod_begin");
	server->find_debuginfo = dlsym(library, "debuginfod_find_debuginfo");
	server->end = dlsym(library, "debuginfod_end");
	server->client = begin();
	return server->client;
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
	/* A length of 0 says that the id is in hex. */
	fd = server->find_debuginfo(server->client, build_id, 0, NULL);
	if (fd < 0) {
		/* A dead server would cost a time-out for every file. */
		server->given_up = fd != -ENOENT && fd != -EFBIG;
		if (server->given_up)
			notice("going on without debuginfod: %s; check DEBUGINFOD_URLS",
			       g_strerror(-fd));
		return NULL;
	}
	file = elf_file_open(fd, build_id, NULL);
	close(fd);
	if (file && !strcmp(file->build_id, build_id))
		return file;
	elf_file_close(file);
	return NULL;
}
