// SPDX-License-Identifier: GPL-2.0
#include <zstd.h>

#include "tools/session/backlog.h"

/* Room for the last spills of several threads. */
#define WINDOW_LOG	22
#define HASH_LOG	17

/* Each is made at its first use, which most runs never come to. */
struct backlog {
	ZSTD_CCtx *packer;
	ZSTD_DCtx *unpacker;
};

struct backlog *backlog_new(void)
{
	return g_new0(struct backlog, 1);
}

void backlog_free(struct backlog *backlog)
{
	ZSTD_freeCCtx(backlog->packer);
	ZSTD_freeDCtx(backlog->unpacker);
	g_free(backlog);
}

/* With its own output, zstd fails only for lack of memory, which ends the program anyway. */
static size_t check(size_t result)
{
	if (ZSTD_isError(result))
		g_error("cannot keep the samples that wait: %s", ZSTD_getErrorName(result));
	return result;
}

static ZSTD_CCtx *new_packer(void)
{
	ZSTD_CCtx *packer = ZSTD_createCCtx();

	if (packer) {
		check(ZSTD_CCtx_setParameter(packer, ZSTD_c_compressionLevel, 1));
		check(ZSTD_CCtx_setParameter(packer, ZSTD_c_windowLog, WINDOW_LOG));
		check(ZSTD_CCtx_setParameter(packer, ZSTD_c_hashLog, HASH_LOG));
	}
	return packer;
}

void backlog_pack(struct backlog *backlog, struct chunk *chunk)
{
	ZSTD_inBuffer in = { chunk->data, chunk->size };
	ZSTD_outBuffer out = {};

	backlog->packer = backlog->packer ?: new_packer();
	if (!backlog->packer || !chunk->size)
		return;
	do {
		out.size += ZSTD_BLOCKSIZE_MAX;
		out.dst = g_realloc(out.dst, out.size);
	} while (check(ZSTD_compressStream2(backlog->packer, &out, &in, ZSTD_e_flush)));

	g_free(chunk->data);
	chunk->unpacked_size = chunk->size;
	chunk->data = g_memdup2(out.dst, out.pos);
	chunk->size = out.pos;
	g_free(out.dst);
}

void backlog_unpack(struct backlog *backlog, struct chunk *chunk)
{
	ZSTD_inBuffer in = { chunk->data, chunk->size };
	ZSTD_outBuffer out = { .size = chunk->unpacked_size };

	if (!chunk->unpacked_size)
		return;
	backlog->unpacker = backlog->unpacker ?: ZSTD_createDCtx();
	if (!backlog->unpacker)
		g_error("cannot keep the samples that wait: out of memory");
	out.dst = g_malloc(out.size);
	while (in.pos < in.size || out.pos < out.size)
		check(ZSTD_decompressStream(backlog->unpacker, &out, &in));

	g_free(chunk->data);
	chunk->data = out.dst;
	chunk->size = out.size;
	chunk->unpacked_size = 0;
}
