// SPDX-License-Identifier: GPL-2.0
#include <glib.h>

#include "lib/text.h"

char *text_printable(const char *raw)
{
	g_autofree char *valid = g_utf8_make_valid(raw, -1);
	GString *out = g_string_new(NULL);
	const char *p;

	for (p = valid; *p; p = g_utf8_next_char(p)) {
		gunichar c = g_utf8_get_char(p);

		if (g_unichar_isprint(c))
			g_string_append_unichar(out, c);
		else
			g_string_append_printf(out, c < 0x100 ? "\\x%02x" : "\\u%04x", c);
	}
	return g_string_free(out, FALSE);
}
