// SPDX-License-Identifier: GPL-2.0
/*
 * A recording is read twice. The first pass finds how much of it is intact and takes
 * in the names, which for JIT code can come long after the samples. The second pass
 * delivers the samples.
 */
#include <unistd.h>

#include "tools/base/error.h"
#include "tools/input/kinds.h"
#include "tools/input/records.h"
#include "tools/recording/chunks.h"

static bool judge_ending(struct decoder *decoder, enum chunk_result result, u64 offset,
			 GError **error)
{
	struct input *input = decoder->input;
	g_autofree char *fault = NULL;

	if (result == CHUNK_IO_ERROR)
		return fail_errno(error, "cannot read %s", input->path);
	if (decoder->ended) {
		if (offset < lseek(input->fd, 0, SEEK_END))
			input->warning = g_strdup_printf("%s has stray bytes after its end",
							 input->path);
		return true;
	}
	fault = g_strdup_printf("%s is %s after byte %llu", input->path,
				result == CHUNK_DAMAGED ? "damaged" : "truncated or unfinished",
				offset);
	if (!decoder->nr_events)
		return fail(error, "%s, before its first sample", fault);
	input->warning = g_strdup_printf("%s; using the %llu samples before that", fault,
					 decoder->nr_samples);
	return true;
}

static bool read_names(struct decoder *decoder, struct chunk_reader *chunks, GError **error)
{
	struct input *input = decoder->input;
	u64 size = lseek(input->fd, 0, SEEK_END);
	enum chunk_result result = CHUNK_READ;

	if (!chunk_reader_start(chunks, input->fd, input->path, error))
		return false;
	while (!decoder->ended && (result = chunk_read(chunks)) == CHUNK_READ) {
		if (!decoder_take_chunk(decoder, chunks->records, chunks->size, error))
			return false;
		if (input->head_only && decoder->described)
			return true;
		input_progress(input, chunks->offset, 2 * size);
	}
	return judge_ending(decoder, result, chunks->offset, error);
}

static bool read_samples(struct decoder *decoder, struct chunk_reader *chunks, u64 end,
			 GError **error)
{
	struct input *input = decoder->input;
	GError *failure = NULL;

	if (!chunk_reader_start(chunks, input->fd, input->path, error))
		return false;
	decoder_rewind(decoder);
	while (chunks->offset < end) {
		if (chunk_read(chunks) != CHUNK_READ)
			return fail(error, "%s changed while it was being read", input->path);
		if (!decoder_take_chunk(decoder, chunks->records, chunks->size, &failure))
			break;
		input_progress(input, end + chunks->offset, 2 * end);
	}
	if (!failure)
		return true;
	g_propagate_error(error, failure);
	return false;
}

bool recording_read(struct input *input, GError **error)
{
	struct decoder *decoder = decoder_new(input);
	struct chunk_reader first = {}, second = {};
	bool done;

	input->names = decoder;
	input->free_names = decoder_free;
	done = read_names(decoder, &first, error) &&
	       input_choose_event(input, &decoder->chosen, error);
	chunk_reader_clear(&first);
	if (done && !input->head_only)
		done = read_samples(decoder, &second, first.offset, error);
	chunk_reader_clear(&second);
	return done;
}
