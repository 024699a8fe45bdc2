// SPDX-License-Identifier: GPL-2.0
/*
 * make-recording OUTPUT: records the samples that standard input describes, through the
 * same catalog and output as stackprof record. Words take C escapes, such as \040.
 *
 *	COUNT WEIGHT PID/TID COMM FRAME...	samples 1 ms apart; the root comes first
 *	event NAME UNIT [off-cpu|wall|PERIOD]	before the first sample; once for each event
 *	use NUMBER				the event of the samples and losses that follow
 *	note KEY VALUE				likewise
 *	label KEY VALUE				likewise
 *	binary NAME PATH WORD little|big START [BUILD_ID]	before its first use
 *	start SECONDS CLOCK			the wall clock, and the samples' own, at the start
 *	cpu NUMBER				of the samples that follow
 *	cgroup [PATH]				likewise
 *	at MILLISECONDS				the time of the next, after the start
 *	losses LOST THROTTLED
 *	flush
 *
 * A FRAME is [?][k:|j:|i:]NAME[|INLINED...][@BINARY][=ADDRESS], or one of !REASON,
 * k:!REASON, !nouser, !asleep, !runnable and !spilled. "i:" is an interpreter's loop, and the
 * binaries "py", "java" and "js" make a language's frame. Each name may end in
 * %FILE%LINE%START_LINE.
 */
#include <stdio.h>
#include <stdlib.h>

#include "tools/base/cli.h"
#include "tools/model/catalog.h"
#include "tools/model/tags.h"
#include "tools/sink/output.h"

#define MAX_INLINED	8
#define FUNCTION_SIZE	0x40
#define DEFAULT_ORIGIN	(100 * NSEC_PER_SEC)

struct place {
	struct location location;
	struct source_frame inlined[MAX_INLINED];
};

static struct metadata metadata;
static u64 now = DEFAULT_ORIGIN;
static const char *cgroup;
static u32 cpu;
static u8 event;
static GHashTable *binaries, *numbers;
static struct catalog *catalog;
static struct output *output;
static struct losses losses[MAX_EVENTS];
static GStringChunk *strings;
static GPtrArray *places;
static const char *path;
static GError *failure;

static void check(bool done)
{
	if (!done)
		exit(cli_failure(failure));
}

static const char *unescape(const char *word)
{
	g_autofree char *raw = g_strcompress(word);

	return g_string_chunk_insert_const(strings, raw);
}

static const struct location *locate(void *context, u64 frame, bool kernel, u32 pid)
{
	return places->pdata[stackprof_frame_offset(frame) - 1];
}

static void add_binary(char **words)
{
	struct binary binary = {
		.kind = !strcmp(words[0], "kernel") ? BINARY_KERNEL :
			!strcmp(words[0], "jit") ? BINARY_JIT : BINARY_USER,
		.path = unescape(words[1]),
		.word = strtoul(words[2], NULL, 10),
		.big_endian = !strcmp(words[3], "big"),
		.text_start = strtoull(words[4], NULL, 16),
		.text_end = strtoull(words[4], NULL, 16) + (1 << 26),
		.build_id = unescape(words[5] ?: ""),
	};

	for (enum language language = LANGUAGE_PYTHON; language < NR_LANGUAGES; language++) {
		if (strcmp(binary.path, languages[language].path) != 0)
			continue;
		binary.kind = BINARY_JIT;
		binary.language = language;
	}
	g_hash_table_insert(binaries, g_strdup(words[0]), g_memdup2(&binary, sizeof(binary)));
}

static char *split_off(char *word, char separator)
{
	char *rest = strchr(word, separator);

	if (rest)
		*rest++ = '\0';
	return rest;
}

static struct source_frame parse_source(const char *word, const char *file, u32 line)
{
	g_auto(GStrv) fields = g_strsplit(word, "%", 4);

	if (g_strv_length(fields) < 4)
		return (struct source_frame){ unescape(word), "", file, line };
	return (struct source_frame){ unescape(fields[0]), "", unescape(fields[1]),
				      strtoul(fields[2], NULL, 10), strtoul(fields[3], NULL, 10) };
}

static struct place *new_place(const char *spec)
{
	g_autofree char *word = g_strdup(spec);
	struct place *place = g_new0(struct place, 1);
	struct location *location = &place->location;
	const char *address = split_off(word, '=');
	const char *binary = split_off(word, '@');
	bool prefixed = word[0] && word[1] == ':' && strchr("kji", word[0]);
	g_auto(GStrv) names = g_strsplit(word + 2 * prefixed, "|", MAX_INLINED);

	location->binary = g_hash_table_lookup(binaries, binary ?:
							 !prefixed || word[0] == 'i' ? "program" :
							 word[0] == 'k' ? "kernel" : "jit");
	location->function_start = address ? strtoull(address, NULL, 16) :
				   location->binary->text_start + places->len * FUNCTION_SIZE;
	location->address = location->function_start + 4;
	location->named = true;
	location->function = parse_source(names[0], "main.c", 10);
	location->inlined = place->inlined;
	for (char **name = names + 1; *name; name++)
		place->inlined[location->nr_inlined++] = parse_source(*name, "inline.h", 20);
	return place;
}

static u64 frame_of(const char *word)
{
	u32 number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, word + (*word == '?')));

	if (!number) {
		g_ptr_array_add(places, new_place(word + (*word == '?')));
		number = places->len;
		g_hash_table_insert(numbers, g_strdup(word + (*word == '?')),
				    GUINT_TO_POINTER(number));
	}
	return stackprof_object_frame(1, number, (*word == '?') * STACKPROF_FRAME_GUESS |
				      g_str_has_prefix(word + (*word == '?'), "i:") *
				      STACKPROF_INTERPRETER);
}

