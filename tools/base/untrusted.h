/* SPDX-License-Identifier: GPL-2.0 */
/* Opening, as root, a path that another user controls. */
#ifndef _STACKPROF_UNTRUSTED_H
#define _STACKPROF_UNTRUSTED_H

enum untrusted_links {
	LINKS_REFUSED,		/* the file's own name must not be a symbolic link */
	LINKS_FOLLOWED,		/* for folders that only root writes to */
};

/*
 * A read-only descriptor for the regular file @path, or -1 with errno set. Nothing
 * else is ever opened, and neither ".." nor a link leads out of the directory @root.
 */
int untrusted_open_at(int root, const char *path, enum untrusted_links links);

/* The same, with the root given by name; NULL is this machine's. */
int untrusted_open(const char *root, const char *path, enum untrusted_links links);

/* An O_PATH descriptor for the directory @path under @root, or -1. */
int untrusted_folder(const char *root, const char *path);

#endif /* _STACKPROF_UNTRUSTED_H */
