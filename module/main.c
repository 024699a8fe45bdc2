// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>

#include "module/arch/arch.h"
#include "module/object/object.h"
#include "module/procfs/procfs.h"
#include "module/sample/tally.h"
#include "module/session/builtin.h"
#include "module/session/session.h"
#include "module/tracefs/stream.h"

static void tear_down(void)
{
	sp_builtin_exit();
	sp_objects_exit();
	sp_tallies_exit();
	sp_stream_exit();
	sp_sessions_exit();
}

static int __init stackprof_init(void)
{
	int err;

	err = sp_arch_init() ?: sp_sessions_init();
	if (err)
		return err;
	err = sp_objects_init(sp_stream_object);
	if (err)
		goto exit_sessions;
	err = sp_stream_init();
	if (err)
		goto exit_objects;

	/* Each file is live as soon as it exists, so a failure may find sampling on. */
	err = sp_procfs_init();
	if (err)
		tear_down();
	return err;

exit_objects:
	sp_objects_exit();
exit_sessions:
	sp_sessions_exit();
	return err;
}

static void __exit stackprof_exit(void)
{
	sp_procfs_exit();
	tear_down();
}

module_init(stackprof_init);
module_exit(stackprof_exit);

MODULE_DESCRIPTION("Sampling profiler that walks whole stacks without frame pointers");
MODULE_LICENSE("GPL");
