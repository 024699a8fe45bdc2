// SPDX-License-Identifier: GPL-2.0
/* events-seed DIR: an event of each kind from each machine, in both of events_fuzz's forms. */
#include "selftests/unit/traces/forge.h"

static void save(const char *folder, int form, GString *input)
{
	g_autofree char *path = g_strdup_printf("%s/seed%d", folder, form);

	g_string_prepend_c(input, (char)form);
	g_assert_true(g_file_set_contents(path, input->str, (gssize)input->len, NULL));
	g_string_free(input, TRUE);
}

static void save_seeds(const char *folder, int number)
{
	static const struct stackprof_object object = { .id = 1, .path = "/bin/true" };
	static const u64 frames[] = { 1, 2, 3 };
	const struct machine *machine = &machines[number];
	GString *events[] = {
		forge_run(machine, STACKPROF_TRACE_VERSION, "cpu-clock"),
		forge_object(machine, &object),
		forge_module(machine, "loop", 4096, 512),
		forge_sample(machine, (struct fragment){ 7, frames, 1, 1 }, 1),
		forge_frames(machine, (struct fragment){ 7, frames + 2, 0, 1 }, 2),
	};
	GString *list = g_string_new(NULL), *page = g_string_new(NULL);

	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		g_string_append_c(list, (char)events[i]->len);
		g_string_append_len(list, events[i]->str, (gssize)events[i]->len);
		g_string_free(events[i], TRUE);
	}
	forge_page(page, machine, 1,
		   forge_sample(machine, (struct fragment){ 7, frames, 1, 2 }, 0));
	save(folder, number, list);
	save(folder, NR_MACHINES + number, page);
}

int main(int argc, char **argv)
{
	g_assert_true(argc == 2);
	for (int number = 0; number < NR_MACHINES; number++)
		save_seeds(argv[1], number);
	return 0;
}
