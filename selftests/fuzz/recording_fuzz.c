// SPDX-License-Identifier: GPL-2.0
/*
 * Reads a recording, and reports on it in every format. Checksums would stop nearly
 * every mutation, so input that does not start as a recording does is taken as the
 * records of one chunk.
 */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tools/base/file.h"
#include "tools/input/kinds.h"
#include "tools/recording/chunks.h"
#include "tools/sink/output.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void store(int fd, const u8 *data, size_t size)
{
	struct chunk_writer writer;

	if (recording_matches(data, size)) {
		write_all(fd, data, size);
		return;
	}
	chunk_writer_start(&writer, fd, "input", RECORDING_VERSION);
	chunk_write(&writer, data, MIN(size, CHUNK_MAX));
	chunk_writer_clear(&writer);
}

static bool keep(void *samples, const struct named_sample *sample, GError **error)
{
	return g_array_append_vals(samples, sample, 1);
}

static void report(const struct input *input, const GArray *samples, enum format_id format)
{
	struct output_options options = { .format = format, .inlined = true, .function = "*",
					  .callee_order = samples->len % 2 };
	struct output *output = output_open("/dev/null", &options, &input->metadata, NULL);

	for (u32 i = 0; i < samples->len; i++)
		if (!output_add(output, &g_array_index(samples, struct named_sample, i), NULL))
			abort();
	/* Only gmon can find nothing to write. */
	if (!output_close(output, input->losses, NULL) && format != FORMAT_GMON)
		abort();
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(struct named_sample));
	struct input input = { .path = "input", .take = keep, .context = samples,
			       .fd = memfd_create("input", MFD_CLOEXEC) };

	store(input.fd, data, size);
	if (recording_read(&input, NULL) && samples->len)
		for (int format = 0; format < NR_FORMATS; format++)
			report(&input, samples, format);
	close(input.fd);
	input_clear(&input);
	return 0;
}
