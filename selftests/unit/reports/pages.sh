# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The pages that drive_page.py uses, for tests that have sourced lib.sh and hot.sh.
# shellcheck disable=SC2154

make_hot_pages()
{
	local suffix

	for suffix in py go rs cc c; do
		record_hot $suffix
		stackprof report -o hot.$suffix.html
		echo "$hot" >hot.$suffix.line
	done
	sed -i '1i /* One more line. */' hot.c
	stackprof report -o changed.html
}

make_pages()
{
	make_hot_pages
	stackprof report mixed.data -o mixed.html
	make-recording languages.html <"$fixtures/languages.txt"
	yes '</script><img src=x onerror=alert(1)>' | head -n 12 >main.c || :
	make-recording odd.html <"$fixtures/hostile.txt"
	make-recording wall.html <"$fixtures/wall.txt"
	make-recording fleet.data <"$fixtures/fleet.txt"
	stackprof report fleet.data --by unit,comm -o fleet.html
	make-recording none.html </dev/null
	{
		printf '%s\n' '4463 1 1/1 a main busy' '1 1 1/1 a main one grok_a' \
			'2 1 1/1 a main two grok_b@libc' '1 1 1/1 a !depth f'
		seq -f '4 1 1/1 a main many leaf%g' 1000
	} | make-recording rare.html
	printf '%s\n' "3 1 1/1 a $(seq -s ' ' -f 'f%g' 300)" \
		"1 1 1/1 a long$(printf '_name%.0s' {1..100})" | make-recording deep.html
	make-recording events.html <<-'END'
	event cpu-clock nanoseconds
	event off-cpu nanoseconds off-cpu
	4 1000000 1/1 a main
	use 1
	3 2000000 1/1 a main k:schedule !asleep
	1 2000000 1/1 a main k:schedule !runnable
	losses 5 0
	END
	printf '%s 1000000 1/1 a main %s\n' 60 big 10 small 30 gone | make-recording before.data
	printf '%s 1000000 2/2 b main %s\n' 580 big 20 small | make-recording after.data
	stackprof diff before.data after.data -o diff.html
	awk -v stacks=500000 -f "$fixtures/scattered.awk" | make-recording big.html
}
