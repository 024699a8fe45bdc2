// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "tools/base/error.h"
#include "tools/base/file.h"
#include "tools/recording/chunks.h"

/* Compression runs while sampling does. Level 1 would add 5% to the cost of a sample. */
#define COMPRESSION_LEVEL	(-20)

static void store(struct chunk_writer *writer, const void *data, size_t size)
{
	if (!write_all(writer->fd, data, size))
		fail_errno(&writer->failure, "cannot write %s", writer->path);
}

void chunk_writer_start(struct chunk_writer *writer, int fd, const char *path, u32 version)
{
	struct file_header header = { RECORDING_MAGIC, htole32(version), 0 };

	*writer = (struct chunk_writer){
		.fd = fd,
		.path = g_strdup(path),
		.zstd = ZSTD_createCCtx(),
		.stored = g_malloc(sizeof(struct chunk_header) + CHUNK_STORED_MAX),
		.checksum = file_checksum(&header),
	};
	if (!writer->zstd) {
		fail(&writer->failure, "out of memory");
		return;
	}
	ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
	header.checksum = htole32(writer->checksum);
	store(writer, &header, sizeof(header));
}

void chunk_write(struct chunk_writer *writer, const u8 *records, size_t size)
{
	struct chunk_header *header = (void *)writer->stored;
	ZSTD_outBuffer out = { header + 1, CHUNK_STORED_MAX, 0 };
	ZSTD_inBuffer in = { records, size, 0 };
	size_t left;

	if (writer->failure || !size)
		return;
	left = ZSTD_compressStream2(writer->zstd, &out, &in, ZSTD_e_flush);
	if (left) {
		fail(&writer->failure, "cannot compress %s: %s", writer->path,
		     ZSTD_getErrorName(left));
		return;
	}
	header->stored_size = htole32(out.pos);
	header->size = htole32(size);
	writer->checksum = chunk_checksum(writer->checksum, header, out.dst, out.pos);
	header->checksum = htole32(writer->checksum);
	store(writer, header, sizeof(*header) + out.pos);
}

void chunk_writer_clear(struct chunk_writer *writer)
{
	ZSTD_freeCCtx(writer->zstd);
	g_clear_error(&writer->failure);
	g_free(writer->stored);
	g_free(writer->path);
}

bool recording_matches(const void *head, size_t size)
{
	return size && !memcmp(head, RECORDING_MAGIC, MIN(size, RECORDING_MAGIC_SIZE));
}

bool is_recording_at(int folder, const char *name, int flags)
{
	const int fd = openat(folder, name, flags | O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	char head[RECORDING_MAGIC_SIZE];
	ssize_t size;

	if (fd < 0)
		return errno == EACCES;
	size = pread(fd, head, sizeof(head), 0);
	close(fd);
	return size > 0 && recording_matches(head, size);
}

static enum chunk_result load(struct chunk_reader *reader, void *data, size_t size, u64 offset)
{
	ssize_t got = pread(reader->fd, data, size, offset);

	if (got < 0)
		return CHUNK_IO_ERROR;
	return got == size ? CHUNK_READ : CHUNK_MISSING;
}

bool chunk_reader_start(struct chunk_reader *reader, int fd, const char *path, GError **error)
{
	struct file_header header;
	enum chunk_result result;

	*reader = (struct chunk_reader){ .fd = fd, .offset = sizeof(header) };
	result = load(reader, &header, sizeof(header), 0);
	if (result == CHUNK_IO_ERROR)
		return fail_errno(error, "cannot read %s", path);
	if (result == CHUNK_MISSING)
		return fail(error, "%s is truncated within its header", path);
	reader->checksum = file_checksum(&header);
	if (le32toh(header.checksum) != reader->checksum)
		return fail(error, "%s is damaged in its header", path);
	if (le32toh(header.version) - 1 >= RECORDING_VERSION)
		return fail(error, "%s is a version %u recording; stackprof %s reads up to %u",
			    path, le32toh(header.version), STACKPROF_VERSION, RECORDING_VERSION);

	reader->zstd = ZSTD_createDCtx();
	if (!reader->zstd)
		return fail(error, "out of memory");
	ZSTD_DCtx_setParameter(reader->zstd, ZSTD_d_windowLogMax, WINDOW_LOG_MAX);
	reader->stored = g_malloc(CHUNK_STORED_MAX);
	reader->records = g_malloc(CHUNK_MAX + 1);
	return true;
}

static bool expand(struct chunk_reader *reader, u32 stored_size)
{
	/* The spare byte shows up a chunk that is longer than it says. */
	ZSTD_outBuffer out = { reader->records, reader->size + 1, 0 };
	ZSTD_inBuffer in = { reader->stored, stored_size, 0 };

	while (in.pos < in.size && out.pos < out.size)
		if (ZSTD_isError(ZSTD_decompressStream(reader->zstd, &out, &in)))
			return false;
	return out.pos == reader->size;
}

enum chunk_result chunk_read(struct chunk_reader *reader)
{
	struct chunk_header header;
	enum chunk_result result = load(reader, &header, sizeof(header), reader->offset);
	u32 stored_size;

	if (result != CHUNK_READ)
		return result;
	stored_size = le32toh(header.stored_size);
	reader->size = le32toh(header.size);
	if (!stored_size || stored_size > CHUNK_STORED_MAX || reader->size > CHUNK_MAX)
		return CHUNK_DAMAGED;
	result = load(reader, reader->stored, stored_size, reader->offset + sizeof(header));
	if (result != CHUNK_READ)
		return result;
	reader->checksum = chunk_checksum(reader->checksum, &header, reader->stored, stored_size);
	if (reader->checksum != le32toh(header.checksum) || !expand(reader, stored_size))
		return CHUNK_DAMAGED;
	reader->offset += sizeof(header) + stored_size;
	return CHUNK_READ;
}

void chunk_reader_clear(struct chunk_reader *reader)
{
	ZSTD_freeDCtx(reader->zstd);
	g_free(reader->stored);
	g_free(reader->records);
}
