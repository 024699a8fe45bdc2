// SPDX-License-Identifier: GPL-2.0
/* blocker FILE: prints a line, and from then on keeps whoever opens FILE waiting. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/fanotify.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	const int group = fanotify_init(FAN_CLASS_CONTENT, O_RDONLY);

	if (group < 0 || fanotify_mark(group, FAN_MARK_ADD, FAN_OPEN_PERM, AT_FDCWD, argv[1]))
		err(1, "cannot watch %s", argv[1]);
	puts("blocking");
	fflush(stdout);
	return pause();
}
