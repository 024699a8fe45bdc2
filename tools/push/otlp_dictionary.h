/* SPDX-License-Identifier: GPL-2.0 */
/* The lists that all profiles of an OTLP request refer to. Entry 0 of each is empty. */
#ifndef _STACKPROF_OTLP_DICTIONARY_H
#define _STACKPROF_OTLP_DICTIONARY_H

#include "tools/push/otlp.pb-c.h"
#include "tools/sink/numbering.h"

/**
 * struct dictionary - the lists so far
 * @numbering: strings, binaries, functions and locations. All messages are in its arena
 * @attributes: of Otlp__Attribute
 * @stacks: of Otlp__Stack
 * @known_attributes: numbers the former
 * @known_stacks: numbers the latter
 */
struct dictionary {
	struct numbering numbering;
	GPtrArray *attributes;
	GPtrArray *stacks;
	struct interner known_attributes;
	struct interner known_stacks;
};

void dictionary_init(struct dictionary *dictionary);
void dictionary_clear(struct dictionary *dictionary);

/* @text made printable or, if it is NULL, @number. */
Otlp__Value *dictionary_value(struct dictionary *dictionary, const char *text, u32 number);

/* Each returns a place in its list. */
s32 dictionary_attribute(struct dictionary *dictionary, const char *key, const char *text,
			 u32 number);
s32 dictionary_stack(struct dictionary *dictionary, const struct row *row);

/* Call once nothing more is added. */
Otlp__Dictionary *dictionary_finish(struct dictionary *dictionary);

#endif /* _STACKPROF_OTLP_DICTIONARY_H */
