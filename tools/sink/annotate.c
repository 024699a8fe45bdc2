// SPDX-License-Identifier: GPL-2.0
#include "tools/base/error.h"
#include "tools/base/suggest.h"
#include "tools/base/text.h"
#include "tools/sink/annotation.h"

#define MAX_FUNCTIONS	5

/**
 * struct survey - a pass over every function of every stack
 * @visit: gets each. @is_leaf: the sample was in that function itself
 * @row: the stack
 * @index: by two numbers, what @visit has made
 * @arena: holds that
 * @matches: of struct annotation *
 * @suggestion: in case nothing matches
 * @current: the function whose lines and addresses are being weighed
 */
struct survey {
	void (*visit)(struct survey *survey, struct place place, bool is_leaf);
	const struct row *row;
	struct pair_map index;
	struct arena arena;
	GPtrArray *matches;
	struct suggestion suggestion;
	struct annotation *current;
};

/* Returns whether this is the first time in its stack. */
static bool credit(struct tally *tally, const struct row *row, bool is_leaf)
{
	const bool is_first = tally->last_row != row;

	if (is_leaf && tally->last_leaf != row) {
		tally->self += row->weight;
		tally->last_leaf = row;
	}
	tally->total += is_first ? row->weight : 0;
	tally->last_row = row;
	return is_first;
}

/* A function of a language owns the native code that it calls, and a native one what is inlined. */
static void visit_part(struct survey *survey, const struct named_part *part, bool has_leaf)
{
	bool in_language = false;

	for (u32 i = 0; i < part->nr_frames; i++) {
		const struct frame *frame = part->frames[i];
		const bool language = frame_language(frame);

		for (u32 level = frame->location.nr_inlined + 1; level--;) {
			survey->visit(survey, (struct place){ frame, level },
				      language ? !in_language : has_leaf);
			in_language |= language;
		}
		has_leaf &= language;
	}
}

static void run_survey(struct survey *survey, const struct profile *profile)
{
	for_each_row(profile) {
		survey->row = row;
		visit_part(survey, &row->stack->kernel, true);
		visit_part(survey, &row->stack->user, !row->stack->kernel.nr_frames);
	}
	pair_map_clear(&survey->index);
}

/* Names are shared, so their addresses tell them apart. */
static u64 scope_of(const struct binary *binary, const struct source_frame *source)
{
	return binary->language ? (size_t)source->file : (size_t)binary;
}

/* People paste what a report showed, and leave out a C++ function's parameters or any scope. */
static bool is_wanted(struct place place, const char *typed)
{
	const struct source_frame *source = frame_source(place.frame, place.level);
	g_autofree char *shown = source_text(place.frame, source, false);
	g_autofree char *shown_line = source_text(place.frame, source, true);
	g_autofree char *bare = g_strdup(source->name);
	char *rest = g_str_has_suffix(bare, ")") || g_str_has_suffix(bare, ") const") ?
		     strrchr(bare, '(') : NULL;

	if (function_matches(source, typed) || !strcmp(shown, typed) || !strcmp(shown_line, typed))
		return true;
	if (rest)
		*rest = '\0';
	if (!g_str_has_suffix(bare, typed))
		return false;
	rest = bare + strlen(bare) - strlen(typed);
	return rest == bare || strchr(".:", rest[-1]);
}

static void find_function(struct survey *survey, struct place place, bool is_leaf)
{
	const struct source_frame *source = frame_source(place.frame, place.level);
	const struct binary *binary = place.frame->location.binary;
	const u64 scope = scope_of(binary, source);
	struct annotation *function = pair_map_get(&survey->index, (size_t)source->name, scope);
	static struct annotation other;

	if (!function) {
		function = &other;
		if (is_wanted(place, survey->suggestion.typed)) {
			function = arena_alloc(&survey->arena, sizeof(*function));
			*function = (struct annotation){ .binary = binary, .function = source };
			g_ptr_array_add(survey->matches, function);
		}
		suggestion_offer(&survey->suggestion, source->name);
		pair_map_set(&survey->index, (size_t)source->name, scope, function);
	}
	if (function != &other && credit(&function->tally, survey->row, is_leaf) &&
	    (place.frame->flags & STACKPROF_FRAME_GUESS))
		function->guessed += survey->row->weight;
}

static void *entry_for(struct survey *survey, GPtrArray *all, u64 a, u64 b, size_t size)
{
	void *entry = pair_map_get(&survey->index, a, b);

	if (!entry) {
		entry = arena_alloc(&survey->arena, size);
		pair_map_set(&survey->index, a, b, entry);
		g_ptr_array_add(all, entry);
	}
	return entry;
}

/* @sources start with the function's own. Those after it are inlined. */
static void weigh_lines(struct survey *survey, const struct source_frame *sources, u32 count,
			bool is_leaf)
{
	const u32 innermost = innermost_own_source(sources, count);

	/* From the inside, since a closure can be on the line that it is inlined at. */
	for (u32 i = innermost + 1; i--;) {
		struct line_tally *line;

		if (!sources[i].line || !*sources[i].file ||
		    innermost_own_source(sources, i + 1) != i)
			continue;
		line = entry_for(survey, survey->current->lines,
				 (size_t)g_intern_string(sources[i].file), sources[i].line,
				 sizeof(*line));
		line->source = sources[i];
		if (credit(&line->tally, survey->row, is_leaf && i == innermost) && i == innermost)
			line->innermost += survey->row->weight;
	}
}

