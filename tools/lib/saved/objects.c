// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/elf/untrusted.h"
#include "lib/saved/objects.h"
#include "lib/stream/files.h"

/* An id is @ambiguous if two files had it, as when the module was loaded twice. */
struct known {
	struct stackprof_object object;
	bool ambiguous;
	bool missing;
};

struct objects {
	const char *sysroot;
	GHashTable *by_id;
	u32 nr_missing;
	char *first_missing;
};

struct objects *objects_new(const char *sysroot)
{
	struct objects *objects = g_new0(struct objects, 1);

	objects->sysroot = sysroot;
	objects->by_id = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return objects;
}

void objects_free(struct objects *objects)
{
	g_hash_table_unref(objects->by_id);
	g_free(objects->first_missing);
	g_free(objects);
}

void objects_add(struct objects *objects, const struct stackprof_object *object, size_t size)
{
	struct known *known = g_hash_table_lookup(objects->by_id, GUINT_TO_POINTER(object->id));

	if (known) {
		known->ambiguous |= known->object.ino != object->ino ||
				    known->object.size != object->size;
		return;
	}
	known = g_new0(struct known, 1);
	memcpy(&known->object, object, size);
	g_hash_table_insert(objects->by_id, GUINT_TO_POINTER(object->id), known);
}

static int missing(struct objects *objects, struct known *known, const char *why)
{
	objects->nr_missing += !known->missing;
	known->missing = true;
	if (!objects->first_missing)
		objects->first_missing = g_strdup_printf("%s%s: %s", objects->sysroot ?: "",
							 known->object.path, why);
	return -1;
}

/* Copying a root seldom keeps its times. */
static bool is_same_file(const struct objects *objects, int fd,
			 const struct stackprof_object *object)
{
	struct stat status;

	if (!objects->sysroot)
		return file_is_unchanged(fd, object);
	return !fstat(fd, &status) && status.st_size == object->size;
}

int objects_open(void *context, struct stackprof_object *object)
{
	struct objects *objects = context;
	struct known *known = g_hash_table_lookup(objects->by_id, GUINT_TO_POINTER(object->id));
	int fd;

	if (!known)
		return -1;
	if (known->ambiguous)
		return missing(objects, known, "another file has the same id");
	*object = known->object;
	if (object->kind != STACKPROF_OBJECT_FILE)
		return -1;

	fd = untrusted_open(objects->sysroot, object->path,
			    objects->sysroot ? LINKS_FOLLOWED : LINKS_REFUSED);
	if (fd < 0)
		return missing(objects, known, g_strerror(errno));
	if (is_same_file(objects, fd, object))
		return fd;
	close(fd);
	return missing(objects, known, "not the file that was sampled");
}

char *objects_describe_missing(const struct objects *objects)
{
	if (!objects->nr_missing)
		return NULL;
	return g_strdup_printf("no names from %u file%s (%s)%s", objects->nr_missing,
			       objects->nr_missing == 1 ? "" : "s", objects->first_missing,
			       objects->sysroot ? "" : "; for another machine, use --sysroot");
}
