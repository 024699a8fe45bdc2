#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Which symbol names an address, in files of every class, byte order, linker and language.
# shellcheck disable=SC2317
# shellcheck source=selftests/unit/names/lib.sh
. "$(dirname "$0")/names/lib.sh"

echo 'V1 {}; V2 {} V1;' >versions
cpp -P "$SOURCES/symbols.S" >symbols.s

# check_shapes TARGET PREFIX [AS-OPTION LD-OPTION]
check_shapes()
{
	local aliases unsized lost

	"$2as" ${3:+"$3"} symbols.s -o symbols.o
	"$2ld" ${4:+"$4"} -shared --hash-style=sysv --version-script versions symbols.o -o full.so
	"$2strip" full.so -o bare.so
	aliases=("$(at full.so read 15)" "$(at full.so free)" "$(at full.so memcmp)"
		 "$(at full.so after -1)")
	unsized=("$(at full.so unsized 15)" "$(at full.so unsized 20)")
	lost=$(at full.so unsized 16)

	is "$1: aliases and versions" "read free memcmp call" probe full.so "${aliases[@]}"
	is "$1: the same when stripped" "read free memcmp call" probe bare.so "${aliases[@]}"
	is "$1: a size is respected" "full.so+0x$(at full.so memcmp 16)" \
		probe full.so "$(at full.so memcmp 16)"
	is "$1: labels and nested symbols" "outer nested outer" \
		probe full.so "$(at full.so label)" "$(at full.so nested 7)" "$(at full.so nested 8)"
	is "$1: no size" "unsized full.so+0x$lost" probe full.so "${unsized[@]}"
	is "$1: a return address past the end" "read after" \
		probe -r full.so "$(at full.so free)" "$(at full.so after 16)"
	drop_sections bare.so
	is "$1: no section headers" "read free memcmp call unsized bare.so+0x$lost" \
		probe bare.so "${aliases[@]}" "${unsized[@]}"
}

check_shapes x86-64 x86_64-linux-gnu-
check_shapes i386 x86_64-linux-gnu- --32 -melf_i386
check_shapes arm64 aarch64-linux-gnu-
check_shapes s390x s390x-linux-gnu-
check_shapes sh sh4-linux-gnu-

# check_stripped OPTION...
check_stripped()
{
	local addresses

	gcc -O2 -rdynamic "$@" "$SOURCES/sample.c" -o full
	addresses=("$(at full hidden 3)" "$(at full exported 1)")
	is "$*" "hidden exported" probe full "${addresses[@]}"
	strip full -o bare
	is "$*: stripped" "bare+0x$(at full hidden) exported" probe bare "${addresses[@]}"
	drop_sections bare
	is "$*: no section headers" "bare+0x$(at full hidden) exported" probe bare "${addresses[@]}"
}

for linker in bfd gold lld mold; do
	check_stripped -fuse-ld=$linker -pie
	check_stripped -fuse-ld=$linker -no-pie
done
check_stripped -Wl,--no-eh-frame-hdr
check_stripped -m32

libc=$(realpath "$(gcc -print-file-name=libc.so.6)")
wanted=(fopen free malloc memcmp open qsort read strchr write)
mapfile -t addresses < <(for name in "${wanted[@]}"; do
	nm -D "$libc" | awk -v name="$name@@" 'index($3, name) == 1 { print $1 }'
done)
outermost()
{
	probe "$@" | sed 's/;[^ ]*//g'
}
is "libc with this machine's debug files" "${wanted[*]}" outermost "$libc" "${addresses[@]}"
is "libc without them" "${wanted[*]}" outermost -s . "$libc" "${addresses[@]}"

cat >main.go <<'END'
package main

type box struct{ n int }

//go:noinline
func (b *box) grow() { b.n++ }

func main() { new(box).grow() }
END
go=$("$SOURCES/../../vm/fetch-go" 1.19) || exit
# check_go OPTION...: cfi_go_test.sh checks every name, and the other versions.
check_go()
{
	local addresses

	"$go" build "$@" -o full main.go
	addresses=("$(at full 'main.(*box).grow')" "$(at full runtime.goexit.abi0 1)")
	is "Go $*" "main.(*box).grow runtime.goexit" outermost full "${addresses[@]}"
	strip full -o bare
	is "Go $*: stripped" "main.(*box).grow runtime.goexit" probe bare "${addresses[@]}"
	drop_sections bare
	is "Go $*: no section headers" "main.(*box).grow runtime.goexit" probe bare "${addresses[@]}"
}
check_go -buildmode=exe

if [ -n "${STACKPROF_SLOW:-}" ]; then
	check_go -buildmode=pie
	check_go -buildmode=pie "-ldflags=-linkmode=external -extldflags=-fuse-ld=lld"
	echo 'mod shapes { #[inline(never)] pub fn area() -> u32 { std::process::id() } }
		fn main() { println!("{}", shapes::area()); }' >demo.rs
	for option in -Copt-level=1 -Csymbol-mangling-version=v0; do
		rustc $option demo.rs
		is "Rust $option" demo::shapes::area probe demo "$(nm demo | awk '/6shapes4area/ { print $1 }')"
	done
fi
finish
