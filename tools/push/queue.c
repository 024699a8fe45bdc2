// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/base/cli.h"
#include "tools/push/queue.h"

#define FILES		"files"
#define COUNTS		"counts"
#define INCOMING	"incoming"
#define OPEN_FOLDER	(O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
#define BLOCK_BYTES	4096
#define COPY_BYTES	(1U << 30)

/* The lines of the counts have one length, so that each can be rewritten by itself. */
#define FATE_WIDTH	8
#define COUNT_WIDTH	20
#define LINE_BYTES	(FATE_WIDTH + COUNT_WIDTH + 1)

static const char *const fate_names[NR_FATES] = {
	[FATE_SENT] = "sent",
	[FATE_PARTIAL] = "partial",
	[FATE_REFUSED] = "refused",
	[FATE_DAMAGED] = "damaged",
	[FATE_DROPPED] = "dropped",
};

struct name {
	char text[3 * (COUNT_WIDTH + 1)];
};

static struct name name_of(const struct queued *file)
{
	struct name name;

	snprintf(name.text, sizeof(name.text), "%010llu-%llu-%llu", file->number, file->samples,
		 file->settled);
	return name;
}

static bool parse_name(const char *name, struct queued *file)
{
	g_auto(GStrv) fields = g_strsplit(name, "-", 3);

	return g_strv_length(fields) == 3 &&
	       parse_number(fields[0], 0, G_MAXINT64, &file->number, NULL) &&
	       parse_number(fields[1], 1, G_MAXINT64, &file->samples, NULL) &&
	       parse_number(fields[2], 0, file->samples - 1, &file->settled, NULL) &&
	       !strcmp(name, name_of(file).text);
}

static u64 read_count(const struct queue *queue, enum fate fate)
{
	char digits[COUNT_WIDTH + 1] = "";
	u64 count = 0;

	if (pread(queue->counts, digits, COUNT_WIDTH, fate * LINE_BYTES + FATE_WIDTH) > 0)
		parse_number(digits, 0, G_MAXUINT64, &count, NULL);
	return count;
}

void queue_count(const struct queue *queue, enum fate fate, u64 samples)
{
	char line[LINE_BYTES + 1];

	snprintf(line, sizeof(line), "%-*s%*llu\n", FATE_WIDTH, fate_names[fate], COUNT_WIDTH,
		 read_count(queue, fate) + samples);
	if (pwrite(queue->counts, line, LINE_BYTES, fate * LINE_BYTES) != LINE_BYTES)
		notice("cannot count %llu samples as %s in %s: %s", samples, fate_names[fate],
		       queue->path, g_strerror(errno));
}

struct tally queue_tally(const struct queue *queue)
{
	struct tally tally;

	for (enum fate fate = 0; fate < NR_FATES; fate++)
		tally.samples[fate] = read_count(queue, fate);
	return tally;
}

static int open_folder(int parent, const char *name)
{
	return mkdirat(parent, name, 0700) && errno != EEXIST ? -1 :
								openat(parent, name, OPEN_FOLDER);
}

