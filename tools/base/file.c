// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/base/clock.h"
#include "tools/base/file.h"

bool write_all(int fd, const void *data, size_t size)
{
	while (size) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, data, size));

		if (written < 0)
			return false;
		data = (const char *)data + written;
		size -= written;
	}
	return true;
}

bool file_is_unchanged(int fd, const struct stackprof_object *object)
{
	struct stat status;

	/* Not the ctime: unlinking and renaming change it too. */
	return !fstat(fd, &status) && status.st_size == object->size &&
	       (object->kind == STACKPROF_OBJECT_VDSO ||
		(s64)timespec_ns(status.st_mtim) == object->mtime_ns);
}
