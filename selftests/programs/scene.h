/* SPDX-License-Identifier: GPL-2.0 */
/*
 * PROGRAM SAMPLES SCENE[-VARIANT]...
 *
 * For programs that run under "stackprof record". Once their unwind tables are
 * loaded, each scene is called from main() over and over, in a child that is named
 * after the argument, until that many samples were taken. So a slow machine makes
 * a test longer, but no weaker. With SCENES_LOCKED set, all its pages are present.
 */
#ifndef _STACKPROF_SCENE_H
#define _STACKPROF_SCENE_H

#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

#define WARM_UP_MS	120000
#define POLL_US		40000

struct scene {
	const char *name;
	void (*play)(const char *variant);
	/* Its samples count only once it has cleared *scene_is_setting_up. */
	bool sets_up;
};

static volatile bool *scene_is_setting_up;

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

	if (!find_line("/proc/stackprof/stats", "samples ", "\n", NULL, line, sizeof(line)))
		errx(1, "no count of samples");
	return strtol(line + strlen("samples "), NULL, 10);
}

static FRAME void warm_up(void)
{
	struct timespec now;

	while (!has_table(program_invocation_short_name) || !has_table("[vdso]") ||
	       (getauxval(AT_BASE) && !has_table("libc.so.6"))) {
		if (!time_left(WARM_UP_MS))
			errx(1, "the unwind tables were not loaded");
		for (int i = 0; i < 3000; i++)
			clock_gettime(CLOCK_MONOTONIC, &now);
		usleep(POLL_US);
	}
}

static FRAME void watch(pid_t child, const char *name, long samples)
{
	long enough = samples_so_far() + samples;
	int status;

	if (child < 0)
		err(1, "fork");
	while (*scene_is_setting_up || samples_so_far() < enough) {
		const bool too_early = *scene_is_setting_up;

		if (waitpid(child, &status, WNOHANG))
			errx(1, "%s ended with status %#x", name, status);
		usleep(POLL_US);
		if (too_early)
			enough = samples_so_far() + samples;
	}
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
}

static const struct scene *find_scene(const struct scene *scene, const char *name)
{
	const size_t length = strcspn(name, "-");

	for (; scene->name; scene++)
		if (strlen(scene->name) == length && !strncmp(scene->name, name, length))
			return scene;
	errx(2, "there is no scene %s", name);
}

static inline __attribute__((always_inline)) int play(int argc, char **argv,
						      const struct scene *scenes)
{
	const pid_t watcher = getpid();

	scene_is_setting_up = (bool *)mmap(NULL, sizeof(bool), PROT_READ | PROT_WRITE,
					   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (scene_is_setting_up == MAP_FAILED)
		err(1, "mmap");
	warm_up();
	for (int i = 2; i < argc; i++) {
		const struct scene *scene = find_scene(scenes, argv[i]);
		const char *variant = argv[i] + strlen(scene->name);
		pid_t child;

		/* On a slow kernel, the fork alone could use up the scene's samples. */
		*scene_is_setting_up = true;
		child = fork();
		if (child) {
			watch(child, argv[i], argument(argc, argv, 1, 0));
			continue;
		}
		variant += *variant == '-';
		if (getenv("SCENES_LOCKED") && mlockall(MCL_CURRENT))
			err(1, "mlockall");
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		if (getppid() != watcher)
			_exit(1);
		*scene_is_setting_up = scene->sets_up;
		prctl(PR_SET_NAME, argv[i]);
		for (;;)
			scene->play(variant);
	}
	return 0;
}

#endif /* _STACKPROF_SCENE_H */
