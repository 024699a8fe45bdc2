// SPDX-License-Identifier: GPL-2.0
/*
 * Packs the samples of a page as four tables of varints, each after its length:
 *
 * sites	label, 1 if it is a guess, 1 + its source file or 0, line
 * frames	a bit for each view that shows it, sites without inlining, sites in all, each site
 * stacks	frames shared with the stack before, further frames, each of those; then 1 + the
 *		site of its hot line or 0, with and without languages
 * rows		stack less that of the row before, series, thread, slice, verdict, samples, weight
 *
 * Addresses are left out, so that frames and stacks which read the same become one. Stacks start
 * at the thread's name or groups, and are sorted, so that each shares most of its frames.
 */
#include "tools/base/intern.h"
#include "tools/recording/layout.h"
#include "tools/sink/html.h"

#define EVERY_VIEW	((1 << VIEW_ALL) - 1)
enum { FRAME_VIEWS, FRAME_NR_PLAIN, FRAME_NR_SITES, FRAME_SITES };

struct table {
	GByteArray *bytes;
	u32 count;
};

struct packed_stack {
	u32 hot[2];
	u32 length;
	u32 frames[];
};

struct entry {
	const struct packed_stack *stack;
	const struct row *row;
	u32 series;
};

/* @by_frame and @by_stack are for the ids of the current series. */
struct packer {
	struct packed_page *packed;
	const struct page *page;
	struct interner known_sites;
	struct interner known_frames;
	struct table sites;
	struct table frames;
	GHashTable *file_numbers;
	struct pair_map thread_numbers;
	struct pair_map by_frame;
	struct pair_map by_stack;
	struct arena arena;
	GArray *path;
};

static void put(GByteArray *bytes, u64 number)
{
	u8 varint[VARINT_MAX];

	g_byte_array_append(bytes, varint, put_varint(varint, number) - varint);
}

/* Returns the number of this entry, which is added if it is new. */
static u32 enter(struct table *table, struct interner *known, const u32 *fields, size_t count)
{
	const u32 number = interned_number(intern(known, fields, count * sizeof(*fields)));

	for (size_t i = 0; number == table->count && i < count; i++)
		put(table->bytes, fields[i]);
	table->count = MAX(table->count, number + 1);
	return number;
}

/* In a comparison, the sources are those of the second side. */
static u32 note_line(struct packer *packer, struct place place, bool has_source)
{
	const struct source_frame *source = frame_source(place.frame, place.level);
	GArray *files = packer->packed->files;
	u32 number = GPOINTER_TO_UINT(g_hash_table_lookup(packer->file_numbers, source->file));
	struct page_file *file;

	if (!source->line || !*source->file)
		return 0;
	if (!number) {
		g_array_append_vals(files, &(struct page_file){
			source->file, NULL, g_array_new(FALSE, FALSE, sizeof(u32)) }, 1);
		number = files->len;
		g_hash_table_insert(packer->file_numbers, (char *)source->file,
				    GUINT_TO_POINTER(number));
	}
	file = &g_array_index(files, struct page_file, number - 1);
	if (!has_source || packer->page->options->no_source)
		return number;
	file->source = sources_get(packer->packed->sources, place.frame->location.binary, source);
	g_array_append_val(file->lines, source->line);
	if (source->start_line && source->start_line < source->line)
		g_array_append_val(file->lines, source->start_line);
	return number;
}

static u32 site_of(struct packer *packer, const struct label *label, u32 file, u32 line)
{
	const u32 fields[] = { (packer->page->sides ? label->sure->merged : label->sure)->id,
			       label->guessed, file, file ? line : 0 };

	return enter(&packer->sites, &packer->known_sites, fields, ARRAY_SIZE(fields));
}

