// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "tools/base/base.h"
#include "tools/base/untrusted.h"

/* openat2() gives up when a rename or mount anywhere races with a ".." in the path. */
#define LOOKUP_TRIES	8

static int look_up(int root, const char *path, int flags)
{
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC | flags,
		.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS,
	};
	int tries = LOOKUP_TRIES;
	int fd;

	do {
		fd = (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
	} while (fd < 0 && errno == EAGAIN && --tries);
	return fd;
}

/* The kernel's own files pass for regular, but a read can block or consume them. */
static bool is_plain_file(int fd)
{
	struct statfs system;
	struct stat status;

	return !fstat(fd, &status) && S_ISREG(status.st_mode) && !fstatfs(fd, &system) &&
	       system.f_type != PROC_SUPER_MAGIC && system.f_type != SYSFS_MAGIC &&
	       system.f_type != DEBUGFS_MAGIC && system.f_type != TRACEFS_MAGIC;
}

int untrusted_open_at(int root, const char *path, enum untrusted_links links)
{
	g_autofree char *self = NULL;
	int handle = look_up(root, path, links == LINKS_REFUSED ? O_NOFOLLOW : 0);
	int fd = -1;

	if (handle < 0)
		return -1;
	/* Reopening the handle gets the file that was checked. A lease must not block us. */
	self = g_strdup_printf("/proc/self/fd/%d", handle);
	if (is_plain_file(handle))
		fd = open(self, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	else
		errno = EINVAL;
	close(handle);
	return fd;
}

static int open_root(const char *root)
{
	return open(root ? root : "/", O_PATH | O_DIRECTORY | O_CLOEXEC);
}

int untrusted_open(const char *root, const char *path, enum untrusted_links links)
{
	int directory = open_root(root);
	int fd;

	if (directory < 0)
		return -1;
	fd = untrusted_open_at(directory, path, links);
	close(directory);
	return fd;
}

int untrusted_folder(const char *root, const char *path)
{
	int directory = open_root(root);
	int fd;

	if (directory < 0)
		return -1;
	fd = look_up(directory, path, O_DIRECTORY);
	close(directory);
	return fd;
}
