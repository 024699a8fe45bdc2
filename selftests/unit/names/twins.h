/* SPDX-License-Identifier: GPL-2.0 */
#include <sys/cdefs.h>

extern volatile int sink;
void sum_orders(void);
void holder(int rare);
