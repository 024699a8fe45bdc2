// SPDX-License-Identifier: GPL-2.0
#include <glib.h>

#include "tools/base/text.h"

static gboolean is_plain(const char *raw)
{
	while (*raw >= ' ' && *raw <= '~')
		raw++;
	return !*raw;
}

static gboolean is_inert(gunichar c)
{
	return g_unichar_isprint(c) && g_unichar_type(c) != G_UNICODE_LINE_SEPARATOR &&
	       g_unichar_type(c) != G_UNICODE_PARAGRAPH_SEPARATOR;
}

static char *escape(const char *raw, const char *also)
{
	g_autofree char *valid = g_utf8_make_valid(raw, -1);
	GString *out = g_string_new(NULL);

	for (const char *p = valid; *p; p = g_utf8_next_char(p)) {
		gunichar c = g_utf8_get_char(p);

		if (is_inert(c) && !strchr(also, *p))
			g_string_append_unichar(out, c);
		else
			g_string_append_printf(out, c < 0x100 ? "\\x%02x" : "\\u%04x", c);
	}
	return g_string_free(out, FALSE);
}

char *text_printable(const char *raw)
{
	return is_plain(raw) ? g_strdup(raw) : escape(raw, "");
}

void text_put(FILE *out, const char *raw, const char *also)
{
	g_autofree char *escaped = is_plain(raw) && !strpbrk(raw, also) ? NULL : escape(raw, also);

	fputs(escaped ?: raw, out);
}

size_t text_fit(const char *printable, int columns)
{
	const char *end;

	for (end = printable; *end; end = g_utf8_next_char(end)) {
		gunichar c = g_utf8_get_char(end);

		columns -= g_unichar_iszerowidth(c) ? 0 : 1 + g_unichar_iswide(c);
		if (columns < 0)
			break;
	}
	return end - printable;
}
