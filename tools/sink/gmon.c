// SPDX-License-Identifier: GPL-2.0
/*
 * gprof's gmon.out for one file, as <sys/gmon_out.h> lays it out, with link-time
 * addresses and in that file's word size and byte order.
 */
#include <math.h>
#include <sys/gmon_out.h>

#include "tools/base/error.h"
#include "tools/model/arch/link.h"
#include "tools/sink/format.h"

#define BIN_BYTES	2
#define DIMENSION_SIZE	15
/* Bins that lie further apart go in separate histograms, which keeps the file small. */
#define LARGEST_GAP	4096

/* A bin has no @to. */
struct tally {
	u64 from;
	u64 to;
	u64 weight;
	const struct row *last_row;
};

struct gmon {
	FILE *out;
	const struct profile *profile;
	const struct binary *binary;
	u64 slide;
	struct arena arena;
	struct pair_map index[2];
	GPtrArray *tallies[2];
	bool guesses;
};

enum { BINS, ARCS };

static void put_number(const struct gmon *gmon, u64 value, unsigned int size)
{
	for (unsigned int i = 0; i < size; i++)
		fputc((u8)(value >> 8 * (gmon->binary->big_endian ? size - 1 - i : i)), gmon->out);
}

/* One file may have been run under several names. */
static bool same_code(const struct binary *a, const struct binary *b)
{
	return a == b || (*a->build_id && !strcmp(a->build_id, b->build_id));
}

static u64 link_address(const struct gmon *gmon, const struct frame *frame)
{
	return frame->location.address - !(frame->flags & STACKPROF_FRAME_EXACT) - gmon->slide;
}

static void credit(struct gmon *gmon, int table, u64 from, u64 to, const struct row *row)
{
	struct tally *tally = pair_map_get(&gmon->index[table], from, to);

	if (!tally) {
		tally = arena_copy(&gmon->arena, &(struct tally){ from, to, 0, NULL },
				   sizeof(*tally));
		pair_map_set(&gmon->index[table], from, to, tally);
		g_ptr_array_add(gmon->tallies[table], tally);
	}
	if (tally->last_row != row)
		tally->weight += row->weight;
	tally->last_row = row;
}

static void gather(struct gmon *gmon, const struct row *row)
{
	const struct named_part *part = gmon->binary->kind == BINARY_KERNEL ? &row->stack->kernel :
									      &row->stack->user;
	bool counted = event_is_call_count(gmon->profile->event);

	for (u32 i = 0; i < part->nr_frames; i++) {
		const struct frame *frame = part->frames[i];
		const struct frame *callee = i ? part->frames[i - 1] : NULL;

		if (!same_code(frame->location.binary, gmon->binary) ||
		    (callee && !same_code(callee->location.binary, gmon->binary)))
			continue;
		if ((frame->flags | (callee ? callee->flags : 0)) & STACKPROF_FRAME_GUESS)
			gmon->guesses = true;
		else if (callee)
			credit(gmon, ARCS, link_address(gmon, frame),
			       callee->location.function_start - gmon->slide, row);
		else if (!counted)
			credit(gmon, BINS, link_address(gmon, frame) / BIN_BYTES * BIN_BYTES, 0,
			       row);
	}
}

static void put_histogram_header(const struct gmon *gmon, u64 low, u64 high)
{
	const struct profile *profile = gmon->profile;
	bool timed = profile->event->unit == WEIGHT_NANOSECONDS && profile->totals.weight;
	char dimension[DIMENSION_SIZE] = "";
	double rate = 1;

	if (timed)
		rate = (double)NSEC_PER_SEC * profile_count(profile, profile->totals.weight) /
		       profile->totals.weight;
	g_strlcpy(dimension, timed ? "seconds" : "samples", sizeof(dimension));
	fputc(GMON_TAG_TIME_HIST, gmon->out);
	put_number(gmon, low, gmon->binary->word);
	put_number(gmon, high, gmon->binary->word);
	put_number(gmon, (high - low) / BIN_BYTES, sizeof(u32));
	put_number(gmon, lround(CLAMP(rate, 1, G_MAXINT32)), sizeof(u32));
	fwrite(dimension, 1, sizeof(dimension), gmon->out);
	fputc('s', gmon->out);
}

/* A bin holds 16 bits; gprof adds up histograms of the same range, to 31 bits. */
static void put_histogram(const struct gmon *gmon, struct tally **bins, u32 nr_bins)
{
	u64 low = bins[0]->from, high = bins[nr_bins - 1]->from + BIN_BYTES;
	bool more = true;

	while (more) {
		more = false;
		put_histogram_header(gmon, low, high);
		for (u64 at = low, i = 0; i < nr_bins; at += BIN_BYTES) {
			u64 count = 0;

			if (bins[i]->from == at) {
				count = MIN(bins[i]->weight, G_MAXUINT16);
				bins[i]->weight -= count;
				more |= bins[i++]->weight;
			}
			put_number(gmon, count, sizeof(u16));
		}
	}
}

static int compare_tallies(const void *a, const void *b)
{
	const struct tally *left = *(const struct tally **)a, *right = *(const struct tally **)b;

	return (left->from > right->from) - (left->from < right->from);
}

