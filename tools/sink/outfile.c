// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/base/account.h"
#include "tools/recording/chunks.h"
#include "tools/sink/outfile.h"

#define MAX_LINKS	40
#define OPEN_PATH	(O_PATH | O_NOFOLLOW | O_CLOEXEC)
#define MODE		0600
#define COPY_BYTES	(1U << 30)
#define OPEN_WRITE	(O_WRONLY | O_NOFOLLOW | O_CLOEXEC | O_NOCTTY)

static const struct outfile *volatile newest;

static void discard_and_end(int number)
{
	if (newest && newest->temporary)
		unlinkat(newest->directory, newest->temporary, 0);
	raise(number);
}

void outfile_discard_on_signals(void)
{
	static const int numbers[] = { SIGHUP, SIGINT, SIGTERM, SIGXFSZ };
	struct sigaction action = { .sa_handler = discard_and_end, .sa_flags = SA_RESETHAND };
	struct sigaction old;

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (!sigaction(numbers[i], NULL, &old) && old.sa_handler != SIG_IGN)
			sigaction(numbers[i], &action, NULL);
}

/* Root, the user, and the user who ran sudo. */
static bool is_trusted(uid_t owner)
{
	uid_t uid;
	gid_t gid;

	return !owner || owner == geteuid() || (sudo_user(&uid, &gid) && owner == uid);
}

static bool walk(struct outfile *file, const char *folders, int *links, GError **error);

static bool follow(struct outfile *file, int link, const char *name, uid_t owner, int *links,
		   GError **error)
{
	char target[PATH_MAX] = "";

	if (!is_trusted(owner))
		return fail(error, "cannot create %s: '%s' is another user's symbolic link",
			    file->path, name);
	errno = ELOOP;
	if (++*links > MAX_LINKS || readlinkat(link, "", target, sizeof(target) - 1) < 0)
		return fail_errno(error, "cannot create %s", file->path);
	return walk(file, target, links, error);
}

static bool enter(struct outfile *file, const char *name, int *links, GError **error)
{
	int next = openat(file->directory, name, OPEN_PATH);
	struct stat status;
	bool entered;

	if (next < 0 || fstat(next, &status)) {
		entered = fail_errno(error, "cannot create %s", file->path);
	} else if (S_ISLNK(status.st_mode)) {
		entered = follow(file, next, name, status.st_uid, links, error);
	} else {
		if (file->directory >= 0)
			close(file->directory);
		file->directory = next;
		return true;
	}
	if (next >= 0)
		close(next);
	return entered;
}

/* One name at a time, since the kernel would follow anybody's links. */
static bool walk(struct outfile *file, const char *folders, int *links, GError **error)
{
	g_auto(GStrv) names = g_strsplit(folders, "/", -1);

	if (!enter(file, *folders == '/' ? "/" : ".", links, error))
		return false;
	for (char **name = names; *name; name++)
		if (**name && !enter(file, *name, links, error))
			return false;
	return true;
}

/* The descriptor of ours that @path stands for, or -1. */
static int own_descriptor(const char *path)
{
	static const char *const folders[] = { "/dev/fd/", "/proc/self/fd/" };
	guint64 fd;

	if (!strcmp(path, "-") || !strcmp(path, "/dev/stdout"))
		return STDOUT_FILENO;
	if (!strcmp(path, "/dev/stderr"))
		return STDERR_FILENO;
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
		if (g_str_has_prefix(path, folders[i]) &&
		    g_ascii_string_to_unsigned(path + strlen(folders[i]), 10, 0, INT_MAX, &fd,
					       NULL))
			return fd;
	return -1;
}

static bool adopt(struct outfile *file, int fd, GError **error)
{
	file->stream = fd < 0 ? NULL : fdopen(fd, "w");
	if (file->stream)
		return true;
	fail_errno(error, "cannot create %s", file->path);
	if (fd >= 0)
		close(fd);
	return false;
}

static bool open_special(struct outfile *file, GError **error)
{
	int fd = openat(file->directory, file->name, OPEN_WRITE | O_NONBLOCK);
	struct stat status;

	if (fd < 0 && errno == ENXIO)
		return fail(error, "cannot write to %s: nothing is reading it", file->path);
	if (!adopt(file, fd, error))
		return false;
	/* Judged again once it is open, since the name may have been swapped. */
	if (fstat(fd, &status) || fcntl(fd, F_SETFL, 0))
		return fail_errno(error, "cannot write to %s", file->path);
	if (S_ISCHR(status.st_mode) || (S_ISFIFO(status.st_mode) && is_trusted(status.st_uid)))
		return true;
	return fail(error, "cannot write to %s: it is not a file, or a pipe of your own",
		    file->path);
}

/* So that the user can read it without sudo. Some file systems have no owners to change. */
static void give_to_sudo_user(const struct outfile *file, int fd)
{
	static bool warned;
	uid_t uid;
	gid_t gid;

	if (!sudo_user(&uid, &gid) || !fchown(fd, uid, gid) || warned)
		return;
	notice("warning: cannot give %s to user %u: %s", file->path, uid, g_strerror(errno));
	warned = true;
}

