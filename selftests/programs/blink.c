// SPDX-License-Identifier: GPL-2.0
/* The shortest life that a program can have. It is linked with this as its entry point. */
#include <unistd.h>

int main(void)
{
	_exit(0);
}
