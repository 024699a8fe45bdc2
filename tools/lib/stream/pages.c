// SPDX-License-Identifier: GPL-2.0
#include <kbuffer.h>

#include "lib/stream/pages.h"

struct cursor {
	const struct cpu_pages *pages;
	struct kbuffer *kbuffer;
	size_t next_page;
	void *event;
	unsigned long long time;
};

static bool next_page(struct cursor *cursor, size_t page_size)
{
	while (!cursor->event && cursor->pages->size - cursor->next_page >= page_size) {
		kbuffer_load_subbuffer(cursor->kbuffer, cursor->pages->data + cursor->next_page);
		cursor->next_page += page_size;
		cursor->event = kbuffer_read_event(cursor->kbuffer, &cursor->time);
	}
	return cursor->event;
}

bool pages_decode(struct event_decoder *decoder, struct tep_handle *tep, const struct cpu_pages *pages,
		  size_t nr_cpus)
{
	g_autofree struct cursor *cursors = g_new0(struct cursor, nr_cpus);
	const size_t page_size = tep_get_sub_buffer_size(tep);
	size_t nr_live = 0;
	bool more = true;

	for (size_t i = 0; i < nr_cpus; i++) {
		cursors[nr_live] = (struct cursor){ &pages[i], tep_kbuffer(tep) };
		if (next_page(&cursors[nr_live], page_size))
			nr_live++;
		else
			kbuffer_free(cursors[nr_live].kbuffer);
	}

	while (nr_live) {
		struct cursor *first = cursors;

		for (size_t i = 1; i < nr_live; i++)
			if (cursors[i].time < first->time)
				first = &cursors[i];

		more = more && events_decode(decoder, first->pages->cpu, first->time, first->event,
					     kbuffer_event_size(first->kbuffer));
		first->event = kbuffer_next_event(first->kbuffer, &first->time);
		if (!more || (!first->event && !next_page(first, page_size))) {
			kbuffer_free(first->kbuffer);
			*first = cursors[--nr_live];
		}
	}
	return more;
}
