/* SPDX-License-Identifier: GPL-2.0 */
/* Building and packing the messages of generated protocol buffer code. */
#ifndef _STACKPROF_MESSAGE_H
#define _STACKPROF_MESSAGE_H

#include <protobuf-c/protobuf-c.h>

#include "tools/base/arena.h"

/* An empty message in @arena. */
void *message_new(struct arena *arena, const ProtobufCMessageDescriptor *type);

/* The same for a repeated field: an array of pointers to @count of them. */
void *message_array(struct arena *arena, const ProtobufCMessageDescriptor *type, size_t count);

/* Messages of one type that follow each other read as one, with their repeated fields joined. */
void message_append(GString *out, const ProtobufCMessage *message);

enum { GZIP_FASTEST = 1, GZIP_USUAL = 6 };

/* A new string: @data in gzip's format. */
GString *message_gzip(const GString *data, int level, GError **error);

#endif /* _STACKPROF_MESSAGE_H */
