# SPDX-License-Identifier: GPL-2.0
# Input for make-recording: -v stacks=N distinct stacks of 32 frames, of which they share only 11.
BEGIN {
	srand(1)
	for (i = 0; i < stacks; i++) {
		line = "1 1000000 1/" (1 + i % 4) " many main"
		for (depth = 1; depth < 32; depth++)
			line = line (depth < 11 ? " g" depth "_" i % 10 : " f" int(3000 * rand()))
		print line
	}
}
