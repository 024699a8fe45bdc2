// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>

#include "tools/base/arena.h"
#include "tools/base/pair_map.h"
#include "tools/base/text.h"
#include "tools/sink/groups.h"
#include "tools/sink/labels.h"

struct labels {
	bool inlined;
	bool lines;
	const struct metadata *metadata;
	char *const *keys;
	struct arena arena;
	GStringChunk *strings;
	GPtrArray *all;
	GHashTable *by_folded;
	struct pair_map by_text;
	/* Of the current catalog: each frame's labels, and each name's or thread's, to a NULL. */
	GPtrArray *by_frame;
	GHashTable *by_thread;
	const struct label *cuts[STACKPROF_NR_ENDS];
	const struct label *waits[2];
	GPtrArray *path;
};

bool function_matches(const struct source_frame *function, const char *glob)
{
	return !strcmp(function->name, glob) || !fnmatch(glob, function->name, 0) ||
	       (*function->linkage_name && !fnmatch(glob, function->linkage_name, 0));
}

static void escape_at(GString *text, size_t offset)
{
	char escape[sizeof("\\xff")];

	g_snprintf(escape, sizeof(escape), "\\x%02x", text->str[offset]);
	g_string_insert(g_string_erase(text, offset, 1), offset, escape);
}

static bool ends_in_mark(const GString *text)
{
	const char *end = text->str + text->len;

	if (end[-1] != ']')
		return false;
	for (size_t i = 0; i < NR_LANGUAGES; i++)
		if (g_str_has_suffix(text->str, languages[i].mark))
			return true;
	return text->len >= 4 && !strncmp(end - 4, "_[", 2);
}

char *function_text(const char *raw)
{
	g_autofree char *printable = text_printable(*raw ? raw : "[unnamed]");
	GString *text = g_string_new(printable);
	const char *end = text->str + text->len;

	if (end[-1] == ' ' || ends_in_mark(text))
		escape_at(text, text->len - 1);
	if (*raw == ' ' || g_str_has_prefix(raw, "? ") || g_str_has_prefix(raw, "[cut:") ||
	    !strcmp(raw, "[asleep]") || !strcmp(raw, "[runnable]"))
		escape_at(text, 0);
	return g_string_free(text, FALSE);
}

char *source_text(const struct frame *frame, const struct source_frame *source, bool lines)
{
	g_autofree char *name = function_text(source->name);
	g_autofree char *file = NULL;

	if (!*source->file ||
	    !((lines && source->line) || languages[frame_language(frame)].shows_file))
		return g_steal_pointer(&name);
	file = text_printable(source->file);
	return lines && source->line ? g_strdup_printf("%s (%s:%u)", name, file, source->line) :
				       g_strdup_printf("%s (%s)", name, file);
}

/* A last word that is a number would be read as a count, as in a differential profile. */
static char *fold(const char *text)
{
	char *folded = g_strdelimit(g_strdup(text), ";", ':');
	char *blank = strrchr(folded, ' ');

	if (blank && !blank[1 + strspn(blank + 1, "0123456789.")])
		*blank = '_';
	return folded;
}

/* @frame is that of a function, else NULL. */
static struct label *add_label(struct labels *labels, struct label wanted,
			       const struct frame *frame)
{
	const char *text = g_string_chunk_insert_const(labels->strings, wanted.text);
	const char *file = g_string_chunk_insert_const(labels->strings, wanted.file ?: "");
	u64 key = (u64)(size_t)text << 3 | wanted.kind;
	struct label *label = pair_map_get(&labels->by_text, key, (size_t)file);
	g_autofree char *folded = NULL;

	if (label)
		return label;
	folded = fold(text);
	label = arena_copy(&labels->arena, &wanted, sizeof(wanted));
	label->id = labels->all->len;
	label->sure = wanted.sure ?: label;
	label->text = text;
	label->file = file;
	if (frame)
		label->blame = blame_rank(frame, wanted.source);
	label->folded = g_string_chunk_insert_const(labels->strings, folded);
	label->merged = g_hash_table_lookup(labels->by_folded, label->folded) ?: label;
	g_hash_table_insert(labels->by_folded, (void *)label->folded, (void *)label->merged);
	pair_map_set(&labels->by_text, key, (size_t)file, label);
	g_ptr_array_add(labels->all, label);
	return label;
}

