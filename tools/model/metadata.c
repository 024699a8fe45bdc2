// SPDX-License-Identifier: GPL-2.0
#include <sys/utsname.h>

#include "tools/base/clock.h"
#include "tools/model/tags.h"

const char *weight_unit_name(enum weight_unit unit)
{
	static const char *const names[NR_WEIGHT_UNITS] = {
		[WEIGHT_NANOSECONDS] = "nanoseconds",
		[WEIGHT_EVENTS] = "events",
		[WEIGHT_CALLS] = "calls",
		[WEIGHT_HITS] = "hits",
		[WEIGHT_BYTES] = "bytes",
	};

	return names[unit];
}

void metadata_set(struct metadata *metadata, const char *key, const char *value)
{
	tags_set(&metadata->notes, key, value);
}

const char *metadata_get(const struct metadata *metadata, const char *key)
{
	return tags_get(metadata->notes, key);
}

const char *metadata_host(const struct metadata *metadata)
{
	const char *host = metadata_get(metadata, "host");

	return host && !g_str_has_suffix(host, " hosts") ? host : NULL;
}

static void set_command(struct metadata *metadata, char *const *command)
{
	g_autoptr(GString) line = g_string_new(NULL);

	for (char *const *word = command; *word; word++) {
		bool plain = **word && !strpbrk(*word, " \t\n'\"\\$`&|;<>()*?[#~");
		g_autofree char *quoted = plain ? g_strdup(*word) : g_shell_quote(*word);

		g_string_append_printf(line, "%s%s", word == command ? "" : " ", quoted);
	}
	metadata_set(metadata, "command", line->str);
}

void metadata_stamp(struct metadata *metadata, char *const *command)
{
	struct utsname machine;

	metadata->start = g_get_real_time() * NSEC_PER_USEC;
	metadata->origin = monotonic_now();
	if (!uname(&machine)) {
		metadata_set(metadata, "host", machine.nodename);
		metadata_set(metadata, "kernel", machine.release);
		metadata_set(metadata, "architecture", machine.machine);
	}
	if (command && *command)
		set_command(metadata, command);
}

/* A recorder in a time namespace reads another clock than the one that dates samples. */
void metadata_anchor(struct metadata *metadata, u64 first_time)
{
	if (!metadata->origin || first_time + NSEC_PER_SEC < metadata->origin)
		metadata->origin = first_time;
}

bool metadata_has_waits(const struct metadata *metadata)
{
	for (u32 i = 0; i < metadata->nr_events; i++)
		if (event_has_waits(&metadata->events[i]))
			return true;
	return false;
}

void metadata_add_event(struct metadata *metadata, const struct event *event)
{
	metadata->events[metadata->nr_events] = *event;
	metadata->events[metadata->nr_events++].name = g_strdup(event->name);
}

void metadata_add_source(struct metadata *metadata, const struct stackprof_event *source)
{
	static const enum weight_unit units[] = {
		[STACKPROF_UNIT_EVENTS] = WEIGHT_EVENTS,
		[STACKPROF_UNIT_RUNNING_NS] = WEIGHT_NANOSECONDS,
		[STACKPROF_UNIT_WAITING_NS] = WEIGHT_NANOSECONDS,
		[STACKPROF_UNIT_CALLS] = WEIGHT_CALLS,
		[STACKPROF_UNIT_HITS] = WEIGHT_HITS,
		[STACKPROF_UNIT_BYTES] = WEIGHT_BYTES,
	};
	struct event event = {
		.name = source->name,
		.unit = source->unit < ARRAY_SIZE(units) ? units[source->unit] : WEIGHT_EVENTS,
		.off_cpu = source->unit == STACKPROF_UNIT_WAITING_NS,
	};

	if (g_str_has_prefix(source->name, EVENT_CALLS ":") || !strcmp(source->name, EVENT_CALLS)) {
		event.name = EVENT_CALLS;
	} else if (!event.off_cpu) {
		event.period = source->period;
		event.frequency = source->period ? 0 : source->frequency;
	}
	metadata_add_event(metadata, &event);
}

char *metadata_list_events(const struct metadata *metadata)
{
	GString *list = g_string_new(NULL);

	for (u32 i = 0; i < metadata->nr_events; i++)
		g_string_append_printf(list, "%s%s", i ? ", " : "", metadata->events[i].name);
	return g_string_free(list, FALSE);
}

void metadata_keep_event(struct metadata *metadata, u32 index)
{
	for (u32 i = 0; i < metadata->nr_events; i++)
		if (i != index)
			g_free((char *)metadata->events[i].name);
	metadata->events[0] = metadata->events[index];
	metadata->nr_events = 1;
}

void metadata_clear(struct metadata *metadata)
{
	while (metadata->nr_events)
		g_free((char *)metadata->events[--metadata->nr_events].name);
	g_clear_pointer(&metadata->notes, g_tree_unref);
	g_clear_pointer(&metadata->tags, g_tree_unref);
	*metadata = (struct metadata){};
}
