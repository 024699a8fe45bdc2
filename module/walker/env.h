/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The little that the user walker needs from its surroundings, in the kernel
 * and in the tools. A window is a range of the stack that may be loaded from
 * directly: user memory for the module, a copy of it for everyone else.
 */
#ifndef _STACKPROF_WALKER_ENV_H
#define _STACKPROF_WALKER_ENV_H

#ifdef __KERNEL__

#include <linux/bits.h>
#include <linux/compiler.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/types.h>
#include <linux/uaccess.h>

#define sp_noinline noinline

/* Page faults are off. No function may be called until the window is closed. */
#define sp_window_open(at, size) \
	user_read_access_begin((const void __user *)(unsigned long)(at), size)
#define sp_window_close() user_read_access_end()
#define sp_window_load(word, at, fault) \
	unsafe_get_user(word, (const unsigned long __user *)(unsigned long)(at), fault)
/* Where to load a checked @address from. Even a mispredicted check leads to no kernel memory. */
#define sp_window_place(address, bias) ((unsigned long)(address) << 8 >> 8)

#else

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "module/walker/types.h"

#define sp_noinline __attribute_noinline__

#define sp_window_open(at, size) ((void)(at), (void)(size), true)
#define sp_window_close() do { } while (0)
#define sp_window_load(word, at, fault) \
	do { \
		if (!memcpy(&(word), (const void *)(unsigned long)(at), sizeof(long))) \
			goto fault; \
	} while (0)
#define sp_window_place(address, bias) ((address) + (bias))

#endif

#endif /* _STACKPROF_WALKER_ENV_H */
