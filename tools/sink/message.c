// SPDX-License-Identifier: GPL-2.0
#include <libdeflate.h>

#include "tools/base/error.h"
#include "tools/sink/message.h"

void *message_new(struct arena *arena, const ProtobufCMessageDescriptor *type)
{
	void *message = arena_alloc(arena, type->sizeof_message);

	protobuf_c_message_init(type, message);
	return message;
}

void *message_array(struct arena *arena, const ProtobufCMessageDescriptor *type, size_t count)
{
	void **messages = arena_alloc(arena, count * sizeof(*messages));

	for (size_t i = 0; i < count; i++)
		messages[i] = message_new(arena, type);
	return messages;
}

void message_append(GString *out, const ProtobufCMessage *message)
{
	const size_t start = out->len;

	g_string_set_size(out, start + protobuf_c_message_get_packed_size(message));
	protobuf_c_message_pack(message, (u8 *)out->str + start);
}

GString *message_gzip(const GString *data, int level, GError **error)
{
	struct libdeflate_compressor *compressor;
	GString *packed;

	if (data->len > G_MAXINT32) {
		fail(error, "the profile is over 2 GiB, the limit of a protocol buffer");
		return NULL;
	}
	compressor = libdeflate_alloc_compressor(level);
	if (!compressor)
		g_error("out of memory");
	packed = g_string_sized_new(libdeflate_gzip_compress_bound(compressor, data->len));
	g_string_set_size(packed, libdeflate_gzip_compress(compressor, data->str, data->len,
							   packed->str, packed->allocated_len - 1));
	libdeflate_free_compressor(compressor);
	return packed;
}
