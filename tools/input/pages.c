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

/* Reads the events of one CPU. kbuffer_next_event() costs as much as all else we do to one. */
struct cursor {
	const struct cpu_pages *pages;
	size_t next_page;
	const u8 *at;
	const u8 *end;
	const u8 *event;
	size_t size;
	u64 time;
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

static inline u64 read_number(const struct page_format *format, const u8 *at, size_t size)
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

struct header {
	u32 type;
	u32 delta;
	u64 second_word;
	u64 length;
};

/* No event is shorter than the two words that this reads. */
static inline struct header read_header(const struct page_format *format, const u8 *at)
{
	const u32 word = read_number(format, at, WORD);
	struct header header = {
		.type = format->big_endian ? word >> DELTA_BITS : word & (BIT(TYPE_BITS) - 1),
		.delta = format->big_endian ? word & (BIT(DELTA_BITS) - 1) : word >> TYPE_BITS,
		.second_word = read_number(format, at + WORD, WORD),
	};

	if (!header.type || header.type == KBUFFER_TYPE_PADDING)
		header.length = WORD + header.second_word;
	else if (header.type > KBUFFER_TYPE_PADDING)
		header.length = 2 * WORD;
	else
		header.length = WORD + header.type * WORD;
	return header;
}

static bool is_sound(const struct page_format *format, const u8 *page)
{
	const u64 commit = read_number(format, page + TIME_STAMP_BYTES, format->long_size);
	u64 at = TIME_STAMP_BYTES + format->long_size, length;
	const u64 end = at + (commit & LENGTH_MASK);

	if (end + (commit & MISSED_COUNT_FOLLOWS ? format->long_size : 0) > format->size)
		return false;
	for (; at + 2 * WORD <= end; at += length) {
		length = read_header(format, page + at).length;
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

static bool next_page(struct cursor *cursor, const struct page_format *format)
{
	const u8 *page;
	u64 commit;

	if (cursor->pages->size - cursor->next_page < format->size)
		return false;
	page = cursor->pages->data + cursor->next_page;
	commit = read_number(format, page + TIME_STAMP_BYTES, format->long_size);
	cursor->next_page += format->size;
	cursor->time = read_number(format, page, TIME_STAMP_BYTES);
	cursor->at = page + TIME_STAMP_BYTES + format->long_size;
	cursor->end = cursor->at + (commit & LENGTH_MASK);
	return true;
}

static inline bool next_event(struct cursor *cursor, const struct page_format *format)
{
	struct header header;

	do {
		while (cursor->at >= cursor->end)
			if (!next_page(cursor, format))
				return false;
		header = read_header(format, cursor->at);
		cursor->at += header.length;

		/* An absolute stamp lacks the top bits, which stay as they were. */
		if (header.type == KBUFFER_TYPE_TIME_STAMP)
			cursor->time &= ~0ULL << (DELTA_BITS + 32);
		if (header.type > KBUFFER_TYPE_PADDING)
			cursor->time += header.second_word << DELTA_BITS;
		cursor->time += header.delta;
	} while (header.type >= KBUFFER_TYPE_PADDING);

	cursor->size = header.length - (header.type ? WORD : 2 * WORD);
	cursor->event = cursor->at - cursor->size;
	return true;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): clang 14 does not see g_autofree. */
bool pages_decode(struct event_decoder *decoder, struct tep_handle *tep,
		  const struct cpu_pages *pages, size_t nr_cpus)
{
	g_autofree struct cursor *cursors = g_new0(struct cursor, nr_cpus);
	const struct page_format format = format_of(tep);
	size_t nr_live = 0;

	for (size_t i = 0; i < nr_cpus; i++) {
		cursors[nr_live] = (struct cursor){ &pages[i] };
		if (next_event(&cursors[nr_live], &format))
			nr_live++;
	}

	while (nr_live) {
		struct cursor *first = cursors;

		for (size_t i = 1; i < nr_live; i++)
			if (cursors[i].time < first->time)
				first = &cursors[i];

		if (!events_decode(decoder, first->pages->cpu, first->time, first->event,
				   first->size))
			return false;
		if (!next_event(first, &format))
			*first = cursors[--nr_live];
	}
	return true;
}

/* NOLINTEND(clang-analyzer-unix.Malloc) */
