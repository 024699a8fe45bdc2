// SPDX-License-Identifier: GPL-2.0
#include <glib.h>
#include <setjmp.h>
#include <stdbool.h>
#include <string.h>

/* Or libiberty declares basename() in a way that clashes with glibc. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "tools/symbols/demangle.h"

#define MAX_DEMANGLED_BYTES	(16 << 10)

struct output {
	GString *text;
	jmp_buf too_long;
};

/* Back-references let a short name expand exponentially, and only a jump stops that. */
static void append(const char *piece, size_t length, void *context)
{
	struct output *output = context;

	if (output->text->len + length > MAX_DEMANGLED_BYTES)
		longjmp(output->too_long, 1);
	g_string_append_len(output->text, piece, (gssize)length);
}

static bool expand(const char *name, GString *text)
{
	struct output output = { .text = text };

	if (setjmp(output.too_long))
		return false;
	/* Rust first, because its older names are valid C++ too. */
	if (rust_demangle_callback(name, DMGL_NO_OPTS, append, &output))
		return true;
	g_string_truncate(text, 0);
	return cplus_demangle_v3_callback(name, DMGL_NO_OPTS, append, &output);
}

char *demangle(const char *name)
{
	g_autofree char *bare = NULL;
	const char *suffix;
	GString *text;

	if (!g_str_has_prefix(name, "_Z") && !g_str_has_prefix(name, "_R"))
		return NULL;
	suffix = strchrnul(name, '@');
	bare = g_strndup(name, suffix - name);
	text = g_string_new(NULL);
	if (!expand(bare, text) || !text->len)
		return g_string_free(text, TRUE);
	return g_string_free(g_string_append(text, suffix), FALSE);
}