static bool put_histograms(const struct gmon *gmon, GError **error)
{
	struct tally **bins = (struct tally **)gmon->tallies[BINS]->pdata;
	u32 nr_bins = gmon->tallies[BINS]->len, first = 0;
	u64 sum = 0;

	/* gprof wants a histogram even when only calls were counted. */
	if (!nr_bins) {
		put_histogram_header(gmon, 0, BIN_BYTES);
		put_number(gmon, 0, sizeof(u16));
	}
	g_ptr_array_sort(gmon->tallies[BINS], compare_tallies);
	for (u32 i = 0; i < nr_bins; i++)
		bins[i]->weight = profile_count_next(gmon->profile, &sum, bins[i]->weight);
	for (u32 i = 0; i < nr_bins; i++) {
		if (bins[i]->weight > G_MAXINT32)
			return fail(error, "too much time at one address for gprof: use --time");
		if (i + 1 == nr_bins || bins[i + 1]->from - bins[i]->from > LARGEST_GAP ||
		    MAX(bins[i]->weight, bins[i + 1]->weight) > G_MAXUINT16) {
			put_histogram(gmon, bins + first, i + 1 - first);
			first = i + 1;
		}
	}
	return true;
}

static bool put_arcs(const struct gmon *gmon, GError **error)
{
	/* An arc holds 32 bits, and gprof adds up those that repeat. */
	const u64 most = (u64)G_MAXUINT32 << 16;

	for (u32 i = 0; i < gmon->tallies[ARCS]->len; i++) {
		const struct tally *arc = gmon->tallies[ARCS]->pdata[i];
		u64 left = profile_count(gmon->profile, arc->weight);

		if (left > most)
			return fail(error, "over %llu calls along one arc", most);
		for (; left; left -= MIN(left, G_MAXUINT32)) {
			fputc(GMON_TAG_CG_ARC, gmon->out);
			put_number(gmon, arc->from, gmon->binary->word);
			put_number(gmon, arc->to, gmon->binary->word);
			put_number(gmon, MIN(left, G_MAXUINT32), sizeof(u32));
		}
	}
	return true;
}

static bool choose_in_part(struct gmon *gmon, const struct object *object,
			   const struct named_part *part, GError **error)
{
	for (u32 i = 0; i < part->nr_frames; i++) {
		const struct binary *binary = part->frames[i]->location.binary;

		if (binary == gmon->binary || !object_matches(object, binary) ||
		    (object->kernel && strcmp(binary->path, KERNEL_PATH) != 0))
			continue;
		if (gmon->binary && !same_code(binary, gmon->binary))
			return fail(error, "several files match %s: give the one for gprof",
				    object->name);
		gmon->binary = gmon->binary ?: binary;
	}
	return true;
}

static bool choose_binary(struct gmon *gmon, const struct object *object, GError **error)
{
	static const struct object kernel = { .name = "kernel", .kernel = true };

	if (!object)
		gmon->binary = profile_program(gmon->profile);
	if (gmon->binary)
		return true;
	object = object ?: &kernel;
	for_each_row(gmon->profile)
		if (!choose_in_part(gmon, object, &row->stack->kernel, error) ||
		    !choose_in_part(gmon, object, &row->stack->user, error))
			return false;
	if (!gmon->binary)
		fail(error, "no samples are in %s%s", object->name,
		     object->build_id ? ", going by its build id" : "");
	return gmon->binary;
}

/* Undoes KASLR. */
static u64 kernel_slide(const struct gmon *gmon, const struct output_options *options)
{
	const char *architecture = metadata_get(gmon->profile->metadata, "architecture");
	u64 linked = options->object ? options->object->link_address : 0;

	linked = linked ?: object_find_link_address(gmon->binary, options->sysroot) ?:
		 usual_kernel_link_address(architecture);
	if (linked)
		return gmon->binary->text_start - linked;
	notice("warning: addresses are left as they ran; to undo KASLR, use --object VMLINUX");
	return 0;
}

bool write_gmon(const struct report *report, GError **error)
{
	g_autoptr(GPtrArray) bins = g_ptr_array_new();
	g_autoptr(GPtrArray) arcs = g_ptr_array_new();
	struct gmon gmon = { .out = report->out, .profile = report->profile,
			     .tallies = { bins, arcs } };
	bool written;

	if (!choose_binary(&gmon, report->options->object, error))
		return false;
	if (gmon.binary->word != sizeof(u32) && gmon.binary->word != sizeof(u64))
		return fail(error, "the word size of %s is not known", gmon.binary->path);
	if (gmon.binary->kind == BINARY_KERNEL)
		gmon.slide = kernel_slide(&gmon, report->options);
	for_each_row(report->profile)
		gather(&gmon, row);
	if (gmon.guesses)
		notice("warning: gmon.out cannot mark guesses, so guessed frames are left out");

	fputs(GMON_MAGIC, gmon.out);
	put_number(&gmon, GMON_VERSION, sizeof(u32));
	for (size_t i = offsetof(struct gmon_hdr, spare); i < sizeof(struct gmon_hdr); i++)
		fputc(0, gmon.out);
	written = put_histograms(&gmon, error) && put_arcs(&gmon, error);
	pair_map_clear(&gmon.index[BINS]);
	pair_map_clear(&gmon.index[ARCS]);
	arena_clear(&gmon.arena);
	return written;
}
