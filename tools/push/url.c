// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>

#include "tools/push/options.h"
#include "tools/push/url.h"

#define FORMS	"otlp+http://HOST:PORT or pyroscope+http://HOST:PORT, or the same with https"

/* Without a port, https has its own, since a store behind TLS is mostly behind a proxy. */
static const struct {
	const char *prefix;
	const char *path;
	int port;
} protocols[NR_PROTOCOLS] = {
	[PROTOCOL_OTLP] = { "otlp+", "/v1development/profiles", 4318 },
	[PROTOCOL_PYROSCOPE] = { "pyroscope+", "/ingest", 4040 },
};

static bool is_loopback(const char *host)
{
	struct in_addr address;

	if (inet_pton(AF_INET, host, &address) == 1)
		return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
	return !g_ascii_strcasecmp(host, "localhost") || !strcmp(host, "::1");
}

/* Returns the part of @scheme that follows the protocol, or NULL. */
static const char *take_protocol(struct url *url, const char *scheme)
{
	for (url->protocol = 0; url->protocol < NR_PROTOCOLS; url->protocol++)
		if (g_str_has_prefix(scheme, protocols[url->protocol].prefix))
			return scheme + strlen(protocols[url->protocol].prefix);
	return NULL;
}

/* What was typed is a prefix, unless it ends in the protocol's own path. */
static char *complete_path(const char *typed, const char *own)
{
	g_autofree char *path = g_strdup(typed);

	for (char *end = path + strlen(path); end > path && end[-1] == '/';)
		*--end = '\0';
	return g_strconcat(path, g_str_has_suffix(path, own) ? "" : own, NULL);
}

bool url_parse(struct url *url, const char *text, GError **error)
{
	g_autofree char *typed = g_strstrip(g_strdup(text));
	g_autofree char *path = NULL;
	g_autoptr(GUri) uri = NULL;
	const char *transport;
	int port;

	if (strpbrk(typed, "@?#"))
		return fail(error, "the URL may have no user, password or query; %s or $%s",
			    "credentials come from --credentials", CREDENTIALS_VARIABLE);
	uri = strpbrk(typed, " \t\r\n") ? NULL : g_uri_parse(typed, G_URI_FLAGS_ENCODED, NULL);
	transport = uri ? take_protocol(url, g_uri_get_scheme(uri)) : NULL;
	url->secure = !g_strcmp0(transport, "https");
	if ((!url->secure && g_strcmp0(transport, "http") != 0) || !g_uri_get_host(uri) ||
	    !*g_uri_get_host(uri) || !g_uri_get_port(uri))
		return fail(error, "'%s' is not %s", typed, FORMS);

	port = g_uri_get_port(uri);
	if (port < 0 && !url->secure)
		port = protocols[url->protocol].port;
	path = complete_path(g_uri_get_path(uri), protocols[url->protocol].path);
	url->loopback = is_loopback(g_uri_get_host(uri));
	url->endpoint = g_uri_join(G_URI_FLAGS_ENCODED, transport, NULL, g_uri_get_host(uri), port,
				   path, NULL, NULL);
	return true;
}

void url_clear(struct url *url)
{
	g_clear_pointer(&url->endpoint, g_free);
}
