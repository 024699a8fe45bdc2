/* SPDX-License-Identifier: GPL-2.0 */
/* How to reach a store: what push and record --push both take, and how they start the sender. */
#ifndef _STACKPROF_PUSH_OPTIONS_H
#define _STACKPROF_PUSH_OPTIONS_H

#include "tools/base/cli.h"

#define CREDENTIALS_VARIABLE	"STACKPROF_PUSH_CREDENTIALS"

/*
 * Set for the sender that a recorder starts. Its standard input is then a socket, to which it
 * writes a byte when it is ready. The recorder shuts that down for writing after its last file.
 */
#define ATTACHED_VARIABLE	"STACKPROF_PUSH_ATTACHED"

#define DEFAULT_TIMEOUT		(10 * NSEC_PER_SEC)
#define DEFAULT_RETRY_FOR	(30 * NSEC_PER_SEC)
/* Less, since somebody is waiting for the end, and what is not sent stays in the queue. */
#define DEFAULT_RETRY_AT_END	(15 * NSEC_PER_SEC)

/**
 * struct push_options - each may be zero
 * @url: as it was typed
 * @credentials: the path of a file
 * @ca_file: likewise
 * @timeout: for one request, in nanoseconds
 * @retry_for: how long to go on without an answer, once no more files are coming
 */
struct push_options {
	const char *url;
	const char *credentials;
	const char *ca_file;
	u64 timeout;
	u64 retry_for;
};

/* Appends the options for all but @push->url to an array of struct cli_option. */
void push_options_add(struct push_options *push, GArray *options);

/* Adds the words that give the same options to another process. */
void push_options_spell(const struct push_options *push, GStrvBuilder *words);

/* A new string, or NULL: the variable's value, which leaves the environment and /proc too. */
char *push_take_credentials(void);

/* A new string: the path of stackprof-push, which alone has the libraries for the network. */
char *push_program(GError **error);

#endif /* _STACKPROF_PUSH_OPTIONS_H */
