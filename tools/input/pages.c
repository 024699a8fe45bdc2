// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <kbuffer.h>

#include "tools/input/pages.h"

/* A page starts with a time stamp and a long that holds flags and the length of its events. */
#define TIME_STAMP_BYTES	8
#define LENGTH_MASK		(BIT(27) - 1)
#define MISSED_COUNT_FOLLOWS	BIT(30)

/* An event starts with a word, of which five bits are its type or its length in words. */
#define WORD			sizeof(u32)
#define TYPE_BITS		5
#define DELTA_BITS		27

/* Reads the events of one CPU. */
struct cursor {
	const struct cpu_pages *pages;
	struct kbuffer *page;
	size_t next_page;
	void *event;
	unsigned long long time;
};

struct page_format {
	size_t size;
	int long_size;
	bool big_endian;
};

static struct page_format format_of(struct tep_handle *tep)
{
	return (struct page_format){ tep_get_sub_buffer_size(tep), tep_get_long_size(tep),
				     tep_is_file_bigendian(tep) };
}

static u64 read_number(const struct page_format *format, const u8 *at, size_t size)
{
	u32 word;
	u64 wide;

	if (size == WORD) {
		memcpy(&word, at, sizeof(word));
		return format->big_endian ? be32toh(word) : le32toh(word);
	}
	memcpy(&wide, at, sizeof(wide));
	return format->big_endian ? be64toh(wide) : le64toh(wide);
}

/* No event is shorter than the two words that this reads. */
static u64 event_length(const struct page_format *format, const u8 *at)
{
	const u32 word = read_number(format, at, WORD);
	const u32 type = format->big_endian ? word >> DELTA_BITS : word & (BIT(TYPE_BITS) - 1);

	if (!type || type == KBUFFER_TYPE_PADDING)
		return WORD + read_number(format, at + WORD, WORD);
	return type > KBUFFER_TYPE_PADDING ? 2 * WORD : WORD + type * WORD;
}

static bool is_sound(const struct page_format *format, const u8 *page)
{
	const u64 commit = read_number(format, page + TIME_STAMP_BYTES, format->long_size);
	u64 at = TIME_STAMP_BYTES + format->long_size, length;
	const u64 end = at + (commit & LENGTH_MASK);

	if (end + (commit & MISSED_COUNT_FOLLOWS ? format->long_size : 0) > format->size)
		return false;
	for (; at + 2 * WORD <= end; at += length) {
		length = event_length(format, page + at);
		if (length < 2 * WORD || length % WORD)
			return false;
	}
	return at == end;
}

size_t pages_empty_damaged(struct tep_handle *tep, const struct cpu_pages *pages)
{
	const struct page_format format = format_of(tep);
	size_t damaged = 0;

	for (size_t at = 0; pages->size - at >= format.size; at += format.size) {
		if (is_sound(&format, pages->data + at))
			continue;
		memset(pages->data + at, 0, format.size);
		damaged++;
	}
	return damaged;
}

static bool next_event(struct cursor *cursor, size_t page_size)
{
	if (cursor->event)
		cursor->event = kbuffer_next_event(cursor->page, &cursor->time);
	for (; !cursor->event && cursor->pages->size - cursor->next_page >= page_size;
	     cursor->next_page += page_size) {
		kbuffer_load_subbuffer(cursor->page, cursor->pages->data + cursor->next_page);
		cursor->event = kbuffer_read_event(cursor->page, &cursor->time);
	}
	return cursor->event;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): clang 14 does not see g_autofree. */
bool pages_decode(struct event_decoder *decoder, struct tep_handle *tep,
		  const struct cpu_pages *pages, size_t nr_cpus)
{
	g_autofree struct cursor *cursors = g_new0(struct cursor, nr_cpus);
	const size_t page_size = tep_get_sub_buffer_size(tep);
	bool taken = true;

	for (size_t i = 0; i < nr_cpus; i++) {
		cursors[i] = (struct cursor){ &pages[i], tep_kbuffer(tep) };
		next_event(&cursors[i], page_size);
	}
	while (taken) {
		struct cursor *first = NULL;

		for (struct cursor *cursor = cursors; cursor < cursors + nr_cpus; cursor++)
			if (cursor->event && (!first || cursor->time < first->time))
				first = cursor;
		if (!first)
			break;
		taken = events_decode(decoder, first->pages->cpu, first->time, first->event,
				      MAX(kbuffer_event_size(first->page), 0));
		next_event(first, page_size);
	}
	for (size_t i = 0; i < nr_cpus; i++)
		kbuffer_free(cursors[i].page);
	return taken;
}

/* NOLINTEND(clang-analyzer-unix.Malloc) */