static const struct label *function_label(struct labels *labels, const struct frame *frame,
					  const struct source_frame *source, bool inlined)
{
	static const struct {
		enum label_kind kind;
		const char *suffix;
	} marks[] = {
		[BINARY_USER] = { LABEL_USER, "" },
		[BINARY_KERNEL] = { LABEL_KERNEL, "_[k]" },
		[BINARY_JIT] = { LABEL_JIT, "_[j]" },
	};
	const struct binary *binary = frame->location.binary;
	const enum language language = binary->language;
	g_autofree char *name = source_text(frame, source, labels->lines);
	g_autofree char *file = text_printable(language && *source->file ? source->file :
									   binary->path);
	const char *suffix = inlined ? "_[i]" : marks[binary->kind].suffix;
	g_autofree char *text = g_strconcat("? ", name,
					    language ? languages[language].mark : suffix, NULL);
	struct label label = {
		.kind = language ? LABEL_LANGUAGE : marks[binary->kind].kind,
		.inlined = inlined && !language,
		.text = text + strlen("? "),
		.file = file,
		.language = language,
		.source = source,
	};

	label.sure = add_label(labels, label, frame);
	if (!(frame->flags & STACKPROF_FRAME_GUESS))
		return label.sure;
	label.guessed = true;
	label.text = text;
	return add_label(labels, label, frame);
}

static const struct label **frame_labels(struct labels *labels, const struct frame *frame)
{
	const struct location *location = &frame->location;
	const struct label **list;
	u32 nr_inlined;

	if (frame->id >= labels->by_frame->len)
		g_ptr_array_set_size(labels->by_frame, frame->id + 1);
	list = labels->by_frame->pdata[frame->id];
	if (list)
		return list;

	nr_inlined = frame_nr_inlined(frame, labels->inlined);
	list = arena_alloc(&labels->arena, (nr_inlined + 2) * sizeof(struct label *));
	list[0] = function_label(labels, frame, &location->function, false);
	for (u32 i = 0; i < nr_inlined; i++)
		list[i + 1] = function_label(labels, frame, &location->inlined[i], true);
	labels->by_frame->pdata[frame->id] = list;
	return list;
}

const struct label *labels_at(struct labels *labels, struct place place)
{
	return frame_labels(labels, place.frame)[place.level];
}

char *label_with_guesses(const struct label *label, u64 guessed, u64 weight)
{
	if (!guessed || guessed == weight)
		return g_strconcat(guessed ? "? " : "", label->text, NULL);
	return g_strdup_printf("%s [%.0f%% guessed]", label->text,
			       CLAMP(100.0 * guessed / weight, 1, 99));
}

static void add_marker(struct labels *labels, const struct label **cached, enum label_kind kind,
		       const char *format, const char *word)
{
	if (!*cached) {
		g_autofree char *text = g_strdup_printf(format, word);

		*cached = add_label(labels, (struct label){ .kind = kind, .text = text }, NULL);
	}
	g_ptr_array_add(labels->path, (void *)*cached);
}

static void add_part(struct labels *labels, const struct named_part *part)
{
	if (part_is_cut(part))
		add_marker(labels, &labels->cuts[part->end], LABEL_CUT, "[cut:%s]",
			   cut_reason_name(part->end));
	for (u32 i = part->nr_frames; i--;)
		for (const struct label **at = frame_labels(labels, part->frames[i]); *at; at++)
			g_ptr_array_add(labels->path, (void *)*at);
}

