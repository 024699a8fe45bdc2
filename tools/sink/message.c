// SPDX-License-Identifier: GPL-2.0
#define ZLIB_CONST
#include <zlib.h>

#include "tools/base/error.h"
#include "tools/sink/message.h"

#define GZIP_WINDOW_BITS	(15 + 16)
#define DEFLATE_MEMORY_LEVEL	8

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
	z_stream stream = { .next_in = (const u8 *)data->str, .avail_in = data->len };
	g_autoptr(GString) packed = g_string_new(NULL);
	char buffer[65536];
	int result;

	if (data->len > G_MAXINT32) {
		fail(error, "the profile is over 2 GiB, the limit of a protocol buffer");
		return NULL;
	}
	result = deflateInit2(&stream, level, Z_DEFLATED, GZIP_WINDOW_BITS, DEFLATE_MEMORY_LEVEL,
			      Z_DEFAULT_STRATEGY);
	while (result == Z_OK) {
		stream.next_out = (u8 *)buffer;
		stream.avail_out = sizeof(buffer);
		result = deflate(&stream, Z_FINISH);
		g_string_append_len(packed, buffer, sizeof(buffer) - stream.avail_out);
	}
	deflateEnd(&stream);
	if (result == Z_STREAM_END)
		return g_steal_pointer(&packed);
	fail(error, "cannot compress: %s", zError(result));
	return NULL;
}
