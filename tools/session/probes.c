// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fnmatch.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tools/base/suggest.h"
#include "tools/probe/kernel.h"
#include "tools/probe/libraries.h"
#include "tools/session/probes.h"

/**
 * struct tally - how the probes of one event have fared
 * @what: the event, for messages
 * @why_not: what is likely to keep one from being probed
 * @nr_added: so far
 * @nr_refused: those that cannot be probed
 * @refused: the name of the first of those
 */
struct tally {
	const char *what;
	const char *why_not;
	u32 nr_added;
	u32 nr_refused;
	char refused[STACKPROF_PROBE_NAME_LEN];
};

static int add(int control, struct stackprof_probe probe, const char *name)
{
	/* No name in the kernel is so long that a part of this one could be it. */
	g_strlcpy(probe.name, name, sizeof(probe.name));
	return ioctl(control, STACKPROF_IOC_ADD_PROBE, &probe) ? errno : 0;
}

/* @code is from adding the probe @name. */
static bool count(struct tally *tally, int code, const char *name, GError **error)
{
	if (code == EOPNOTSUPP || code == ENOENT) {
		if (!tally->nr_refused++)
			g_strlcpy(tally->refused, name, sizeof(tally->refused));
		return true;
	}
	tally->nr_added += !code;
	errno = code;
	if (code == EPERM)
		return fail(error, "cannot probe %s: %s", tally->what,
			    "a uprobe takes CAP_SYS_ADMIN, and a kprobe a kernel not in lockdown");
	return !code || code == EEXIST || fail_errno(error, "cannot probe %s", name);
}

static bool conclude(const struct tally *tally, GError **error)
{
	if (!tally->nr_added)
		return fail(error, "%s cannot be probed: %s", tally->refused, tally->why_not);
	if (tally->nr_refused)
		notice("%s: %u of %u cannot be probed, such as %s, and are left out", tally->what,
		       tally->nr_refused, tally->nr_added + tally->nr_refused, tally->refused);
	return true;
}

static bool check_number(const char *what, guint number, GError **error)
{
	return number <= STACKPROF_MAX_PROBES ||
	       fail(error, "%s matches %u places, and an event can have %d", what, number,
		    STACKPROF_MAX_PROBES);
}

static bool add_trace_events(int control, u32 index, const char *glob, GError **error)
{
	struct tally tally = { glob, "it is no tracepoint; use kprobe: or uprobe: in its place" };
	const struct stackprof_probe probe = { index, -1 };
	const int code = is_glob(glob) ? ENOENT : add(control, probe, glob);
	g_autoptr(GPtrArray) names = NULL;
	g_autofree char *hint = NULL;

	if (code != ENOENT)
		return count(&tally, code, glob, error) && conclude(&tally, error);

	names = kernel_trace_events(error);
	if (!names)
		return false;
	for (guint i = 0; i < names->len; i++)
		if (!fnmatch(glob, names->pdata[i], 0) &&
		    !count(&tally, add(control, probe, names->pdata[i]), names->pdata[i], error))
			return false;
	if (tally.nr_added || tally.nr_refused)
		return conclude(&tally, error);
	hint = near_matches_text(glob, names);
	return fail(error, "this machine has no trace event '%s'%s", glob,
		    *hint ? hint : "; 'stackprof list' shows them");
}

static bool add_kprobes(int control, u32 index, const char *glob, GError **error)
{
	struct tally tally = { glob, "the kernel keeps tracers out of it" };
	g_autoptr(GArray) found = kernel_find_functions(glob, error);
	g_autoptr(GPtrArray) names = NULL;
	g_autofree char *hint = NULL;

	if (!found || !check_number(glob, found->len, error))
		return false;
	for (guint i = 0; i < found->len; i++) {
		const struct kernel_function *function = (struct kernel_function *)found->data + i;
		const struct stackprof_probe probe = { index, -1, function->address };

		if (!count(&tally, add(control, probe, function->name), function->name, error))
			return false;
	}
	if (found->len)
		return conclude(&tally, error);
	names = kernel_traceable_functions(NULL);
	hint = names ? near_matches_text(glob, names) : NULL;
	return fail(error, "the kernel has no function '%s'%s", glob,
		    hint && *hint ? hint : "; it may have been inlined");
}

bool probes_add_in_kernel(int control, u32 index, const char *event, GError **error)
{
	if (g_str_has_prefix(event, KPROBE_PREFIX))
		return add_kprobes(control, index, event + strlen(KPROBE_PREFIX), error);
	return add_trace_events(control, index, event, error);
}

/* Both a path and a symbol can have colons, so the first that follows a file's name counts. */
struct probed_file *probes_open_file(const char *event, const struct request *request,
				     const char **symbol, GError **error)
{
	const char *const start = event + strlen(UPROBE_PREFIX), *const first = strchr(start, ':');
	struct probed_file *file;
	int fd, code = 0;

	for (const char *colon = first; colon && colon[1]; colon = strchr(colon + 1, ':')) {
		g_autofree char *name = g_strndup(start, colon - start), *path = NULL;

		fd = libraries_open(name, request ? request->pids : NULL,
				    request ? request->program : NULL, &path);
		code = code ?: errno;
		if (fd < 0)
			continue;
		file = probed_file_open(fd, path, true, error);
		close(fd);
		*symbol = colon + 1;
		return file;
	}
	errno = code;
	if (!first || first == start || !first[1])
		fail(error, "'%s' is not of the form uprobe:FILE:SYMBOL", event);
	else if (code == EINVAL)
		fail(error, "%.*s is not a file", (int)(first - start), start);
	else
		fail_errno(error, "cannot open %.*s", (int)(first - start), start);
	return NULL;
}

/* The kernel looks at the instruction only in a mapping, so it gets one of ours. */
int probes_add_function(int control, u32 index, const struct probed_file *file,
			const struct function_symbol *function, u32 factors)
{
	const struct stackprof_probe probe = { index, file->elf->fd, function->offset,
					       function->size, factors };
	const size_t page_size = getpagesize();
	void *page = mmap(NULL, page_size, PROT_READ, MAP_PRIVATE, probe.fd,
			  probe.offset & ~(page_size - 1));
	const int code = add(control, probe, "");

	if (page != MAP_FAILED)
		munmap(page, page_size);
	return code;
}

bool probes_add_in_file(int control, u32 index, const struct probed_file *file, const char *symbol,
			GError **error)
{
	struct tally tally = { symbol, "the kernel cannot step over its first instruction" };
	g_autoptr(GArray) found = probed_file_find(file, symbol);
	g_autoptr(GPtrArray) names = NULL;
	g_autofree char *hint = NULL;

	if (!check_number(symbol, found->len, error))
		return false;
	for (guint i = 0; i < found->len; i++) {
		const struct function_symbol *function = (struct function_symbol *)found->data + i;
		const int code = function->is_indirect ? EOPNOTSUPP :
				 probes_add_function(control, index, file, function, 0);

		if (function->is_indirect)
			tally.why_not = "it stands for one of several functions; name that one";
		if (!count(&tally, code, function->name, error))
			return false;
	}
	if (found->len)
		return conclude(&tally, error);
	names = probed_file_names(file);
	hint = near_matches_text(symbol, names);
	return fail(error, "%s has no function '%s'%s", file->elf->name, symbol,
		    *hint ? hint : "; it may be stripped, or the function inlined");
}
