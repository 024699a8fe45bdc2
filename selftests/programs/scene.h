/* SPDX-License-Identifier: GPL-2.0 */
/*
 * PROGRAM [-c] [-l] [-n SAMPLES] SCENE[-VARIANT]...
 *
 * For programs that run under "stackprof record". Once their unwind tables are
 * loaded, each scene is called from main(), in a child that is named after the
 * argument. It is called once, and takes its samples through trigger.h.
 *
 * -c	Start cold: do not wait for the tables.
 * -l	Lock all of the child's pages, so that they are present.
 * -n	Leave sampling to a clock, and repeat the scene until it took this many.
 */
#ifndef _STACKPROF_SCENE_H
#define _STACKPROF_SCENE_H

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/wait.h>

#include "trigger.h"

#define WARM_UP_MS	120000
#define POLL_US		40000
#define VDSO_BYTES	8192

struct scene {
	const char *name;
	void (*play)(const char *variant);
};

/* Whether a line of a file has this @start and @end, and does not hold @veto. */
static bool find_line(const char *path, const char *start, const char *end, const char *veto,
		      char *line, int size)
{
	FILE *file = fopen(path, "r");
	bool found = false;

	if (!file)
		err(1, "%s", path);
	while (!found && fgets(line, size, file))
		found = !strncmp(line, start, strlen(start)) && strstr(line, end) &&
			!(veto && strstr(line, veto));
	fclose(file);
	return found;
}

static bool has_table(const char *name)
{
	char line[1024], end[256];

	snprintf(end, sizeof(end), "%s\n", name);
	return find_line("/proc/stackprof/objects", "", end, " table=0 ", line, sizeof(line));
}

static long samples_so_far(void)
{
	char line[64];

	if (!find_line("/proc/stackprof/stats", "all_samples ", "\n", NULL, line, sizeof(line)))
		errx(1, "no count of samples");
	return strtol(line + strlen("all_samples "), NULL, 10);
}

/* A file gets its table once a sample has passed through it. */
static FRAME void warm_up(void)
{
	const uintptr_t vdso = getauxval(AT_SYSINFO_EHDR);
	struct timespec now;

	name_thread("warm-up");
	while (!has_table(program_invocation_short_name) || !has_table("[vdso]") ||
	       (getauxval(AT_BASE) && !has_table("libc.so.6"))) {
		if (!time_left(WARM_UP_MS))
			errx(1, "the unwind tables were not loaded");
		sample_in_range(vdso, vdso + VDSO_BYTES, {
			for (int i = 0; i < 3000; i++)
				clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
		});
		usleep(POLL_US);
	}
}

/* With @samples, the child never ends by itself. */
static FRAME void watch(pid_t child, const char *name, long samples)
{
	const long enough = samples_so_far() + samples;
	int status;

	if (child < 0)
		err(1, "fork");
	while (!waitpid(child, &status, samples ? WNOHANG : 0)) {
		if (samples_so_far() >= enough) {
			kill(child, SIGKILL);
			waitpid(child, NULL, 0);
			return;
		}
		usleep(POLL_US);
	}
	if (status || samples)
		errx(1, "%s ended with status %#x", name, status);
}

static const struct scene *find_scene(const struct scene *scene, const char *name)
{
	const size_t length = strcspn(name, "-");

	for (; scene->name; scene++)
		if (strlen(scene->name) == length && !strncmp(scene->name, name, length))
			return scene;
	errx(2, "there is no scene %s", name);
}

static __always_inline int play(int argc, char **argv, const struct scene *scenes)
{
	const pid_t watcher = getpid();
	bool cold = false, locked = false;
	long samples = 0;
	int option;

	while ((option = getopt(argc, argv, "cln:")) != -1) {
		if (option == '?')
			return 2;
		cold |= option == 'c';
		locked |= option == 'l';
		if (option == 'n')
			samples = strtol(optarg, NULL, 10);
	}
	if (!samples)
		open_trigger();
	if (!cold)
		warm_up();

	for (int i = optind; i < argc; i++) {
		const struct scene *scene = find_scene(scenes, argv[i]);
		const char *variant = argv[i] + strlen(scene->name);
		const pid_t child = fork();

		if (child) {
			watch(child, argv[i], samples);
			continue;
		}
		variant += *variant == '-';
		if (locked && mlockall(MCL_CURRENT))
			err(1, "mlockall");
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		if (getppid() != watcher)
			_exit(1);
		name_thread(argv[i]);
		for (;;) {
			scene->play(variant);
			if (!samples)
				_exit(0);
		}
	}
	return 0;
}

#endif /* _STACKPROF_SCENE_H */