/* Its fields, and before them its number. */
static const u32 *pack_frame(struct packer *packer, const struct frame *frame, u32 series)
{
	const u32 nr_sites = 1 + frame->location.nr_inlined;
	u32 *packed = pair_map_get(&packer->by_frame, frame->id, 0), *fields;

	if (packed)
		return packed;
	packed = arena_alloc(&packer->arena, (1 + FRAME_SITES + nr_sites) * sizeof(u32));
	fields = packed + 1;
	for (enum view view = 0; view < VIEW_ALL; view++)
		fields[FRAME_VIEWS] |= frame_is_shown(frame, view) << view;
	fields[FRAME_NR_PLAIN] = 1 + frame_nr_inlined(frame, false);
	fields[FRAME_NR_SITES] = nr_sites;
	for (u32 level = 0; level < nr_sites; level++) {
		const struct place place = { frame, level };

		fields[FRAME_SITES + level] =
			site_of(packer, labels_at(packer->packed->labels, place),
				note_line(packer, place, series || !packer->page->sides),
				frame_source(frame, level)->line);
	}
	*packed = enter(&packer->frames, &packer->known_frames, fields, FRAME_SITES + nr_sites);
	pair_map_set(&packer->by_frame, frame->id, 0, packed);
	return packed;
}

static void add_marker(struct packer *packer, const struct label *label)
{
	const u32 fields[] = { EVERY_VIEW, 1, 1, site_of(packer, label, 0, 0) };
	const u32 number = enter(&packer->frames, &packer->known_frames, fields,
				 ARRAY_SIZE(fields));

	g_array_append_val(packer->path, number);
}

/* @marker is the next of the stack's markers. Returns the one after those that it used. */
static const struct label **add_part(struct packer *packer, const struct named_part *part,
				     const struct label **marker, u32 series)
{
	if (part_is_cut(part))
		add_marker(packer, *marker++);
	for (u32 i = part->nr_frames; i--;)
		g_array_append_vals(packer->path, pack_frame(packer, part->frames[i], series), 1);
	return marker;
}

/* The thread's name, the cuts and the wait are what is left of a path without its frames. */
static const struct label **markers_of(struct packer *packer, const struct row *row)
{
	const struct stack bare = { .kernel.end = row->stack->kernel.end,
				    .user.end = row->stack->user.end };

	return labels_path(packer->packed->labels, row->thread, &bare, row->flags).labels;
}

static const struct packed_stack *pack_stack(struct packer *packer, const struct row *row,
					     u32 series)
{
	const u64 key = (u64)row->stack->id << 8 | row->flags;
	const struct profile *profile = packer->page->profiles[series];
	const struct thread_weight *who = profile_thread(profile, row->thread->id);
	struct packed_stack *stack = pair_map_get(&packer->by_stack, key, (size_t)who->kin);
	char **keys = packer->page->options->by;
	const struct label **marker;

	if (stack)
		return stack;
	marker = markers_of(packer, row);
	g_array_set_size(packer->path, 0);
	for (u32 left = keys ? g_strv_length(keys) : 1; left; left--, marker++)
		if (!packer->page->sides)
			add_marker(packer, *marker);
	marker = add_part(packer, &row->stack->user, marker, series);
	marker = add_part(packer, &row->stack->kernel, marker, series);
	if (wait_marker(row->flags))
		add_marker(packer, *marker);

	stack = arena_alloc(&packer->arena, sizeof(*stack) + packer->path->len * sizeof(u32));
	stack->length = packer->path->len;
	for (u32 i = 0; i < stack->length; i++)
		stack->frames[i] = g_array_index(packer->path, u32, i);
	for (size_t i = 0; i < ARRAY_SIZE(stack->hot); i++) {
		const struct place hot = stack_hot_line(row->stack, !i,
							row_blames_caller(profile, row));

		if (hot.frame)
			stack->hot[i] = 1 + pack_frame(packer, hot.frame,
						       series)[1 + FRAME_SITES + hot.level];
	}
	pair_map_set(&packer->by_stack, key, (size_t)who->kin, stack);
	return stack;
}

static u32 shared_frames(const struct packed_stack *a, const struct packed_stack *b)
{
	u32 count = 0;

	while (count < MIN(a->length, b->length) && a->frames[count] == b->frames[count])
		count++;
	return count;
}

static int compare_stacks(const struct packed_stack *a, const struct packed_stack *b)
{
	const u32 shared = shared_frames(a, b);

	if (shared < MIN(a->length, b->length))
		return a->frames[shared] < b->frames[shared] ? -1 : 1;
	return (int)(a->length - b->length) ?: memcmp(a->hot, b->hot, sizeof(a->hot));
}

static int by_stack(const void *a, const void *b)
{
	return compare_stacks(((const struct entry *)a)->stack, ((const struct entry *)b)->stack);
}

