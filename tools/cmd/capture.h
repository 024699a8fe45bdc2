/* SPDX-License-Identifier: GPL-2.0 */
/* From the start of sampling to a finished file: what record and count both do. */
#ifndef _STACKPROF_CAPTURE_H
#define _STACKPROF_CAPTURE_H

#include "tools/push/feeder.h"
#include "tools/session/request.h"

/**
 * struct capture_options - start from CAPTURE_INIT
 * @request: what to sample
 * @path: the output
 * @duration: in nanoseconds, or 0
 * @rotate: nanoseconds to a file, or 0
 * @keep: with @rotate, how many files to keep; 0 for all
 * @run_as: who runs the command
 * @tags: from --label; see tags.h
 * @feeder: where else the files go
 * @quiet: print no summary
 */
struct capture_options {
	struct request request;
	const char *path;
	u64 duration;
	u64 rotate;
	u32 keep;
	struct account run_as;
	GTree *tags;
	struct feeder_options feeder;
	bool quiet;
};

#define CAPTURE_INIT	{ .request = REQUEST_INIT, .path = "stackprof.data" }

/* Appends the options for targets, duration and output to an array of struct cli_option. */
void capture_common_options(struct capture_options *capture, GArray *options);

/* @command ends with NULL, and may be empty. Returns the exit status. */
int capture_run(struct capture_options *options, char **command);

#endif /* _STACKPROF_CAPTURE_H */
