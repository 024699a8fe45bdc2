/* SPDX-License-Identifier: GPL-2.0 */
/* What reports show for a frame or a marker. All text here is printable. */
#ifndef _STACKPROF_LABELS_H
#define _STACKPROF_LABELS_H

#include "tools/model/blame.h"
#include "tools/model/lines.h"

/* assets/model.js has the same order. */
enum label_kind {
	LABEL_THREAD,
	LABEL_USER,
	LABEL_KERNEL,
	LABEL_JIT,
	LABEL_CUT,
	LABEL_WAIT,
	LABEL_LANGUAGE,
};

/**
 * struct label - a function in a file, a thread's name or group, or a marker
 * @id: counts up from 0
 * @kind: see above
 * @guessed: the frame is a guess
 * @inlined: the function was inlined into the one before it
 * @text: with its marks, such as "? schedule_[k]"
 * @folded: @text, as it can stand in a folded stack
 * @file: of the function's code or, in a language, its source; "" for the others
 * @language: of a LABEL_LANGUAGE
 * @blame: see blame.h
 * @merged: the first label that has the same @folded
 * @sure: the label that it would have if it were no guess
 * @source: the function, with its raw names; NULL for the others
 */
struct label {
	u32 id;
	enum label_kind kind;
	bool guessed;
	bool inlined;
	const char *text;
	const char *folded;
	const char *file;
	enum language language;
	enum blame_rank blame;
	const struct label *merged;
	const struct label *sure;
	const struct source_frame *source;
};

struct path {
	const struct label **labels;
	size_t length;
};

struct labels;

struct labels *labels_new(bool inlined, bool lines);
void labels_free(struct labels *labels);
u32 labels_count(const struct labels *labels);
const struct label *labels_get(const struct labels *labels, u32 id);

/* Has paths start with the thread's group by each of @keys, and not its name; see groups.h. */
void labels_group_by(struct labels *labels, const struct metadata *metadata, char *const *keys);

/* Call before using frames from another catalog. The labels stay. */
void labels_forget_frames(struct labels *labels);

/*
 * The thread's name or groups, then from the root to the leaf, then the wait if there is one.
 * The caller may change the array, which lasts until the next call.
 */
struct path labels_path(struct labels *labels, const struct thread *thread,
			const struct stack *stack, unsigned int sample_flags);

/* That of one function in a frame. If it is inlined, @labels must show those. */
const struct label *labels_at(struct labels *labels, struct place place);

/* A new string: the text of a label that is no guess, with how much of @weight is one. */
char *label_with_guesses(const struct label *label, u64 guessed, u64 weight);

/* Reverses all but the thread's name or groups. */
void path_invert(struct path path);

/*
 * The label that was running or, with @blames, the one that blame.h chooses. It is a marker if
 * the stack is all cut away.
 */
const struct label *path_owner(struct path path, bool blames);

/* What to print for @raw, a function's name, so that it cannot pass for a mark. A new string. */
char *function_text(const char *raw);

/*
 * The same for @source, which is a function of @frame, with its file if that is part of its name
 * or @lines is set. Without marks.
 */
char *source_text(const struct frame *frame, const struct source_frame *source, bool lines);

/* Whether @glob is or matches the function's name, or matches its symbol. */
bool function_matches(const struct source_frame *function, const char *glob);

#endif /* _STACKPROF_LABELS_H */
