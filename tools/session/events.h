/* SPDX-License-Identifier: GPL-2.0 */
/* The events of a request: their names and rates, and adding them to a session. */
#ifndef _STACKPROF_SESSION_EVENTS_H
#define _STACKPROF_SESSION_EVENTS_H

#include "tools/base/cli.h"
#include "tools/session/request.h"

/* For -e, whose value is &request.events. */
bool cli_events(const struct cli_option *option, const char *text, GError **error);

/* Exits with a usage error for events, and rates, that do not go together. */
void events_check(const struct request *request);

/* Whether waits are sampled; and whether anything is by probes. */
bool events_have_waits(const struct request *request);
bool events_have_probes(const struct request *request);

/* A new array of strings, or NULL: the events that need no probe, of a module that is loaded. */
GPtrArray *events_of_module(GError **error);

/*
 * Adds them to the session and to @metadata, where the two that make up wall time are one. The
 * rate of @usual holds where none is given. Those in files do not have their probes yet.
 */
bool events_add(const struct request *request, int control, const struct stackprof_event *usual,
		struct metadata *metadata, GError **error);

#endif /* _STACKPROF_SESSION_EVENTS_H */
