/* SPDX-License-Identifier: GPL-2.0 */
/* Decodes the module's trace events, from a machine of any byte order, into whole samples. */
#ifndef _STACKPROF_EVENTS_H
#define _STACKPROF_EVENTS_H

#include <event-parse.h>
#include <glib.h>

#include "tools/model/sample.h"

#define EVENT_SYSTEM	"stackprof"
#define EVENT_MAX_CPUS	8192

/* A stackprof_run event. */
struct trace_run {
	u32 version;
	u32 frequency;
	u64 period;
	char event[STACKPROF_TRACE_EVENT_LEN];
};

/**
 * struct event_handlers - what is done with events; all but @sample are optional
 * @sample: gets a sample once all its frames have come. It may change @sample, but
 *	not the frames. Returning false is passed on by events_decode()
 * @object: an announcement. @build_id is in hex, and empty if the event has none
 * @module: a module was loaded, or with a size of 0, unloaded
 * @run: what the run samples on
 * @context: for all of them
 */
struct event_handlers {
	bool (*sample)(void *context, struct sample *sample, u32 seq);
	void (*object)(void *context, const struct stackprof_object *object, const char *build_id);
	void (*module)(void *context, const char *name, u64 start, u64 size);
	void (*run)(void *context, const struct trace_run *run);
	void *context;
};

struct event_decoder;

/* @tep has the formats of the events; it is not used after this. */
struct event_decoder *events_new(struct tep_handle *tep, const struct event_handlers *handlers,
				 GError **error);
void events_free(struct event_decoder *decoder);

/* Events of other systems are skipped, and those that make no sense are counted. */
bool events_decode(struct event_decoder *decoder, u32 cpu, u64 time, const void *data, size_t size);
u64 events_damaged(const struct event_decoder *decoder);

#endif /* _STACKPROF_EVENTS_H */
