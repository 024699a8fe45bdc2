#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# From a function to its line: the hottest lines of the text report, and stackprof annotate.
# shellcheck source=selftests/unit/reports/lib.sh
. "$(dirname "$0")/reports/lib.sh"
# shellcheck source=selftests/unit/reports/hot.sh
. "$fixtures/hot.sh"

# The first row of the table "Hottest lines" in what a command prints.
hottest()
{
	"$@" | awk '/^Hottest lines/ { table = 1 } table && /%/ && !done { print; done = 1 }'
}

is_on_top()
{
	record_hot "$1"
	says "/$hot\)" hottest stackprof report --lines
	says "/$hot\)" hottest stackprof report
	says "% +$hot  .*HOT" hottest stackprof annotate work
	stackprof annotate work >listing
	says "^ *(100|[6-9][0-9])\.[0-9]+% +[0-9.]+% +${hot#*:}  .*HOT" cat listing
	prints sed -n /Warning/p listing </dev/null
	[ "$1" = py ] || says "^ *[0-9.]+% +[0-9.]+% +[0-9a-f]+  [a-z]+ .* $hot\$" cat listing
}

test_c() { is_on_top c; }
test_cxx() { is_on_top cc; }
test_python() { is_on_top py; }
slow_test_go() { is_on_top go; }
slow_test_rust() { is_on_top rs; }

test_what_has_no_line_goes_to_the_programs_line()
{
	make-recording lines.data <<-'END'
	8 1 1/1 a main%m.c%3%1 sum%m.c%9%7|next%/usr/include/c++/12/list%70%69
	4 1 1/1 a main%m.c%4%1 read%%0%0@libc k:vfs_read%%0%0
	2 1 1/1 a start%start.c%5%1@libc stripped%%0%0 memcpy%%0%0@libc
	2 1 1/1 a main%m.c%5%1 ?memset%memset.S%8%1@libc
	END
	stackprof report lines.data --lines >text
	prints grep -A7 -m1 '^Hottest' text <<-'END'
	Hottest lines, each with the code without lines that it calls

	    self    total      samples  function
	  50.00%   50.00%            8  sum (m.c:9)  (program)
	  25.00%   25.00%            4  main (m.c:4)  (program)
	  12.50%   12.50%            2  ? memset (memset.S:8)  (libc.so.6)
	  12.50%                     2  (no line is known)

	END
}

test_a_guess_counts_under_its_function()
{
	printf '%s\n' '3 1 1/1 a main f' '1 1 1/1 a main ?f' | make-recording guess.data
	says '^ *100.00% +100.00% +4  f \[25% guessed\]  ' stackprof report guess.data
	says '^ *100.00% +100.00%  f \[25% guessed\]$' stackprof report guess.data
	says '>f \[25% guessed\] \(4 samples' stackprof report guess.data -f svg
	says "In 25.00% of it, the function's frame is a guess" stackprof annotate -i guess.data f
	prints stackprof report guess.data -f folded <<<$'a;main;? f 1\na;main;f 3'
}

test_recursion_counts_once()
{
	echo '2 1 1/1 a f%m.c%3%1 f%m.c%3%1|f%m.c%3%1' | make-recording stackprof.data
	stackprof annotate f >listing
	says '^100.00% of the profile in total .*, and 100.00% by itself' cat listing
	says '^ 100.00%  100.00%  m.c:3$' cat listing
}

record_cart()
{
	printf '%b\n' '\0357\0273\0277class Cart:\r' '\tdef total(self):' '\t\tn = 0' \
		'\t\tn += add("\033[2J")' '\t\twrite(n)' >app.py
	sed "s/^start .*/start $(($(date +%s) + 2)) 100/" "$fixtures/languages.txt" |
		make-recording stackprof.data
}