/* Not every file system has files without a name, and giving them one takes /proc. */
static bool open_temporary(struct outfile *file, GError **error)
{
	g_autofree char *random = g_uuid_string_random();
	int fd = -1;

	file->temporary = g_strconcat(".stackprof-", random, NULL);
	if (!access("/proc/self/fd", F_OK))
		fd = openat(file->directory, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, MODE);
	file->nameless = fd >= 0;
	if (!file->nameless)
		fd = openat(file->directory, file->temporary, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC,
			    MODE);
	if (fd >= 0)
		give_to_sudo_user(file, fd);
	return adopt(file, fd, error);
}

static bool name_temporary(struct outfile *file, GError **error)
{
	g_autofree char *self = NULL;

	if (!file->nameless)
		return true;
	self = g_strdup_printf("/proc/self/fd/%d", fileno(file->stream));
	file->nameless = linkat(AT_FDCWD, self, file->directory, file->temporary,
				AT_SYMLINK_FOLLOW);
	return !file->nameless || fail_errno(error, "cannot create %s", file->path);
}

static bool open_named(struct outfile *file, GError **error)
{
	g_autofree char *folders = g_path_get_dirname(file->path);
	struct stat status;
	int links = 0;

	file->name = g_path_get_basename(file->path);
	if (!walk(file, folders, &links, error))
		return false;
	if (fstatat(file->directory, file->name, &status, AT_SYMLINK_NOFOLLOW)) {
		if (errno != ENOENT)
			return fail_errno(error, "cannot create %s", file->path);
		status.st_mode = S_IFREG;
	}
	if (S_ISDIR(status.st_mode) || g_str_has_suffix(file->path, "/"))
		return fail(error, "cannot create %s: it is a directory", file->path);
	if (S_ISLNK(status.st_mode))
		return fail(error, "cannot create %s: it is a symbolic link", file->path);
	return S_ISREG(status.st_mode) ? open_temporary(file, error) : open_special(file, error);
}

struct outfile *outfile_create(const char *path, GError **error)
{
	struct outfile *file = g_new0(struct outfile, 1);
	int own = own_descriptor(path);

	file->path = g_strdup(own == STDOUT_FILENO ? "standard output" : path);
	file->directory = AT_FDCWD;
	newest = file;
	if (own >= 0 ? adopt(file, fcntl(own, F_DUPFD_CLOEXEC, 3), error) :
		       open_named(file, error))
		return file;
	outfile_discard(file);
	return NULL;
}

bool outfile_publish(struct outfile *file, bool keep_old, GError **error)
{
	g_autofree char *temporary = NULL;
	g_autofree char *old = g_strconcat(file->name, ".old", NULL);
	int folder = file->directory;

	if (!file->temporary)
		return true;
	if (!name_temporary(file, error))
		return false;
	temporary = g_steal_pointer(&file->temporary);
	if ((keep_old || is_recording_at(folder, file->name, O_NOFOLLOW)) &&
	    renameat(folder, file->name, folder, old) && errno != ENOENT)
		return fail_errno(error, "cannot keep %s as %s, so the new file is %s beside it",
				  file->path, old, temporary);
	if (renameat(folder, temporary, folder, file->name))
		return fail_errno(error, "cannot replace %s, so the new file is %s beside it",
				  file->path, temporary);
	return true;
}

bool outfile_was_removed(const struct outfile *file)
{
	struct stat ours, named;

	if (!file->name || file->temporary || fstat(fileno(file->stream), &ours) ||
	    !S_ISREG(ours.st_mode))
		return false;
	return lstat(file->path, &named) || named.st_ino != ours.st_ino ||
	       named.st_dev != ours.st_dev;
}

bool outfile_copy(const struct outfile *from, struct outfile *to, GError **error)
{
	off_t offset = 0;
	ssize_t copied;

	do {
		copied = sendfile(fileno(to->stream), fileno(from->stream), &offset, COPY_BYTES);
	} while (copied > 0);
	return !copied || fail_errno(error, "cannot write %s", to->path);
}

bool outfile_flush(struct outfile *file, GError **error)
{
	if (fflush(file->stream) || ferror(file->stream))
		return fail_errno(error, "cannot write %s", file->path);
	return true;
}

bool outfile_finish(struct outfile *file, bool keep_old, GError **error)
{
	bool done = outfile_flush(file, error) && name_temporary(file, error);

	if (fclose(g_steal_pointer(&file->stream)) && done)
		done = fail_errno(error, "cannot write %s", file->path);
	done = done && outfile_publish(file, keep_old, error);
	outfile_discard(file);
	return done;
}

void outfile_discard(struct outfile *file)
{
	if (!file)
		return;
	if (file->stream)
		fclose(file->stream);
	if (file->temporary)
		unlinkat(file->directory, file->temporary, 0);
	if (newest == file)
		newest = NULL;
	if (file->directory >= 0)
		close(file->directory);
	g_free(file->temporary);
	g_free(file->name);
	g_free(file->path);
	g_free(file);
}
