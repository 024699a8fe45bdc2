#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Each runtime at real work, from its first instruction: how many stacks are whole and named.
# tier: full
# subsets: runtimes
# guests: x86_64-6.1
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"
SUBJECTS=$PROGRAMS/runtimes
# shellcheck source=selftests/runtimes.sh
. "$HERE/runtimes.sh"

record() {
	stackprof record -F 299 -- "$@" >output 2>&1 || fail "$(tail -n 20 output)"
}

cpython_runs_its_tests() {
	use_python
	[ -e /usr/lib/python3.11/test/test_generators.py ] || skip "no libpython3.11-testsuite"
	record "$PYTHON" -m unittest -q test.test_generators test.test_coroutines test.test_functools \
		test.test_contextlib test.test_exceptions.NameErrorTests test.test_heapq test.test_descr
	is_whole 99 '_\[py\]'
}

javac_compiles_a_package() {
	use_java
	[ -e /usr/lib/jvm/openjdk-17/src.zip ] || skip "no openjdk-17-source"
	unzip -q /usr/lib/jvm/openjdk-17/src.zip 'java.logging/java/util/logging/*'
	record "${JAVA}c" -nowarn -proc:none --patch-module java.logging=java.logging -d classes \
		java.logging/java/util/logging/*.java
	is_whole 97 '_\[java\]'
}

tsc_compiles_a_program() {
	use_node
	cat >program.ts <<-'END'
		export function largest<T>(items: T[], size: (item: T) => number): T | undefined {
			return items.reduce((a, b) => size(a) >= size(b) ? a : b);
		}
	END
	record "$NODE" "$STACKPROF_NODE/nodejs/typescript/lib/tsc.js" --strict --lib es2020 program.ts
	is_whole 97 '_\[js\]'
}

go_compiles_packages() {
	export GOROOT=/usr/lib/go-1.19
	need "$GOROOT/pkg/tool/linux_amd64/compile"
	record "$GOROOT/pkg/tool/linux_amd64/compile" -std -p go/parser -o parser.a \
		"$GOROOT"/src/go/parser/interface.go "$GOROOT"/src/go/parser/parser.go \
		"$GOROOT"/src/go/parser/resolver.go
	is_whole 99 ';runtime.main;'
}

run_tests cpython_runs_its_tests javac_compiles_a_package tsc_compiles_a_program go_compiles_packages
