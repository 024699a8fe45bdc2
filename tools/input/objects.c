// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/base/file.h"
#include "tools/base/untrusted.h"
#include "tools/elf/elf.h"
#include "tools/input/objects.h"

/* An id is @ambiguous if two files had it, as when the module was loaded twice. */
struct known {
	struct stackprof_object object;
	char *build_id;
	bool ambiguous;
	bool doubtful;
	bool missing;
};

struct objects {
	const char *sysroot;
	GHashTable *by_id;
	struct known *latest;
	u32 nr_missing;
	char *first_missing;
};

static void free_known(void *data)
{
	struct known *known = data;

	g_free(known->build_id);
	g_free(known);
}

struct objects *objects_new(const char *sysroot)
{
	struct objects *objects = g_new0(struct objects, 1);

	objects->sysroot = sysroot;
	objects->by_id = g_hash_table_new_full(NULL, NULL, NULL, free_known);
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
	} else {
		known = g_new0(struct known, 1);
		memcpy(&known->object, object, size);
		g_hash_table_insert(objects->by_id, GUINT_TO_POINTER(object->id), known);
	}
	objects->latest = known;
}

void objects_add_build_id(struct objects *objects, const char *build_id)
{
	struct known *known = objects->latest;

	if (known && !known->build_id)
		known->build_id = g_strdup(build_id);
	if (known)
		known->ambiguous |= strcmp(known->build_id, build_id) != 0;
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

static bool has_build_id(int fd, const char *build_id)
{
	struct elf_file *file = elf_file_open(fd, "", NULL);
	const bool same = file && !strcmp(file->build_id, build_id);

	elf_file_close(file);
	return same;
}

/* Copying a root seldom keeps its times. With no build id, the size is then all that is left. */
static bool is_same_file(const struct objects *objects, int fd, struct known *known)
{
	struct stat status;

	if (fstat(fd, &status) || status.st_size != known->object.size)
		return false;
	if (known->build_id && !has_build_id(fd, known->build_id))
		return false;
	if (file_is_unchanged(fd, &known->object))
		return true;
	known->doubtful = objects->sysroot && !known->build_id;
	return objects->sysroot;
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
	if (is_same_file(objects, fd, known))
		return fd;
	close(fd);
	return missing(objects, known, "not the file that was sampled");
}

bool objects_is_doubtful(void *context, u32 id)
{
	const struct objects *objects = context;
	const struct known *known = g_hash_table_lookup(objects->by_id, GUINT_TO_POINTER(id));

	return known && known->doubtful;
}

char *objects_describe_missing(const struct objects *objects)
{
	if (!objects->nr_missing)
		return NULL;
	return g_strdup_printf("no names from %u file%s (%s)%s", objects->nr_missing,
			       objects->nr_missing == 1 ? "" : "s", objects->first_missing,
			       objects->sysroot ? "" : "; for another machine, use --sysroot");
}
