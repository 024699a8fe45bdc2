#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Other programs read the reports: xmllint and gprof; and, slowly, those in reports/fetch-reader.
# shellcheck source=selftests/unit/reports/lib.sh
. "$(dirname "$0")/reports/lib.sh"

# The tooltips of an SVG file's boxes, as a strict parser sees them.
titles()
{
	xmllint --nonet --xpath '//*[local-name()="title"]/text()' "$1"
}

test_svg()
{
	stackprof report mixed.data -o mixed.svg
	says '^all \(100 samples, 100.00%\)$' titles mixed.svg
	says '^work \(23 samples, 23.00%\)$' titles mixed.svg
	says '"guess"><title>\? mix' cat mixed.svg
	says '"cut"><title>\[cut:depth' cat mixed.svg
	# After 17% of other threads, and 40% wide, on a width of 1180 that starts at 10.
	says '<title>compare .* x="210.6" .* width="471.5"' cat mixed.svg
	stackprof diff mixed.data mixed.data -o diff.svg
	xmllint --nonet --noout diff.svg
}

test_svg_with_hostile_names()
{
	make-recording odd.svg <"$fixtures/hostile.txt"
	says '^all \(55 samples' titles odd.svg
	[ "$(xmllint --nonet --xpath 'count(//*[local-name()="script" or local-name()="img"])' \
		odd.svg)" = 0 ]
}

# Builds ./program with the given flags, and sets hot, warm and main to frames in it.
build_program()
{
	local name address

	cat >program.c <<-'END'
	int hot(int x) { return x * x * x + 1; }
	int warm(int x) { return hot(x) + 2; }
	int main(int x) { return hot(x) + warm(x); }
	int _stext(void) { return 0; }
	END
	gcc -falign-functions=16 -o program program.c "$@"
	while read -r address _ name; do
		case $name in hot | warm | main | _stext)
			printf -v "$name" '%x' $((0x$address + ${slide:-0}))
		esac
	done < <(nm --defined-only program)
}

# shellcheck disable=SC2154
test_gprof_reads_a_pie()
{
	build_program -fPIE -pie -D_stext=other
	make-recording pie.data <<-END
	binary program /elsewhere/renamed 8 little 1000 $(readelf -n program | sed -n 's/.*Build ID: //p')
	70000 1000000 1/1 a start@libc main=$main warm=$warm hot=$hot
	5000 1000000 1/1 a start@libc main=$main hot=$hot
	25000 1000000 1/1 a start@libc main=$main warm=$warm k:fault
	9 1000000 1/1 a start@libc
	END
	stackprof report pie.data -f gmon --object ./program -o gmon.out
	says '^ *75.00 +75.00 +75.00 +75000 .* hot$' gprof -b -p program
	says '^ *25.00 +100.00 +25.00 +95000 .* warm$' gprof -b -p program
	says '70000/75000 +warm' gprof -b -qhot program
	stackprof report pie.data -f gmon | cmp - gmon.out
	refuses 1 'no samples are in program.*build id' stackprof report mixed.data -f gmon \
		--object program
}

# shellcheck disable=SC2154
test_gprof_reads_counts_from_a_moved_kernel()
{
	local slide=0x1a000000

	build_program -no-pie
	make-recording counts.data <<-END
	event calls calls
	binary kernel [kernel.kallsyms] 8 little $_stext
	1 5000000000 0/0 all k:warm=$warm k:hot=$hot
	1 7 0/0 all k:main=$main k:hot=$hot
	END
	stackprof report counts.data -f gmon --object program -o gmon.out
	says '7/5000000007 +main' gprof -b -q program
	stackprof report counts.data -f gmon --object kernel \
		--link-address "$(printf %#x $((0x$_stext - slide)))" | cmp - gmon.out
}

test_gmon_follows_word_size_and_byte_order()
{
	printf '%s\n' 'binary program /a 4 big 1000' '3 1000000 1/1 a f=1020' | make-recording be.data
	stackprof report be.data -f gmon | od -An -v -tx1 | tr -d ' \n' >hex
	says '^676d6f6e00000001(00){12}00000010220000102400000001000003e8.{32}0003$' cat hex
}

