// SPDX-License-Identifier: GPL-2.0
/* stackprof-load: give the module tables from "stackprof table", with nothing but libc. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "uapi/stackprof.h"

#define CONTROL	"/proc/stackprof/control"
#define USAGE	"usage: stackprof-load DIR FILE...\n"

static const char help[] = USAGE
	"\n"
	"Load the unwind table DIR/NAME.table for each program or library FILE, until the\n"
	"module is unloaded. Make the tables, on any machine, from the very same builds:\n"
	"\n"
	"    stackprof table -o DIR FILE...\n";

static bool complain(const char *path, const char *why)
{
	fputs("stackprof-load: ", stderr);
	/* A file's name must not drive the terminal. */
	for (; *path; path++)
		fputc((unsigned char)*path < ' ' || *path == 0x7f ? '?' : *path, stderr);
	fprintf(stderr, ": %s\n", why);
	return false;
}

static int open_regular(const char *path, struct stat *status)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0 || fstat(fd, status))
		complain(path, strerror(errno));
	else if (!S_ISREG(status->st_mode))
		complain(path, "not a regular file");
	else
		return fd;
	if (fd >= 0)
		close(fd);
	return -1;
}

static bool give_table(int control, int file, const char *path, const void *table, size_t size)
{
	struct stackprof_load request = {
		.fd = file,
		.flags = STACKPROF_LOAD_KEEP,
		.size = size,
		.table = (uintptr_t)table,
	};

	if (!ioctl(control, STACKPROF_IOC_LOAD, &request))
		return true;

	switch (errno) {
	case EEXIST:
		return complain(path, "its file has a table already; reload the module first");
	case EINVAL:
		return complain(path, "not a table for this machine and this module, or damaged");
	case ENOSPC:
		return complain(path, "the module has no room for more tables");
	default:
		return complain(path, strerror(errno));
	}
}

/* With another build's table, stacks would be wrong and nothing would show it. */
static bool check_origin(int file, const char *path, const void *table, size_t size)
{
	struct stackprof_origin origin = {};
	__u32 hash = STACKPROF_HASH_START;
	static __u8 block[1 << 16];
	ssize_t got = 1;

	if (size >= sizeof(origin))
		memcpy(&origin, (const char *)table + size - sizeof(origin), sizeof(origin));
	if (origin.magic != STACKPROF_ORIGIN_MAGIC)
		return complain(path,
				"not a table for this machine, or damaged or old; make it again");

	for (; origin.size && got > 0; origin.offset += got, origin.size -= got) {
		got = pread(file, block, MIN(origin.size, sizeof(block)), origin.offset);
		got = MAX(got, 0);
		hash = stackprof_hash(hash, block, got);
	}
	return (!origin.size && hash == origin.hash) ||
	       complain(path, "it was made from another build of its file; make it again");
}

static bool load_table(int control, int file, const char *path)
{
	struct stat status;
	int fd = open_regular(path, &status);
	bool loaded;
	void *table;

	if (fd < 0)
		return false;
	if (!status.st_size || status.st_size > STACKPROF_TABLE_MAX_SIZE) {
		close(fd);
		return complain(path, "not a table: it is empty or too large");
	}

	table = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (table == MAP_FAILED) {
		loaded = complain(path, strerror(errno));
	} else {
		loaded = check_origin(file, path, table, status.st_size) &&
			 give_table(control, file, path, table, status.st_size);
		munmap(table, status.st_size);
	}
	close(fd);
	return loaded;
}

static bool load(int control, const char *directory, const char *path)
{
	char table[PATH_MAX];
	struct stat status;
	bool loaded;
	int file;

	if (snprintf(table, sizeof(table), "%s/%s.table", directory, basename(path)) >= PATH_MAX)
		return complain(path, strerror(ENAMETOOLONG));
	file = open_regular(path, &status);
	if (file < 0)
		return false;
	loaded = load_table(control, file, table);
	close(file);
	return loaded;
}

static int open_control(void)
{
	int control = open(CONTROL, O_RDWR | O_CLOEXEC);

	if (control < 0) {
		complain(CONTROL, errno == ENOENT ? "the module is not loaded" : strerror(errno));
	} else if (ioctl(control, STACKPROF_IOC_VERSION) != STACKPROF_UAPI_VERSION) {
		complain(CONTROL, "the module is from another release than this program");
		close(control);
		return -1;
	}
	return control;
}

int main(int argc, char **argv)
{
	bool loaded = true;
	int control, i;

	if (argc > 1 && (!strcmp(argv[1], "-h") || !strcmp(argv[1], "--help")))
		return fputs(help, stdout) == EOF;
	if (argc < 3 || argv[1][0] == '-') {
		fputs(USAGE, stderr);
		return 2;
	}

	control = open_control();
	if (control < 0)
		return 1;
	for (i = 2; i < argc; i++)
		loaded &= load(control, argv[1], argv[i]);
	close(control);
	return !loaded;
}
