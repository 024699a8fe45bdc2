// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>

#include "tools/model/blame.h"

static const char *const scheduler[] = {
	"schedule", "schedule_timeout*", "schedule_hrtimeout*", "schedule_idle", "schedule_rtlock",
	"schedule_preempt_disabled", "schedule_tail", "io_schedule*", "preempt_schedule*",
	"rt_mutex_schedule", "__schedule*", "__cond_resched*", "context_switch",
	"finish_task_switch*", "__switch_to*", NULL
};

static const char *const system_files[] = {
	"libc.so*", "libc-[0-9]*", "libc.musl-*", "ld-linux*", "ld-musl-*", "ld64.so*",
	"libpthread[.-]*", "librt[.-]*", "libstdc++.so*", "libc++.so*", "libc++abi.so*",
	"libglib-2.0.so*", "libjemalloc*", "libtcmalloc*", "\\[vdso]", NULL
};

/* These are linked into programs. */
static const char *const system_functions[] = {
	"malloc", "calloc", "realloc", "reallocarray", "memalign", "posix_memalign",
	"aligned_alloc", "valloc", "pvalloc", "operator new*", "__libc_*", "__gthread_*",
	"__gnu_cxx::*", "std::*", "core::*", "alloc::*", "__rust_*", "__rdl_*", "runtime.*",
	"runtime/internal/*", "internal/*", "syscall.*", NULL
};

static bool is_among(const char *const *globs, const char *name)
{
	while (*globs && fnmatch(*globs, name, 0))
		globs++;
	return *globs;
}

enum blame_rank blame_rank(const struct frame *frame, const struct source_frame *source)
{
	const struct binary *binary = frame->location.binary;
	const char *slash = strrchr(binary->path, '/');

	if (binary->language)
		return BLAME_LANGUAGE;
	if (binary->kind == BINARY_KERNEL)
		return is_among(scheduler, source->name) ? BLAME_SCHEDULER : BLAME_KERNEL;
	return is_among(system_files, slash ? slash + 1 : binary->path) ||
	       is_among(system_functions, source->name) ? BLAME_SYSTEM : BLAME_PROGRAM;
}

bool event_blames_callers(const struct event *event)
{
	return event_is_tallied(event) && !event_is_call_count(event);
}