slow_test_pprof()
{
	local go

	go=$("$fixtures/../../vm/fetch-go" 1.19)
	stackprof report mixed.data -o mixed.pb.gz
	"$go" tool pprof -symbolize=none -raw mixed.pb.gz >raw
	says '^samples/count cpu/nanoseconds$' cat raw
	says '^1: 0x1000/0x4001000/0x0 /usr/bin/program 0123abcd \[FN\]' cat raw
	says ' add inline.h:20 ' cat raw
	says 'thread:\[worker\]' cat raw
	"$go" tool pprof -top -sample_index=samples mixed.pb.gz >top
	says '100% of 100 total' cat top
	says '^ +40 40.00% .* compare$' cat top
	says '^ +0 .* 23 23.00%  work$' cat top
	says ' \? mix$' cat top
	says ' 6  6.00%  \[cut:depth\]$' cat top
	make-recording odd.pb.gz <"$fixtures/hostile.txt"
	says '100% of 55 total' "$go" tool pprof -top -sample_index=samples odd.pb.gz
}

slow_test_pprof_of_two_events()
{
	local go

	go=$("$fixtures/../../vm/fetch-go" 1.19)
	stackprof report "$fixtures/../formats/2/recording.data" -o all.pb.gz
	says '^samples/count cpu/nanoseconds.dflt. page-faults/count off_cpu/nanoseconds$' \
		"$go" tool pprof -symbolize=none -raw all.pb.gz
	says '^ +300 .* touch$' "$go" tool pprof -top -sample_index=page-faults all.pb.gz
}

# Go's compiler inlines a hot function that is otherwise too large, if it finds the call's line.
slow_test_go_optimizes_by_our_profile()
{
	local go

	go=$("$fixtures/../../vm/fetch-go" 1.26)
	cp "$fixtures/hot/pgo.go" .
	"$go" build -o program pgo.go
	sampler stackprof.data ./program
	stackprof report -o cpu.pb.gz
	"$go" tool pprof -symbolize=none -raw cpu.pb.gz >raw
	says "main\.step \S+pgo\.go:[0-9:]+ s=$(grep -n '^func step' pgo.go | cut -d : -f 1)\b" cat raw
	says "of $(total stackprof.data) total" "$go" tool pprof -top -sample_index=samples cpu.pb.gz
	"$go" build -gcflags=-m -o program pgo.go 2>plain
	prints sed -n '/inlining call to step/p' plain </dev/null
	says 'inlining call to step' "$go" build -pgo=cpu.pb.gz -gcflags=-m -o program pgo.go
}

# collapses COMMAND...: it folds our script as we do. Each sample weighs 1, for any of them.
collapses()
{
	sed 's/ 1000000 / 1 /' "$fixtures/mixed.txt" | make-recording ones.data
	sed 's/ 1000000 / 1 /' "$fixtures/languages.txt" | make-recording languages.data
	stackprof script ones.data | "$@" >theirs
	prints stackprof report ones.data -f folded <theirs
	stackprof script languages.data --pid 10,30 | "$@" >theirs
	prints cat theirs <<-'END'
	node;_start;? render_[js];stub_[j] 5
	python;_start;<module>_[py];Cart.total_[py];add 30
	python;_start;<module>_[py];Cart.total_[py];write;entry_[k] 10
	END
}

slow_test_flamegraph()
{
	local folder

	folder=$("$fixtures/fetch-reader" flamegraph)
	collapses perl "$folder/stackcollapse-perf.pl" --all
	stackprof report mixed.data -f folded | perl "$folder/flamegraph.pl" >theirs.svg
	says '>all \(100 samples' cat theirs.svg
}

slow_test_inferno()
{
	local folder

	folder=$("$fixtures/fetch-reader" inferno)
	collapses "$folder/inferno-collapse-perf" --all
	stackprof report mixed.data -f folded | "$folder/inferno-flamegraph" >theirs.svg
	says '>all \(100 samples' cat theirs.svg
}

slow_test_firefox_profiler()
{
	local folder node

	node=$("$fixtures/../../vm/fetch-runtime" node-24)
	folder=$(PATH=$node/bin:$PATH "$fixtures/fetch-reader" firefox-profiler)
	make-recording languages.data <"$fixtures/languages.txt"
	stackprof script languages.data -o languages.script
	PATH=$node/bin:$folder:$PATH offline drive_profiler.py languages.script
}

slow_test_speedscope()
{
	local folder format

	folder=$("$fixtures/fetch-reader" speedscope)
	make-recording odd.data <"$fixtures/hostile.txt"
	for format in script folded; do
		stackprof report mixed.data -f "$format" -o "mixed.$format"
		stackprof report odd.data -f "$format" -o "odd.$format"
	done
	offline drive_speedscope.py "$folder"
}

run_tests
