// SPDX-License-Identifier: GPL-2.0
#include <kbuffer.h>

#include "lib/stream/pages.h"

/* A page starts with a time stamp and a long that holds flags and the length of its events. */
#define TIME_STAMP_BYTES	8
#define LENGTH_MASK		(BIT(27) - 1)
#define MISSED_COUNT_FOLLOWS	BIT(30)

/* An event starts with a word, of which five bits are its type or its length in words. */
#define WORD			sizeof(u32)
#define TYPE_BITS		5

struct cursor {
	const struct cpu_pages *pages;
	struct kbuffer *kbuffer;
	size_t next_page;
	void *event;
	unsigned long long time;
};

static u64 read_number(struct tep_handle *tep, const u8 *at, int size)
{
	u64 aligned = 0;

	memcpy(&aligned, at, size);
	return tep_read_number(tep, &aligned, size);
}

/* The bytes that the event at @at takes up, or 0 if it does not fit in @room. */
static u64 event_length(struct tep_handle *tep, const u8 *at, u64 room)
{
	u64 length;
	u32 type;

	/* No event is shorter. */
	if (room < 2 * WORD)
		return 0;
	type = read_number(tep, at, WORD);
	type = tep_is_file_bigendian(tep) ? type >> (32 - TYPE_BITS) : type & (BIT(TYPE_BITS) - 1);

	if (!type || type == KBUFFER_TYPE_PADDING)
		length = WORD + read_number(tep, at + WORD, WORD);
	else if (type > KBUFFER_TYPE_PADDING)
		length = 2 * WORD;
	else
		length = WORD + type * WORD;
	return length >= 2 * WORD && length <= room && !(length % WORD) ? length : 0;
}

static bool is_sound(struct tep_handle *tep, const u8 *page, size_t page_size)
{
	const int long_size = tep_get_long_size(tep);
	const u64 commit = read_number(tep, page + TIME_STAMP_BYTES, long_size);
	u64 at = TIME_STAMP_BYTES + long_size, length = 1;
	const u64 end = at + (commit & LENGTH_MASK);

	if (end + (commit & MISSED_COUNT_FOLLOWS ? long_size : 0) > page_size)
		return false;
	for (; at < end && length; at += length)
		length = event_length(tep, page + at, end - at);
	return length;
}

size_t pages_empty_damaged(struct tep_handle *tep, const struct cpu_pages *pages)
{
	const size_t page_size = tep_get_sub_buffer_size(tep);
	size_t damaged = 0;

	for (size_t at = 0; pages->size - at >= page_size; at += page_size) {
		if (is_sound(tep, pages->data + at, page_size))
			continue;
		memset(pages->data + at, 0, page_size);
		damaged++;
	}
	return damaged;
}

static bool next_page(struct cursor *cursor, size_t page_size)
{
	while (!cursor->event && cursor->pages->size - cursor->next_page >= page_size) {
		kbuffer_load_subbuffer(cursor->kbuffer, cursor->pages->data + cursor->next_page);
		cursor->next_page += page_size;
		cursor->event = kbuffer_read_event(cursor->kbuffer, &cursor->time);
	}
	return cursor->event;
}

bool pages_decode(struct event_decoder *decoder, struct tep_handle *tep,
		  const struct cpu_pages *pages, size_t nr_cpus)
{
	struct cursor *cursors = g_new0(struct cursor, nr_cpus);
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
	g_free(cursors);
	return more;
}