static void mark(struct sample *sample, struct stack_part *part, const char *word)
{
	sample->flags |= !strcmp(word, "asleep") * STACKPROF_SAMPLE_ASLEEP |
			 !strcmp(word, "runnable") * STACKPROF_SAMPLE_RUNNABLE |
			 !strcmp(word, "spilled") * STACKPROF_SAMPLE_SPILLED;
	if (!strcmp(word, "nouser"))
		part->end = STACKPROF_END_NOUSER;
	for (int end = STACKPROF_END_FIRST_CUT; end < STACKPROF_NR_ENDS; end++)
		if (!strcmp(word, cut_reason_name(end)))
			part->end = end;
}

static void open_output(void)
{
	struct output_options options = { .format = format_for_path(path, FORMAT_RECORDING) };

	if (!metadata.nr_events)
		metadata_add_event(&metadata, &(struct event){ "cpu-clock", .frequency = 1000 });
	output = output ?: output_open(path, &options, &metadata, &failure);
	check(output);
}

static void add_samples(char **words)
{
	static u64 frames[2][STACKPROF_MAX_DEPTH + 1];
	struct sample sample = { .weight = strtoull(words[1], NULL, 10),
				 .tid = strtoul(split_off(words[2], '/'), NULL, 10),
				 .pid = strtoul(words[2], NULL, 10),
				 .cpu = cpu, .event = event, .cgroup = cgroup,
				 .kernel.frames = frames[1], .user.frames = frames[0] };
	struct named_sample named;

	g_strlcpy(sample.comm, unescape(words[3]), sizeof(sample.comm));
	for (char **word = words + g_strv_length(words) - 1; word > words + 3; word--) {
		bool kernel = g_str_has_prefix(*word + (**word == '?'), "k:");
		struct stack_part *part = kernel ? &sample.kernel : &sample.user;

		if ((*word)[2 * kernel] == '!')
			mark(&sample, part, *word + 2 * kernel + 1);
		else
			frames[kernel][part->nr_frames++] = frame_of(*word);
	}
	open_output();
	for (u64 count = strtoull(words[0], NULL, 10); count; count--, now += NSEC_PER_MSEC) {
		sample.time = now;
		catalog_name(catalog, &sample, &named);
		check(output_add(output, &named, &failure));
	}
}

static void add_event(const char *name, const char *unit, const char *more)
{
	struct event added = { name, .off_cpu = !strcmp(more, "off-cpu"),
			       .wall = !strcmp(more, "wall"), .period = strtoull(more, NULL, 10) };

	added.frequency = g_ascii_isdigit(*more) ? 0 : 1000;
	while (strcmp(weight_unit_name(added.unit), unit) != 0)
		added.unit++;
	metadata_add_event(&metadata, &added);
}

static void obey(const char *line)
{
	g_auto(GStrv) words = g_strsplit(line, " ", -1);

	if (!*words || **words == '#')
		return;
	if (!strcmp(words[0], "event")) {
		add_event(words[1], words[2], words[3] ?: "");
	} else if (!strcmp(words[0], "use")) {
		event = strtoul(words[1], NULL, 10);
	} else if (!strcmp(words[0], "note")) {
		metadata_set(&metadata, words[1], unescape(words[2]));
	} else if (!strcmp(words[0], "label")) {
		tags_set(&metadata.tags, words[1], unescape(words[2]));
	} else if (!strcmp(words[0], "cgroup")) {
		cgroup = words[1] ? unescape(words[1]) : NULL;
	} else if (!strcmp(words[0], "at")) {
		now = metadata.origin ?: DEFAULT_ORIGIN;
		now += strtoull(words[1], NULL, 10) * NSEC_PER_MSEC;
	} else if (!strcmp(words[0], "binary")) {
		add_binary(words + 1);
	} else if (!strcmp(words[0], "start")) {
		metadata.start = strtoull(words[1], NULL, 10) * NSEC_PER_SEC;
		metadata.origin = strtoull(words[2], NULL, 10) * NSEC_PER_SEC;
		now = metadata.origin;
	} else if (!strcmp(words[0], "cpu")) {
		cpu = strtoul(words[1], NULL, 10);
	} else if (!strcmp(words[0], "losses")) {
		losses[event].lost = strtoull(words[1], NULL, 10);
		losses[event].throttled = strtoull(words[2], NULL, 10);
	} else if (!strcmp(words[0], "flush")) {
		open_output();
		check(output_flush(output, losses, &failure));
	} else if (!strcmp(words[0], "reset")) {
		obey("flush");
		output_forget(output, true);
		catalog_reset(catalog);
	} else {
		add_samples(words);
	}
}

int main(int argc, char **argv)
{
	g_autofree char *line = NULL;
	size_t size = 0;

	path = argv[1];
	catalog = catalog_new(locate, NULL);
	strings = g_string_chunk_new(BUFSIZ);
	places = g_ptr_array_new();
	numbers = g_hash_table_new(g_str_hash, g_str_equal);
	binaries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	obey("binary program /usr/bin/program 8 little 1000 0123abcd");
	obey("binary libc /lib/libc.so.6 8 little 26000 4567ef01");
	obey("binary kernel " KERNEL_PATH " 8 little ffffffff9a000000");
	obey("binary jit [jit] 8 little 7f0000000000");
	obey("binary py [python] 8 little 0");
	obey("binary java [java] 8 little 0");
	obey("binary js [js] 8 little 0");
	while (getline(&line, &size, stdin) > 0)
		obey(g_strstrip(line));
	open_output();
	check(output_close(output, losses, &failure));
	return EXIT_SUCCESS;
}
