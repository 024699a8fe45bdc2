// SPDX-License-Identifier: GPL-2.0
#include "tools/probe/allocator.h"

enum { FIRST = 1, SECOND = 2, THIRD = 4 };

static u32 factors_of(const char *name)
{
	static const char *const prefixes[] = { "je_", "_rjem_", "tc_" };
	static const struct {
		const char *name;
		u32 factors;
	} functions[] = {
		{ "malloc", FIRST }, { "calloc", FIRST | SECOND }, { "realloc", SECOND },
		{ "reallocarray", SECOND | THIRD }, { "posix_memalign", THIRD },
		{ "aligned_alloc", SECOND }, { "memalign", SECOND }, { "valloc", FIRST },
		{ "pvalloc", FIRST }, { "mallocx", FIRST }, { "rallocx", SECOND },
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (g_str_has_prefix(name, prefixes[i]))
			name += strlen(prefixes[i]);
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		if (!strcmp(name, functions[i].name))
			return functions[i].factors;
	return 0;
}

/* With an alignment or std::nothrow, but not with a place. */
static bool is_operator_new(const char *name)
{
	return g_str_has_prefix(name, "_Zn") &&
	       g_regex_match_simple("^_Zn[wa][mj](St11align_val_t)?(RKSt9nothrow_t)?$", name, 0, 0);
}

/* The C++ library's new calls malloc(), but an allocator's own does not. */
GArray *allocator_functions(const struct probed_file *file)
{
	GArray *found = g_array_new(FALSE, FALSE, sizeof(struct allocator_function));
	const struct function_symbol *symbols = (const void *)file->symbols->data;
	bool has_malloc = false;

	for (guint i = 0; i < file->symbols->len; i++) {
		const char *name = symbols[i].name;
		const struct allocator_function function = {
			&symbols[i], is_operator_new(name) ? FIRST : factors_of(name)
		};

		if (!function.factors || symbols[i].is_indirect)
			continue;
		has_malloc |= g_str_has_suffix(name, "malloc") || g_str_has_suffix(name, "mallocx");
		g_array_append_val(found, function);
	}
	return g_array_set_size(found, has_malloc ? found->len : 0);
}
