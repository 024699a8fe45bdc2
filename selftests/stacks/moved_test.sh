#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Code that is not where the loader put it still has its file's table and names.
# subsets: module
# shellcheck source=selftests/scenes.sh
. "$(dirname "$0")/scenes.sh"

scenes() {
	record_scenes -- "$PROGRAMS/moved" moved-all moved-page moved-library archived
}

text_in_anonymous_memory() {
	shared scenes
	variants='all page'
	# Elsewhere a library starts with its text, so nothing comes before it to tell by.
	[ "$(uname -m)" != x86_64 ] || variants="$variants library"
	for variant in $variants; do
		echo "$MAIN;moved;through;leaf" | expect_exactly "moved-$variant"
	done
}

member_of_an_archive() {
	shared scenes
	echo "$MAIN;archived;through;leaf" | expect_exactly archived
}

run_tests text_in_anonymous_memory member_of_an_archive
