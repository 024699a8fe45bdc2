// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdio.h>

#include "tools/base/error.h"
#include "tools/base/text.h"

static GQuark error_domain(void)
{
	return g_quark_from_static_string("stackprof");
}

bool fail(GError **error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_propagate_error(error, g_error_new_valist(error_domain(), 0, format, args));
	va_end(args);
	return false;
}

bool fail_errno(GError **error, const char *format, ...)
{
	g_autofree char *what = NULL;
	int code = errno;
	va_list args;

	va_start(args, format);
	what = g_strdup_vprintf(format, args);
	va_end(args);
	g_set_error(error, error_domain(), code, "%s: %s", what, g_strerror(code));
	return false;
}

void notice(const char *format, ...)
{
	g_autofree char *raw = NULL;
	g_autofree char *line = NULL;
	va_list args;

	va_start(args, format);
	raw = g_strdup_vprintf(format, args);
	va_end(args);
	line = text_printable(raw);
	fprintf(stderr, "%s: %s\n", program_invocation_short_name, line);
}
