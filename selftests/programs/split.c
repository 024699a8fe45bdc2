// SPDX-License-Identifier: GPL-2.0
/* split [ROUNDS]: splits its time 60/30/10, in rounds that are far longer than a period. */
#include "spin.h"

#define TENTH	13000000UL

static FRAME void sixty(void)
{
	spin(6 * TENTH);
}

static FRAME void thirty(void)
{
	spin(3 * TENTH);
}

static FRAME void ten(void)
{
	spin(TENTH);
}

int main(int argc, char **argv)
{
	for (int round = 0; round < argument(argc, argv, 1, 3); round++) {
		sixty();
		thirty();
		ten();
	}
	return 0;
}