static const struct label **thread_labels(struct labels *labels, const struct thread *thread)
{
	static char *const by_name[] = { "comm", NULL };
	void *const key = labels->keys ? (void *)thread : (void *)thread->comm;
	const struct label **list = g_hash_table_lookup(labels->by_thread, key);
	char *const *keys = labels->keys ?: by_name;

	if (list)
		return list;
	list = arena_alloc(&labels->arena,
			   (g_strv_length((char **)keys) + 1) * sizeof(struct label *));
	for (size_t i = 0; keys[i]; i++) {
		g_autofree char *text = group_text(labels->metadata, thread, keys[i]);

		list[i] = add_label(labels, (struct label){ .kind = LABEL_THREAD, .text = text },
				    NULL);
	}
	g_hash_table_insert(labels->by_thread, key, list);
	return list;
}

struct path labels_path(struct labels *labels, const struct thread *thread,
			const struct stack *stack, unsigned int sample_flags)
{
	g_ptr_array_set_size(labels->path, 0);
	for (const struct label **at = thread_labels(labels, thread); *at; at++)
		g_ptr_array_add(labels->path, (void *)*at);
	add_part(labels, &stack->user);
	add_part(labels, &stack->kernel);
	if (wait_marker(sample_flags))
		add_marker(labels, &labels->waits[!(sample_flags & STACKPROF_SAMPLE_ASLEEP)],
			   LABEL_WAIT, "%s", wait_marker(sample_flags));
	return (struct path){ (const struct label **)labels->path->pdata, labels->path->len };
}

void path_invert(struct path path)
{
	size_t low = 1;

	while (low < path.length && path.labels[low]->kind == LABEL_THREAD)
		low++;
	for (size_t high = path.length - 1; low < high; low++, high--) {
		const struct label *swap = path.labels[low];

		path.labels[low] = path.labels[high];
		path.labels[high] = swap;
	}
}

const struct label *path_owner(struct path path, bool blames)
{
	const size_t length = path.length - (path.labels[path.length - 1]->kind == LABEL_WAIT);
	const struct label *owner = path.labels[0];

	if (!blames)
		return path.labels[length - 1];
	for (size_t i = 1; i < length; i++) {
		const struct label *label = path.labels[i];

		if (label->blame == BLAME_SCHEDULER)
			return owner->blame == BLAME_NONE ? label : owner;
		if (label->blame >= owner->blame)
			owner = label;
	}
	return owner;
}

u32 labels_count(const struct labels *labels)
{
	return labels->all->len;
}

const struct label *labels_get(const struct labels *labels, u32 id)
{
	return labels->all->pdata[id];
}

void labels_group_by(struct labels *labels, const struct metadata *metadata, char *const *keys)
{
	labels->metadata = metadata;
	labels->keys = keys;
}

void labels_forget_frames(struct labels *labels)
{
	g_ptr_array_set_size(labels->by_frame, 0);
	g_hash_table_remove_all(labels->by_thread);
}

struct labels *labels_new(bool inlined, bool lines)
{
	struct labels *labels = g_new0(struct labels, 1);

	labels->inlined = inlined;
	labels->lines = lines;
	labels->strings = g_string_chunk_new(1 << 16);
	labels->all = g_ptr_array_new();
	labels->by_frame = g_ptr_array_new();
	labels->path = g_ptr_array_new();
	labels->by_folded = g_hash_table_new(NULL, NULL);
	labels->by_thread = g_hash_table_new(NULL, NULL);
	return labels;
}

void labels_free(struct labels *labels)
{
	g_string_chunk_free(labels->strings);
	g_ptr_array_unref(labels->all);
	g_ptr_array_unref(labels->by_frame);
	g_ptr_array_unref(labels->path);
	g_hash_table_unref(labels->by_folded);
	g_hash_table_unref(labels->by_thread);
	pair_map_clear(&labels->by_text);
	arena_clear(&labels->arena);
	g_free(labels);
}
