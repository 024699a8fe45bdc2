/* SPDX-License-Identifier: GPL-2.0 */
/* A folder of files that lasts for one cmocka test, and what a test wrote to standard error. */
#ifndef _NAMES_SCRATCH_H
#define _NAMES_SCRATCH_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <ftw.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define scratch_test(test)	cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)

static char *scratch;
static FILE *real_stderr;

static inline int enter_scratch(void **state)
{
	int log;

	scratch = g_dir_make_tmp(NULL, NULL);
	if (!scratch || chdir(scratch))
		return -1;
	real_stderr = stderr;
	log = open("notices", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	/* Only the stream moves, so that a sanitizer's report still shows. */
	stderr = fdopen(log, "w");
	return 0;
}

static inline int remove_entry(const char *path, const struct stat *status, int type,
			       struct FTW *walk)
{
	return remove(path);
}

static inline int leave_scratch(void **state)
{
	int result = chdir("/") || nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);

	fclose(stderr);
	stderr = real_stderr;
	g_free(scratch);
	return result;
}

static inline void put_file(const char *path, const char *text)
{
	g_autofree char *folder = g_path_get_dirname(path);

	assert_int_equal(g_mkdir_with_parents(folder, 0755), 0);
	assert_true(g_file_set_contents_full(path, text, -1, 0, 0644, NULL));
}

/* That there was one notice so far and it has @words in it; with NULL, that there was none. */
static inline void assert_notice(const char *words)
{
	g_autofree char *text = NULL;

	fflush(stderr);
	assert_true(g_file_get_contents("notices", &text, NULL, NULL));
	if (!words) {
		assert_string_equal(text, "");
		return;
	}
	assert_non_null(strstr(text, words));
	assert_string_equal(strchr(text, '\n'), "\n");
}

#endif /* _NAMES_SCRATCH_H */
