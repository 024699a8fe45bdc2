// SPDX-License-Identifier: GPL-2.0
/* Scenes in the vDSO and in the lazy resolver. With -DLIBRARY, this is the library to resolve. */
#include "linkage.h"

#ifdef LIBRARY
#include "spin.h"

void (*while_resolving)(void);

static void nothing(void)
{
}

/* The loader calls this from within its resolver. Its exported name is "resolved". */
static FRAME typeof(nothing) *choose(void)
{
	while_resolving();
	return nothing;
}

void resolved(void) __attribute__((ifunc("choose")));
#else
#include <dlfcn.h>

#include "scene.h"

static FRAME void leaf(void)
{
	sample_here();
}

static FRAME void lazy(const char *variant)
{
	while_resolving = leaf;
	resolved();
	keep_frame();
}

static void *vdso_clock_gettime(void)
{
	void *image = NULL;
	Dl_info file;

	if (dladdr((void *)getauxval(AT_SYSINFO_EHDR), &file))
		image = dlopen(file.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
	if (!image)
		errx(1, "there is no vDSO");
	return dlsym(image, "__vdso_clock_gettime") ?: dlsym(image, "__kernel_clock_gettime");
}

static FRAME void vdso(const char *variant)
{
	struct timespec now;

	sample_at(vdso_clock_gettime(), clock_gettime(CLOCK_MONOTONIC_COARSE, &now));
	keep_frame();
}

int main(int argc, char **argv)
{
	static const struct scene scenes[] = { { "lazy", lazy }, { "vdso", vdso }, {} };

	return play(argc, argv, scenes);
}
#endif
