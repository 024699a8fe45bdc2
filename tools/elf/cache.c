// SPDX-License-Identifier: GPL-2.0
/*
 * A checked entry is followed by the CRC-32 of its name and contents. The others are too
 * large to read in full, and reach the disk before they get their names.
 *
 * Anyone can give a file any build id, so the name also depends on what only the kernel
 * sets: the device, the inode and its change time.
 */
#include <dirent.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/base/file.h"
#include "tools/elf/cache.h"

#define ENTRY_PATTERN \
	"^(none|[0-9a-f]+)-[0-9a-f]{32}\\.(table|functions|section)(\\.[0-9a-f]+)?$"
#define BLOCK_SIZE		4096
#define BUILD_ID_DIGITS		40
/* File times advance with the tick, and on some file systems only every other second. */
#define FINE_TIME_USEC		20000
#define COARSE_TIME_USEC	(2 * G_USEC_PER_SEC)

struct entry {
	char *name;
	time_t used;
	u64 size;
};

/* For each copy in memory, by its device and inode, the identity of its original. */
static GHashTable *copies;
static GMutex copies_lock;

static char *copy_key(const struct stat *status)
{
	return g_strdup_printf("%ju %ju", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
}

static char *identity_of_copy(const struct stat *status)
{
	g_autofree char *key = copy_key(status);
	char *identity;

	g_mutex_lock(&copies_lock);
	identity = copies ? g_strdup(g_hash_table_lookup(copies, key)) : NULL;
	g_mutex_unlock(&copies_lock);
	return identity;
}

char *cache_identity(int fd)
{
	struct stat status;
	s64 age;

	if (fstat(fd, &status))
		return NULL;
	/* Any other file without links is not seen again. */
	if (!status.st_nlink)
		return identity_of_copy(&status);

	/* One that has just changed could change again, and keep its times. */
	age = g_get_real_time() - status.st_ctim.tv_sec * G_USEC_PER_SEC -
	      status.st_ctim.tv_nsec / (s64)NSEC_PER_USEC;
	if (ABS(age) <= (status.st_ctim.tv_nsec ? FINE_TIME_USEC : COARSE_TIME_USEC))
		return NULL;
	return g_strdup_printf("%ju %ju %jd %jd.%ld %jd.%ld", (uintmax_t)status.st_dev,
			       (uintmax_t)status.st_ino, (intmax_t)status.st_size,
			       (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
			       (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

static void set_identity(int copy, char *identity)
{
	struct stat status;
	char *key = fstat(copy, &status) ? NULL : copy_key(&status);

	g_mutex_lock(&copies_lock);
	copies = copies ?: g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	if (key && identity) {
		g_hash_table_insert(copies, key, identity);
	} else {
		if (key)
			g_hash_table_remove(copies, key);
		g_free(key);
		g_free(identity);
	}
	g_mutex_unlock(&copies_lock);
}

void cache_note_copy(int copy, int original, const char *identity, u64 offset)
{
	g_autofree char *now = identity ? cache_identity(original) : NULL;

	if (now && g_str_equal(now, identity))
		set_identity(copy, offset ? g_strdup_printf("%s+%llu", now, offset) :
			     g_strdup(now));
}

void cache_forget_copy(int copy)
{
	set_identity(copy, NULL);
}

static bool add_identity(GString *text, const struct elf_file *file)
{
	g_autofree char *identity = cache_identity(file->fd);

	if (identity)
		g_string_append_printf(text, " %s %s", file->build_id, identity);
	return identity;
}

char *cache_key(const char *kind, u64 which, const struct elf_file *file,
		const struct elf_file *debug)
{
	g_autoptr(GString) text = g_string_new(STACKPROF_VERSION);
	g_autofree char *digest = NULL;

	g_string_append_printf(text, " %llu", which);
	if (!add_identity(text, file) || (debug && !add_identity(text, debug)))
		return NULL;
	digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
	return g_strdup_printf("%.*s-%.32s.%s", BUILD_ID_DIGITS,
			       *file->build_id ? file->build_id : "none", digest, kind);
}

static bool is_ours_alone(int fd, struct stat *status)
{
	return !fstat(fd, status) && status->st_uid == geteuid() &&
	       !(status->st_mode & 0022);
}

static char *cache_path(void)
{
	const char *chosen = g_getenv("STACKPROF_CACHE");

	if (chosen)
		return *chosen ? g_canonicalize_filename(chosen, NULL) : NULL;
	if (!geteuid())
		return g_strdup("/var/cache/stackprof");
	return g_build_filename(g_get_user_cache_dir(), "stackprof", NULL);
}

static int open_cache(bool create)
{
	g_autofree char *path = cache_path();
	struct stat status;
	int dir;

	if (!path || (create && g_mkdir_with_parents(path, 0700)))
		return -1;
	dir = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (dir < 0 || is_ours_alone(dir, &status))
		return dir;
	close(dir);
	return -1;
}

static u32 checksum(const char *key, const void *data, size_t size)
{
	return libdeflate_crc32(libdeflate_crc32(0, key, strlen(key)), data, size);
}

/* Entries are only ever replaced whole, so the file cannot shrink under the mapping. */
static GBytes *map_entry(int fd, const char *key, bool checked)
{
	g_autoptr(GMappedFile) file = NULL;
	g_autoptr(GBytes) all = NULL;
	struct stat status;
	const char *data;
	size_t size;
	u32 stored;

	if (!is_ours_alone(fd, &status) || !S_ISREG(status.st_mode) ||
	    status.st_size < sizeof(stored) || status.st_size > CACHE_MAX_BYTES)
		return NULL;
	file = g_mapped_file_new_from_fd(fd, TRUE, NULL);
	if (!file)
		return NULL;
	all = g_mapped_file_get_bytes(file);
	data = g_bytes_get_data(all, &size);
	if (checked) {
		size -= sizeof(stored);
		memcpy(&stored, data + size, sizeof(stored));
		if (stored != checksum(key, data, size))
			return NULL;
	}
	/* The time of last use, for eviction. */
	futimens(fd, NULL);
	return g_bytes_new_from_bytes(all, 0, size);
}

GBytes *cache_load(const char *key, bool checked)
{
	int dir = open_cache(false), fd;
	GBytes *entry;

	if (dir < 0)
		return NULL;
	fd = openat(dir, key, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	close(dir);
	if (fd < 0)
		return NULL;
	entry = map_entry(fd, key, checked);
	close(fd);
	return entry;
}

static int compare_use(const void *a, const void *b)
{
	const struct entry *left = a, *right = b;

	return (left->used > right->used) - (left->used < right->used);
}

/* The directory may have been chosen for other things too: only our own names go. */
static void evict(int dir)
{
	g_autoptr(GRegex) ours = g_regex_new(ENTRY_PATTERN, 0, 0, NULL);
	g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct entry));
	int fd = openat(dir, ".", O_RDONLY | O_CLOEXEC);
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);
	const struct dirent *found;
	struct stat status;
	u64 total = 0;
	guint i;

	if (!listing)
		return;
	while ((found = readdir(listing))) {
		struct entry entry;

		if (!g_regex_match(ours, found->d_name, 0, NULL) ||
		    fstatat(dir, found->d_name, &status, AT_SYMLINK_NOFOLLOW))
			continue;
		entry = (struct entry){
			g_strdup(found->d_name), status.st_mtime, status.st_size + BLOCK_SIZE,
		};
		total += entry.size;
		g_array_append_val(entries, entry);
	}
	closedir(listing);

	g_array_sort(entries, compare_use);
	for (i = 0; i < entries->len; i++) {
		struct entry *entry = &g_array_index(entries, struct entry, i);

		if (total > CACHE_MAX_BYTES && !unlinkat(dir, entry->name, 0))
			total -= entry->size;
		g_free(entry->name);
	}
}

/* Listing the cache costs more than most tables: do it at first, and then now and again. */
static bool eviction_is_due(size_t added)
{
	static int blocks_left;
	const int blocks = (int)(added / BLOCK_SIZE) + 1;

	if (g_atomic_int_add(&blocks_left, -blocks) > blocks)
		return false;
	g_atomic_int_set(&blocks_left, CACHE_MAX_BYTES / 16 / BLOCK_SIZE);
	return true;
}

void cache_store(const char *key, const void *data, size_t size, bool checked)
{
	g_autofree char *unfinished = g_strdup_printf("%s.%08x", key, g_random_int());
	const u32 sum = checked ? checksum(key, data, size) : 0;
	const int dir = open_cache(true);
	bool written;
	int fd;

	if (dir < 0)
		return;
	fd = openat(dir, unfinished, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	written = fd >= 0 && write_all(fd, data, size) &&
		  (checked ? write_all(fd, &sum, sizeof(sum)) : !fdatasync(fd));
	if (fd >= 0 && (close(fd) || !written || renameat(dir, unfinished, dir, key)))
		unlinkat(dir, unfinished, 0);
	if (eviction_is_due(size))
		evict(dir);
	close(dir);
}