static void put_stack(struct table *stacks, const struct packed_stack *stack,
		      const struct packed_stack *previous)
{
	const u32 shared = previous ? shared_frames(stack, previous) : 0;

	put(stacks->bytes, shared);
	put(stacks->bytes, stack->length - shared);
	for (u32 i = shared; i < stack->length; i++)
		put(stacks->bytes, stack->frames[i]);
	for (size_t i = 0; i < ARRAY_SIZE(stack->hot); i++)
		put(stacks->bytes, stack->hot[i]);
	stacks->count++;
}

static u32 thread_number(struct packer *packer, const struct thread *thread)
{
	GPtrArray *threads = packer->packed->threads;

	if (!pair_map_get(&packer->thread_numbers, (size_t)thread, 0)) {
		g_ptr_array_add(threads, (void *)thread);
		pair_map_set(&packer->thread_numbers, (size_t)thread, 0,
			     GUINT_TO_POINTER(threads->len));
	}
	return GPOINTER_TO_UINT(pair_map_get(&packer->thread_numbers, (size_t)thread, 0)) - 1;
}

static void put_row(struct packer *packer, struct table *rows, const struct entry *entry,
		    bool is_new)
{
	const u64 own_length = packer->page->profiles[entry->series]->slice_length;
	const struct row *row = entry->row;
	const u64 fields[] = { is_new, entry->series, thread_number(packer, row->thread),
			       row->slice / (packer->packed->slice_length / own_length),
			       row->stack->verdict, row->samples, row->weight };

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		put(rows->bytes, fields[i]);
	rows->count++;
}

static void gather(struct packer *packer, GArray *entries, u32 series)
{
	const struct profile *profile = packer->page->profiles[series];

	packer->packed->slice_length = MAX(packer->packed->slice_length, profile->slice_length);
	labels_forget_frames(packer->packed->labels);
	for_each_row(profile)
		g_array_append_vals(entries,
				    &(struct entry){ pack_stack(packer, row, series), row, series },
				    1);
	pair_map_clear(&packer->by_frame);
	pair_map_clear(&packer->by_stack);
}

void page_pack(struct packed_page *packed, const struct page *page)
{
	g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(struct entry));
	g_autoptr(GHashTable) file_numbers = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(u32));
	struct packer packer = { packed, page, .sites = { g_byte_array_new() },
				 .frames = { g_byte_array_new() }, .file_numbers = file_numbers,
				 .path = path };
	struct table stacks = { g_byte_array_new() }, rows = { g_byte_array_new() };
	struct table *const tables[] = { &packer.sites, &packer.frames, &stacks, &rows };
	const struct packed_stack *previous = NULL;

	*packed = (struct packed_page){
		g_byte_array_new(), labels_new(true, false), g_ptr_array_new(),
		g_array_new(FALSE, FALSE, sizeof(struct page_file)),
		sources_new(page->options, page->profiles[page->nr_profiles - 1]->metadata)
	};
	labels_group_by(packed->labels, page->profiles[0]->metadata, page->options->by);
	for (u32 series = 0; series < page->nr_profiles; series++)
		gather(&packer, entries, series);
	g_array_sort(entries, by_stack);
	for (guint i = 0; i < entries->len; i++) {
		const struct entry *entry = &g_array_index(entries, struct entry, i);
		const bool is_new = !previous || compare_stacks(entry->stack, previous);

		if (is_new)
			put_stack(&stacks, entry->stack, previous);
		put_row(&packer, &rows, entry, is_new && previous);
		previous = entry->stack;
	}
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		put(packed->bytes, tables[i]->count);
		g_byte_array_append(packed->bytes, tables[i]->bytes->data, tables[i]->bytes->len);
		g_byte_array_unref(tables[i]->bytes);
	}
	interner_clear(&packer.known_sites);
	interner_clear(&packer.known_frames);
	pair_map_clear(&packer.thread_numbers);
	arena_clear(&packer.arena);
}

void packed_page_clear(struct packed_page *packed)
{
	for (guint i = 0; i < packed->files->len; i++)
		g_array_unref(g_array_index(packed->files, struct page_file, i).lines);
	g_array_unref(packed->files);
	g_byte_array_unref(packed->bytes);
	g_ptr_array_unref(packed->threads);
	labels_free(packed->labels);
	sources_free(packed->sources);
}
