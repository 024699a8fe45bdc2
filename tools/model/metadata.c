// SPDX-License-Identifier: GPL-2.0
#include <sys/utsname.h>

#include "tools/model/metadata.h"

const char *weight_unit_name(enum weight_unit unit)
{
	static const char *const names[NR_WEIGHT_UNITS] = {
		[WEIGHT_NANOSECONDS] = "nanoseconds",
		[WEIGHT_EVENTS] = "events",
		[WEIGHT_CALLS] = "calls",
	};

	return names[unit];
}

static int compare_keys(const void *a, const void *b, void *unused)
{
	return strcmp(a, b);
}

void metadata_set(struct metadata *metadata, const char *key, const char *value)
{
	if (!metadata->notes)
		metadata->notes = g_tree_new_full(compare_keys, NULL, g_free, g_free);
	g_tree_replace(metadata->notes, g_strdup(key), g_strdup(value));
}

const char *metadata_get(const struct metadata *metadata, const char *key)
{
	return metadata->notes ? g_tree_lookup(metadata->notes, key) : NULL;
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
	if (!uname(&machine)) {
		metadata_set(metadata, "host", machine.nodename);
		metadata_set(metadata, "kernel", machine.release);
		metadata_set(metadata, "architecture", machine.machine);
	}
	if (command && *command)
		set_command(metadata, command);
}

void metadata_set_source(struct metadata *metadata, const struct stackprof_settings *settings)
{
	const char *event = settings->event;

	g_strlcpy(metadata->event, event, sizeof(metadata->event));
	metadata->off_cpu = !strcmp(event, EVENT_OFF_CPU);
	if (!strcmp(event, EVENT_CALLS))
		metadata->unit = WEIGHT_CALLS;
	else if (metadata->off_cpu || !strcmp(event, "cpu-clock") || !strcmp(event, "timer"))
		metadata->unit = WEIGHT_NANOSECONDS;
	else
		metadata->unit = WEIGHT_EVENTS;

	if (metadata->off_cpu || metadata->unit == WEIGHT_CALLS)
		return;
	metadata->period = settings->period;
	metadata->frequency = settings->period ? 0 : settings->frequency;
}

void metadata_clear(struct metadata *metadata)
{
	if (metadata->notes)
		g_tree_unref(metadata->notes);
	*metadata = (struct metadata){};
}
