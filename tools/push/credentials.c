// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>

#include "tools/push/credentials.h"
#include "tools/push/options.h"

#define BYTE_ORDER_MARK	"\xef\xbb\xbf"
#define AUTHORIZATION	"Authorization"
/* Hiding anything shorter would garble messages, and show what it is by doing so. */
#define SHORTEST_SECRET	4

/*
 * In the order in which they are tried. A header needs a blank after its colon, to tell it from
 * a password, unless its name leaves no doubt.
 */
#define HEADER		"^(?|(authorization|x-[\\w-]+) *[:=] *|([\\w-]+) *: +)(.+)$"
#define SCHEME		"^(bearer|basic) +\\S+$"
#define PASSWORD	"^[^ :=]+:(.+)$"
#define TOKEN		"^[^ :=]+=*$"

static char *unquote(char *text)
{
	const size_t length = strlen(g_strstrip(text));

	if (length < 2 || !strchr("\"'", *text) || text[length - 1] != *text)
		return text;
	text[length - 1] = '\0';
	return text + 1;
}

/* NULL, or the groups of the match. */
static char **match(const char *pattern, const char *line)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) found = NULL;

	return g_regex_match(regex, line, 0, &found) ? g_match_info_fetch_all(found) : NULL;
}

static void add_header(struct credentials *credentials, const char *name, const char *scheme,
		       const char *value)
{
	const char *blank = strrchr(value, ' ');

	g_ptr_array_add(credentials->headers, g_strconcat(name, ": ", scheme, value, NULL));
	g_ptr_array_add(credentials->secrets, g_strdup(value));
	if (blank)
		g_ptr_array_add(credentials->secrets, g_strdup(blank + 1));
}

static bool add_line(struct credentials *credentials, const char *line)
{
	g_auto(GStrv) header = match(HEADER, line);
	g_auto(GStrv) scheme = match(SCHEME, line);
	g_auto(GStrv) password = match(PASSWORD, line);
	g_auto(GStrv) token = match(TOKEN, line);
	g_autofree char *encoded = g_base64_encode((const u8 *)line, strlen(line));

	for (const char *at = line; *at; at++)
		if (g_ascii_iscntrl(*at))
			return false;
	if (header) {
		add_header(credentials, header[1], "", unquote(header[2]));
	} else if (scheme) {
		add_header(credentials, AUTHORIZATION, "", line);
	} else if (password) {
		add_header(credentials, AUTHORIZATION, "Basic ", encoded);
		g_ptr_array_add(credentials->secrets, g_strdup(password[1]));
	} else if (token) {
		add_header(credentials, AUTHORIZATION, "Bearer ", line);
	}
	return header || scheme || password || token;
}

static bool repeats_a_header(const GPtrArray *headers)
{
	const char *last = headers->pdata[headers->len - 1];

	for (guint i = 0; i + 1 < headers->len; i++)
		if (!g_ascii_strncasecmp(headers->pdata[i], last, strcspn(last, ":") + 1))
			return true;
	return false;
}

static bool parse(struct credentials *credentials, const char *text, const char *origin,
		  GError **error)
{
	g_auto(GStrv) lines = NULL;

	if (g_str_has_prefix(text, BYTE_ORDER_MARK))
		text += strlen(BYTE_ORDER_MARK);
	lines = g_regex_split_simple("\r\n|[\r\n]", text, G_REGEX_RAW, 0);
	for (u32 i = 0; lines[i]; i++) {
		char *line = g_strstrip(g_strdelimit(lines[i], "\t", ' '));

		if (!*line || *line == '#')
			continue;
		if (!add_line(credentials, unquote(line)))
			return fail(error, "%s: line %u is not a token, USER:PASSWORD or %s",
				    origin, i + 1, "'Header: value'");
		if (repeats_a_header(credentials->headers))
			return fail(error, "%s: line %u sets the same header as an earlier one",
				    origin, i + 1);
	}
	return credentials->headers->len || fail(error, "%s holds no credentials", origin);
}

bool credentials_load(struct credentials *credentials, const char *path, GError **error)
{
	g_autofree char *variable = push_take_credentials();
	g_autoptr(GError) failure = NULL;
	g_autofree char *text = NULL;
	struct stat status;
	size_t size;

	credentials->headers = g_ptr_array_new_with_free_func(g_free);
	credentials->secrets = g_ptr_array_new_with_free_func(g_free);
	if (!path)
		return !variable || parse(credentials, variable, "$" CREDENTIALS_VARIABLE, error);

	/* The path is not quoted, as it may be a token that was typed in its place. */
	if (stat(path, &status))
		return fail_errno(error, "cannot open the file that --credentials names");
	if (!g_file_get_contents(path, &text, &size, &failure))
		return fail(error, "%s", failure->message);
	if (!g_utf8_validate(text, size, NULL))
		return fail(error, "%s is not text in UTF-8", path);
	if (S_ISREG(status.st_mode) && (status.st_mode & 0004))
		notice("warning: every user can read %s", path);
	return parse(credentials, text, path, error);
}

void credentials_clear(struct credentials *credentials)
{
	g_clear_pointer(&credentials->headers, g_ptr_array_unref);
	g_clear_pointer(&credentials->secrets, g_ptr_array_unref);
}

void credentials_hide(const struct credentials *credentials, GString *text)
{
	for (guint i = 0; i < credentials->secrets->len; i++)
		if (strlen(credentials->secrets->pdata[i]) >= SHORTEST_SECRET)
			g_string_replace(text, credentials->secrets->pdata[i], "***", 0);
}