static void weigh_function(struct survey *survey, struct place place, bool is_leaf)
{
	const struct source_frame *source = frame_source(place.frame, place.level);
	const struct location *location = &place.frame->location;
	const u64 address = location->address - !(place.frame->flags & STACKPROF_FRAME_EXACT);
	struct annotation *function = survey->current;
	g_autoptr(GArray) sources = NULL;
	struct address_tally *at;

	if (source->name != function->function->name ||
	    scope_of(location->binary, source) != scope_of(function->binary, function->function))
		return;
	if (frame_language(place.frame)) {
		weigh_lines(survey, source, 1, is_leaf);
		return;
	}
	at = entry_for(survey, function->addresses, address, 0, sizeof(*at));
	*at = (struct address_tally){ at->tally, address, location->function_start,
				      location->function.name };
	credit(&at->tally, survey->row, is_leaf);

	/* A recording has no lines of the kernel, nor of a file whose debug package came later. */
	sources = g_array_new(FALSE, FALSE, sizeof(*source));
	if (!source->line && !place.level && function->code)
		code_find(function->code, address, sources);
	else
		for (u32 level = place.level; level <= location->nr_inlined; level++)
			g_array_append_vals(sources, frame_source(place.frame, level), 1);
	if (sources->len)
		weigh_lines(survey, (const void *)sources->data, sources->len, is_leaf);
}

void print_tally(const struct annotation *annotation, const struct tally *tally)
{
	const u64 weights[] = { tally ? tally->self : 0, tally ? tally->total : 0 };

	for (size_t i = 0; i < ARRAY_SIZE(weights); i++) {
		if (weights[i])
			fprintf(annotation->out, "%7.2f%% ",
				100.0 * weights[i] / annotation->tally.total);
		else
			fprintf(annotation->out, "%9s", "");
	}
}

static void print_heading(const struct annotation *function)
{
	const struct profile *profile = function->profile;
	g_autofree char *name = function_text(function->function->name);
	FILE *out = function->out;

	fprintf(out, "\n%s  (", name);
	text_put(out,
		 function->binary->language ? function->function->file : function->binary->path,
		 "");
	fprintf(out, ")\n%.2f%% of the profile in total (%s), and %.2f%% by itself (%s).\n",
		profile_percent(profile, function->tally.total),
		profile_amount(profile, function->tally.total, true).text,
		profile_percent(profile, function->tally.self),
		profile_amount(profile, function->tally.self, false).text);
	fputs("The shares below are of that total.\n", out);
	if (function->guessed)
		fprintf(out, "Note: In %.2f%% of it, the function's frame is a guess.\n",
			100.0 * function->guessed / function->tally.total);
}

static void annotate_function(struct survey *survey, struct annotation *function)
{
	const struct annotate_options *options = function->options;
	const struct code_places places = { options->binaries, options->output.sysroot,
					    function->profile->metadata };
	g_autoptr(GPtrArray) lines = g_ptr_array_new(), addresses = g_ptr_array_new();

	function->lines = lines;
	function->addresses = addresses;
	function->code = code_open(function->binary, &places, &function->no_code);
	survey->visit = weigh_function;
	survey->current = function;
	run_survey(survey, function->profile);

	print_heading(function);
	print_sources(function);
	if (!function->binary->language)
		print_instructions(function);
	code_free(function->code);
	g_clear_error(&function->no_code);
}

static int heaviest_first(const void *a, const void *b)
{
	const u64 left = (*(const struct annotation **)a)->tally.total;
	const u64 right = (*(const struct annotation **)b)->tally.total;

	return (left < right) - (left > right);
}

static char *without_marks(const char *typed)
{
	g_autoptr(GRegex) marks = g_regex_new("^\\s*(\\? )?|(_\\[(k|j|i|py|java|js)\\])?\\s*$",
					      G_REGEX_RAW, 0, NULL);

	return g_regex_replace_literal(marks, typed, -1, 0, "", 0, NULL);
}

bool annotate(FILE *out, const struct profile *profile, const struct annotate_options *options,
	      GError **error)
{
	g_autofree char *typed = without_marks(options->function);
	g_autoptr(GPtrArray) matches = g_ptr_array_new();
	struct survey survey = { find_function, .matches = matches, .suggestion = { typed } };
	g_autofree char *title = profile_title(profile), *subtitle = profile_subtitle(profile);
	g_autofree char *totals = totals_summarize(&profile->totals, profile->event), *hint = NULL;
	g_auto(GStrv) caveats = profile_caveats(profile);

	run_survey(&survey, profile);
	hint = suggestion_text(&survey.suggestion, "");
	if (!matches->len)
		return fail(error, "no sample is in a function named '%s'%s", typed, hint);

	fprintf(out, "%s\n%s\n%s\n", title, subtitle, totals);
	for (char **caveat = caveats; *caveat; caveat++)
		fprintf(out, "Note: %s\n", *caveat);
	g_ptr_array_sort(matches, heaviest_first);
	for (guint i = 0; i < MIN(matches->len, MAX_FUNCTIONS); i++) {
		struct annotation *function = matches->pdata[i];

		function->out = out;
		function->profile = profile;
		function->options = options;
		annotate_function(&survey, function);
	}
	if (matches->len > MAX_FUNCTIONS)
		fprintf(out, "\n%u lighter functions match too: give more of the name.\n",
			matches->len - MAX_FUNCTIONS);
	arena_clear(&survey.arena);
	return true;
}
