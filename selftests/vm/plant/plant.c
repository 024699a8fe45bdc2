// SPDX-License-Identifier: GPL-2.0
/* Plants the faults that the harness must notice. */
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/string.h>

static char *fault = "";
module_param(fault, charp, 0);
MODULE_PARM_DESC(fault, "warning, leak or overrun");

static void *block;

static int __init plant_init(void)
{
	int i;

	WARN(!strcmp(fault, "warning"), "planted warning\n");

	/* Many, since a stale pointer on some stack can hide one. */
	for (i = 0; i < 64 && !strcmp(fault, "leak"); i++)
		WRITE_ONCE(block, kmalloc(64, GFP_KERNEL));

	if (!strcmp(fault, "overrun")) {
		char *bytes = kzalloc(40, GFP_KERNEL);

		if (!bytes)
			return -ENOMEM;
		OPTIMIZER_HIDE_VAR(bytes);
		READ_ONCE(bytes[40]);
		kfree(bytes);
	}
	return 0;
}
module_init(plant_init);

MODULE_DESCRIPTION("Planted faults for testing the test harness");
MODULE_LICENSE("GPL");
