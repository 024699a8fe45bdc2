/* SPDX-License-Identifier: GPL-2.0 */
/* Reads named samples from a saved file of any kind. */
#ifndef _STACKPROF_INPUT_H
#define _STACKPROF_INPUT_H

#include "tools/model/metadata.h"
#include "tools/model/totals.h"

/**
 * struct input - a file being read; the caller zeroes it and sets the first eight
 * @path: "-" is standard input
 * @sysroot: for kinds that carry no names; may be NULL
 * @take: gets each sample
 * @context: for @take
 * @progress: show progress, if standard error is a terminal
 * @event: read only the event of this name; may be NULL
 * @one_event: if none is named, read only the first, and tell of the rest in the note
 *	OTHER_EVENTS
 * @head_only: only the metadata is wanted
 * @own_path: @path, if input_read_all() made that
 * @last_start: of many files, the wall-clock start of the newest; else 0
 * @fd: open on the file, at its start, and seekable
 * @metadata: the kind sets it before the first sample
 * @losses: by event; the kind sets them before it returns
 * @warning: the kind sets it, to a new string, if only a part could be read
 * @names: the kind sets it to what owns the samples' names, such as a catalog
 * @free_names: and this to what frees that
 * @next_progress: for input_progress()
 * @progress_shown: likewise
 */
struct input {
	const char *path;
	const char *sysroot;
	sample_fn take;
	void *context;
	bool progress;
	const char *event;
	bool one_event;
	bool head_only;

	char *own_path;
	u64 last_start;
	int fd;
	struct metadata metadata;
	struct losses losses[MAX_EVENTS];
	char *warning;
	void *names;
	GDestroyNotify free_names;
	s64 next_progress;
	bool progress_shown;
};

#define ALL_EVENTS	(-1)
#define INPUT_HEAD_SIZE	64

/**
 * struct input_kind - an entry of the table in input.c
 * @matches: given the first INPUT_HEAD_SIZE bytes, or all of a shorter file
 * @read: passes every sample to &input.take
 */
struct input_kind {
	bool (*matches)(const void *head, size_t size);
	bool (*read)(struct input *input, GError **error);
};

/* Streams the samples to @input->take, then prints the warning if there is one. */
bool input_read(struct input *input, GError **error);

/*
 * For kinds to call before the first sample. Narrows the metadata and the losses to what was
 * asked for, and sets @chosen to that event's former place, or to ALL_EVENTS.
 */
bool input_choose_event(struct input *input, int *chosen, GError **error);

/* For kinds to call as they go. */
void input_progress(struct input *input, u64 done, u64 total);
/* input_read() calls these two around a kind. */
void input_progress_begin(struct input *input);
void input_progress_end(const struct input *input);

/* Frees the names and the metadata. Call it also when input_read() has failed. */
void input_clear(struct input *input);

#endif /* _STACKPROF_INPUT_H */
