// SPDX-License-Identifier: GPL-2.0
#include <glib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/symbols/jitdump.h"

/* In the byte order of its writer, which runs on this machine. */
#define MAGIC		0x4a695444
#define VERSION		1
#define DATED_BY_CPU	0x01
#define MAX_NAME_BYTES	1024

enum { CODE_LOAD, CODE_MOVE };

struct header {
	u32 magic;
	u32 version;
	u32 size;
	u32 machine;
	u32 padding;
	u32 pid;
	u64 time;
	u64 flags;
};

/* A load has the name and then the code after it. */
struct record {
	u32 type;
	u32 size;
	u64 time;
	u32 pid;
	u32 tid;
	u64 vma;
	union {
		struct {
			u64 start;
			u64 size;
			u64 index;
			char name[MAX_NAME_BYTES];
		} load;
		struct {
			u64 from;
			u64 to;
			u64 size;
		} move;
	};
};

static bool add_record(struct perf_map *map, struct record *record, u64 time)
{
	const struct perf_symbol *moved;
	g_autofree char *name = NULL;

	if (record->type == CODE_LOAD) {
		record->load.name[MAX_NAME_BYTES - 1] = '\0';
		return perf_map_put(map, record->load.start, record->load.size, record->load.name,
				    time);
	}
	moved = record->type == CODE_MOVE ? perf_map_find(map, record->move.from) : NULL;
	name = moved ? g_strdup(moved->name) : NULL;
	return name && perf_map_put(map, record->move.to, record->move.size, name, time);
}

bool jitdump_read(int fd, u64 *offset, u64 now, struct perf_map *map)
{
	const size_t least = offsetof(struct record, pid);
	struct header header;
	struct record record;
	struct stat status;
	bool added = false;
	ssize_t size;

	if (fstat(fd, &status) || pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    header.magic != MAGIC || header.version != VERSION)
		return false;
	for (*offset = MAX(*offset, header.size);; *offset += record.size) {
		size = pread(fd, &record, sizeof(record), (off_t)*offset);
		if (size < (ssize_t)least || record.size < least ||
		    *offset + record.size > status.st_size)
			return added;
		size = MIN(size, record.size);
		memset((char *)&record + size, 0, sizeof(record) - size);
		added |= add_record(map, &record, !(header.flags & DATED_BY_CPU) && record.time &&
						  record.time <= now ? record.time : now);
	}
}