static bool open_parts(struct queue *queue, int parent, const char *name, GError **error)
{
	struct stat status;

	queue->folder = open_folder(parent, name);
	if (queue->folder < 0 || fstat(queue->folder, &status))
		return fail_errno(error, "cannot open the queue %s", queue->path);
	if (status.st_uid != geteuid() || (status.st_mode & 077))
		return fail(error, "the queue %s must belong to user %u, with mode 700",
			    queue->path, geteuid());
	queue->files = open_folder(queue->folder, FILES);
	if (queue->files >= 0 && !fchmod(queue->files, 0777))
		queue->counts = openat(queue->folder, COUNTS, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (queue->counts < 0)
		return fail_errno(error, "cannot open the queue %s", queue->path);

	if (lseek(queue->counts, 0, SEEK_END) < NR_FATES * LINE_BYTES)
		for (enum fate fate = 0; fate < NR_FATES; fate++)
			queue_count(queue, fate, 0);
	return true;
}

struct queue *queue_open(int parent, const char *name, const char *path, GError **error)
{
	struct queue *queue = g_new0(struct queue, 1);

	*queue = (struct queue){ g_strdup(path), -1, -1, -1 };
	if (!open_parts(queue, parent, name, error))
		g_clear_pointer(&queue, queue_close);
	return queue;
}

void queue_close(struct queue *queue)
{
	if (!queue)
		return;
	if (queue->folder >= 0)
		close(queue->folder);
	if (queue->files >= 0)
		close(queue->files);
	if (queue->counts >= 0)
		close(queue->counts);
	g_free(queue->path);
	g_free(queue);
}

void queue_remove(struct queue *queue, int parent, const char *name)
{
	if (unlinkat(queue->folder, FILES, AT_REMOVEDIR))
		return;
	unlinkat(queue->folder, COUNTS, 0);
	unlinkat(parent, name, AT_REMOVEDIR);
}

static int oldest_first(const void *a, const void *b)
{
	const struct queued *left = a, *right = b;

	return (left->number > right->number) - (left->number < right->number);
}

GArray *queue_list(const struct queue *queue)
{
	GArray *files = g_array_new(FALSE, FALSE, sizeof(struct queued));
	DIR *folder = fdopendir(openat(queue->files, ".", OPEN_FOLDER));
	const struct dirent *entry;
	struct queued file;

	if (!folder)
		return files;
	while ((entry = readdir(folder)))
		if (parse_name(entry->d_name, &file))
			g_array_append_val(files, file);
	closedir(folder);
	g_array_sort(files, oldest_first);
	return files;
}

u64 queue_waiting(const struct queue *queue)
{
	g_autoptr(GArray) files = queue_list(queue);
	const struct queued *file = (const struct queued *)files->data;
	u64 samples = 0;

	for (guint i = 0; i < files->len; i++)
		samples += file[i].samples - file[i].settled;
	return samples;
}

void queue_summarize(const struct queue *queue, const struct tally *before, bool quiet)
{
	const u64 waiting = queue_waiting(queue);
	struct tally tally = queue_tally(queue);
	g_autofree char *text = NULL;

	tally_subtract(&tally, before);
	text = tally_describe(&tally);
	if (waiting)
		notice("push: %s; %llu wait in %s", text, waiting, queue->path);
	else if (!quiet || !tally_is_clean(&tally))
		notice("push: %s", text);
}

/* In whole blocks, so that the bound also limits the number of files. */
static u64 room_of(const struct stat *status)
{
	return (status->st_size + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
}

/* The newest files that fit are kept. One that the sender has just renamed is left to it. */
static void make_room(struct queue *queue, u64 used, u64 bound)
{
	g_autoptr(GArray) files = queue_list(queue);
	u64 dropped = 0;
	struct stat status;

	for (guint i = files->len; i--;) {
		const struct queued *file = &g_array_index(files, struct queued, i);
		const struct name name = name_of(file);

		queue->last_number = MAX(queue->last_number, file->number);
		if (!fstatat(queue->files, name.text, &status, AT_SYMLINK_NOFOLLOW))
			used += room_of(&status);
		if (used > bound && !unlinkat(queue->files, name.text, 0)) {
			queue_count(queue, FATE_DROPPED, file->samples - file->settled);
			dropped += file->samples - file->settled;
		}
	}
	if (dropped)
		notice("warning: the queue %s is full, so its oldest %llu samples are dropped",
		       queue->path, dropped);
}

static bool copy_in(const struct queue *queue, int from, const char *name)
{
	const int to = openat(queue->folder, INCOMING, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC,
			      0600);
	off_t offset = 0;
	ssize_t copied;

	if (to < 0)
		return false;
	do {
		copied = sendfile(to, from, &offset, COPY_BYTES);
	} while (copied > 0);
	copied = copied ?: fchmod(to, 0644);
	return !close(to) && !copied && !renameat(queue->folder, INCOMING, queue->files, name);
}

bool queue_add(struct queue *queue, int fd, u64 samples, u64 bound, GError **error)
{
	struct queued file = { .samples = samples };
	struct stat status;

	if (!fstat(fd, &status)) {
		make_room(queue, room_of(&status), bound);
		file.number = ++queue->last_number;
		if (copy_in(queue, fd, name_of(&file).text))
			return true;
	}
	fail_errno(error, "cannot add to the queue %s", queue->path);
	unlinkat(queue->folder, INCOMING, 0);
	return false;
}

int queue_read(const struct queue *queue, const struct queued *file)
{
	return openat(queue->files, name_of(file).text,
		      O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

bool queue_holds(const struct queue *queue, const struct queued *file)
{
	struct stat status;

	return !fstatat(queue->files, name_of(file).text, &status, AT_SYMLINK_NOFOLLOW);
}

/* Counted first: a sender that is killed in between counts them twice, rather than never. */
bool queue_settle(const struct queue *queue, struct queued *file, enum fate fate, u64 samples)
{
	const struct name before = name_of(file);

	if (!queue_holds(queue, file))
		return false;
	queue_count(queue, fate, samples);
	file->settled += samples;
	if (file->settled >= file->samples)
		return !unlinkat(queue->files, before.text, 0);
	return !renameat(queue->files, before.text, queue->files, name_of(file).text);
}
