# SPDX-License-Identifier: GPL-2.0
# Input for make-recording: -v samples=N, going round -v stacks=N distinct stacks of 32 frames.
BEGIN {
	for (i = 0; i < samples; i++) {
		rest = i % stacks
		line = "1 1000000 1/" (1 + rest % 4) " many main"
		for (depth = 1; depth < 32; depth++) {
			if (depth % 5 == 0) {
				choice = rest % 10
				rest = int(rest / 10)
			}
			line = line " f" depth "_" choice + 0
		}
		print line
	}
}
