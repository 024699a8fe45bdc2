// SPDX-License-Identifier: GPL-2.0
#include "tools/sink/flame.h"
#include "tools/sink/format.h"

/* Each kind has a colour, and each name a shade of it, so that neighbours differ. */
static u32 colour_of(const struct label *label)
{
	static const struct {
		u32 darkest;
		u32 step;
	} shades[] = {
		[LABEL_THREAD] = { 0xd4d7dd, 0 },
		[LABEL_USER] = { 0xf6a04a, 0x000302 },
		[LABEL_KERNEL] = { 0x78aeea, 0x030201 },
		[LABEL_JIT] = { 0x74c578, 0x030102 },
		[LABEL_LANGUAGE] = { 0x74c578, 0x030102 },
		[LABEL_CUT] = { 0x7a1020, 0 },
		[LABEL_WAIT] = { 0xc9b3ee, 0 },
	};
	enum label_kind kind = label ? label->kind : LABEL_THREAD;
	u32 shade = label ? g_str_hash(label->text) % 17 : 0;

	return shades[kind].darkest + shades[kind].step * shade;
}

static u32 describe(const void *profile, const struct node *node, GString *text)
{
	g_string_append_printf(text, " (%s, %.2f%%)",
			       profile_amount(profile, node->total, true).text,
			       profile_percent(profile, node->total));
	return colour_of(node->label);
}

bool write_svg(const struct report *report, GError **error)
{
	const struct profile *profile = report->profile;
	g_autofree char *title = profile_title(profile);
	g_autofree char *subtitle = profile_subtitle(profile);
	g_autofree char *totals = totals_summarize(&profile->totals, profile->event);
	g_auto(GStrv) caveats = profile_caveats(profile);
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_auto(GStrv) lines = NULL;
	struct tree tree = {};
	struct flame flame = { &tree, title, NULL, report->options->callee_order, describe,
			       profile };

	g_strv_builder_add_many(builder, subtitle, totals, NULL);
	g_strv_builder_addv(builder, (const char **)caveats);
	g_strv_builder_add(builder,
			   "Orange: native. Blue: kernel. Green: a language or JIT. Dashed: a guess. Dark red: cut.");
	if (event_has_waits(profile->event))
		g_strv_builder_add(builder, "A stack that waited ends in a purple frame.");
	lines = g_strv_builder_end(builder);

	report_tree(report, &tree);
	tree_sort(&tree, ORDER_BY_NAME);
	flame.lines = (const char **)lines;
	flame_write(report->out, &flame);
	tree_clear(&tree);
	return true;
}
