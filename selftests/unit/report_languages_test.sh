#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Frames of Python, Java and JavaScript in reports: the choice of frames, and their labels.
# shellcheck source=selftests/unit/reports/lib.sh
. "$(dirname "$0")/reports/lib.sh"

languages()
{
	make-recording languages.data <"$fixtures/languages.txt"
	stackprof report languages.data "$@"
}

test_mixed_frames_replace_the_interpreter()
{
	prints languages -f folded <<-'END'
	gc;start_thread;collect 35
	java;start_thread;shop.Main.run_[java];shop.Cart.add_[java] 20
	node;_start;? render (/srv/a b.js)_[js];stub_[j] 5
	python;_start;<module> (app.py)_[py];Cart.total (app.py)_[py];add 30
	python;_start;<module> (app.py)_[py];Cart.total (app.py)_[py];write;entry_[k] 10
	END
}

test_runtime_frames_keep_stacks_that_have_none()
{
	prints languages -f folded --frames runtime <<-'END'
	gc;start_thread;collect 35
	java;shop.Main.run_[java];shop.Cart.add_[java] 20
	node;? render (/srv/a b.js)_[js] 5
	python;<module> (app.py)_[py];Cart.total (app.py)_[py] 40
	END
}

test_native_frames()
{
	prints languages -f folded --frames native <<-'END'
	gc;start_thread;collect 35
	java;start_thread 20
	node;_start;stub_[j] 5
	python;_start;eval;eval;add 30
	python;_start;eval;eval;write;entry_[k] 10
	END
}

test_no_view_hides_a_guess_or_a_cut()
{
	printf '%s\n' '1 1 1/1 a main ?i:eval f%f.py%1%1@py' \
		'2 1 1/1 a !depth i:eval g%f.py%1%1@py k:!bad-frame k:copy' | make-recording odd.data
	says '^a;main;\? eval;f ' stackprof report odd.data -f folded
	says '^a;\[cut:depth\];g \(f.py\)_\[py\];\[cut:bad-frame\] 2$' \
		stackprof report odd.data -f folded --frames runtime
}

test_lines_are_added_where_there_are_any()
{
	prints languages -f folded --lines --pid 20,30 --inline <<-'END'
	gc;start_thread (main.c:10);collect (main.c:10);mark (inline.h:20)_[i] 35
	java;start_thread (main.c:10);shop.Main.run (shop/Main.java:12)_[java];shop.Cart.add (shop/Cart.java:7)_[java] 20
	node;_start;? render (/srv/a b.js:3)_[js];stub_[j] 5
	END
}

test_text_leads_with_the_languages()
{
	languages >text
	prints grep -A3 -m1 '^Hottest' text <<-'END'
	Hottest Python and Java and JavaScript functions, each with the native code that it calls

	    self    total      samples  function
	  40.00%   40.00%           40  Cart.total (app.py)_[py]
	END
	says '^ +35.00% +35  \(outside any of them\)' cat text
}

test_names_cannot_pass_for_marks()
{
	printf '%s\n' '1 1 1/1 a fake_[java] real_[py]%a;b\n\033.py%1%1@py' | make-recording odd.data
	prints stackprof report odd.data -f folded \
		<<<'a;fake_[java\x5d;real_[py\x5d (a:b\x0a\x1b.py)_[py] 1'
}

test_script_names_no_generated_code_as_the_kernel_is()
{
	languages -f script --pid 30 | sed -n '2,3s/^\t *[0-9a-f]* //p' >frames
	prints cat frames <<-'END'
	stub+0x4 (/tmp/perf-30.map)
	? render_[js]+0x4 (/srv/a\x20b.js)
	END
}

run_tests