test_annotate_a_language()
{
	local typed

	record_cart
	stackprof annotate total >listing
	prints sed -n "/^Cart.total/,\$p" listing <<-'END'
	Cart.total  (app.py)
	40.00% of the profile in total (40 samples), and 40.00% by itself (40).
	The shares below are of that total.

	Hottest lines

	    self    total
	  75.00%   75.00%  app.py:4  n += add("\x1b[2J")
	  25.00%   25.00%  app.py:5  write(n)

	Source ./app.py

	    self    total   line
	                       1  class Cart:
	                       2          def total(self):
	                       3                  n = 0
	  75.00%   75.00%      4                  n += add("\x1b[2J")
	  25.00%   25.00%      5                  write(n)
	END
	for typed in Cart.total 'Cart.t*' ' Cart.total (app.py)_[py]'; do
		prints stackprof annotate "$typed" <listing
	done
	refuses 1 "'Cart.totl'; did you mean 'Cart.total'" stackprof annotate Cart.totl
	says 'is not the source that ran: there are samples at line 9' stackprof annotate '<module>'
	says 'shop/Cart.java is not shown: it is not here' stackprof annotate Cart.add
	mkdir -p elsewhere/shop
	seq -f 'line %g' 7 >elsewhere/shop/Cart.java
	says '100.00% +7  line 7$' stackprof annotate Cart.add --source-dir elsewhere
}

test_only_source_code_is_read()
{
	echo secret | tee credentials >private.py
	ln -s credentials link.py
	printf '1 1 1/1 a f%%%s%%1%%0@py\n' credentials link.py private.py | make-recording stackprof.data
	stackprof annotate f >listing
	prints grep -c 'does not look like source' listing <<<2
	# Only root can read what is another's.
	[ "$(id -u)" = 0 ] || return 0
	chmod 600 private.py
	SUDO_UID=4321 stackprof annotate f >listing
	prints grep -o "secret\|another user's private file" listing <<<"another user's private file"
}

test_what_did_not_run_is_told()
{
	record_hot c
	cp -p hot hot.ran
	sed -i '1i /* One more line. */' hot.c
	says 'hot.c is not the source that ran: it was changed .*, and (mix|work) does not start' \
		stackprof annotate work
	sed -i 1d hot.c
	says 'hot.c may not be the source that ran: it was changed' stackprof annotate work

	gcc -O1 -g -o hot hot.c
	stackprof annotate work >listing
	says 'hot is not the file that ran: its build id' cat listing
	says '% +[0-9a-f]+  work\+0x' cat listing
	says 'Instructions of work, into which it is inlined, from hot.ran' \
		stackprof annotate mix --binary hot.ran
	says '100.00% +[0-9a-f]+  call 0x[0-9a-f]+ <work>' stackprof annotate main --binary hot.ran
}

# The recording has only addresses, as it has of a kernel, which KASLR has moved.
test_other_machines_and_a_vmlinux()
{
	local machine instruction start id

	while read -r machine instruction; do
		printf '%s\n' '.globl _stext, f' '_stext: .type f, @function' "f: $instruction" \
			"$instruction" '.size f, . - f' >code.s
		"$machine-linux-gnu-as" -g -o code.o code.s
		"$machine-linux-gnu-ld" --build-id -e f -o vmlinux code.o
		id=$(readelf -n vmlinux | sed -n 's/.*Build ID: //p')
		start=ffffffff9a000000
		printf '%s\n' "binary kernel [kernel.kallsyms] 8 little $start $id" \
			"1 1 1/1 a k:f%%0%0=$start" | make-recording stackprof.data
		stackprof annotate f --binary vmlinux >listing
		says "^ 100.00%  100.00% $start  ${instruction%% *} .* code.s:3\$" cat listing
		says '^ 100.00%  100.00% +3  f: ' cat listing
	done <<-'END'
	x86_64 vpdpbusd %zmm1, %zmm2, %zmm3
	aarch64 madd x0, x1, x2, x3
	s390x msgr %r1, %r2
	END
	says 'that ran is not running here' stackprof annotate f
}

run_tests
