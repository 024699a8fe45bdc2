#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# PLT entries are named after what they call. The truth is where objdump says that a call goes.
# shellcheck source=selftests/unit/names/lib.sh
. "$(dirname "$0")/names/lib.sh"

CALLEES=(first second third chosen)

# assemble CALL [AS-OPTION]: CALL is a format for a call through the PLT.
assemble()
{
	local name

	printf '.globl %s; .type %s, %%function; %s: nop\n' first{,,} second{,,} third{,,} |
		"${prefix}as" ${2:+"$2"} -o callees.o
	{
		echo '.text; .globl _start; .type _start, %function; _start:'
		for name in "${CALLEES[@]}"; do
			# shellcheck disable=SC2059
			printf "via_$name: $1\n" "$name"
		done
		echo '.type resolver, %function; .type chosen, %gnu_indirect_function'
		echo 'resolver: chosen: nop; .size resolver, . - resolver; .size chosen, . - chosen'
	} | "${prefix}as" ${2:+"$2"} -o caller.o
}

# target_of NAME OFFSET
target_of()
{
	local target

	target=$("${prefix}objdump" -d --no-show-raw-insn linked |
		sed -n "/^ *$(at linked "via_$1"):/s/.*[[:space:],]\([0-9a-f]*\) <.*/\1/p")
	printf '%x\n' $((0x${target:?} + $2))
}

# check LINKER OPTION...
check()
{
	local name addresses=() expected=() imports=6

	"$@" caller.o callees.so -o linked
	for name in "${CALLEES[@]}"; do
		addresses+=("$(target_of "$name" 0)" "$(target_of "$name" "$last_byte")")
		expected+=("$name@plt" "$name@plt")
	done
	is "$*" "${expected[*]}" probe linked "${addresses[@]}"
	"${prefix}strip" linked -o bare
	drop_sections bare
	is "$*: no section headers" "${expected[*]:0:imports}" probe bare "${addresses[@]:0:imports}"
}

# check_linkers EMULATION LINKER...
check_linkers()
{
	local linker

	"${prefix}ld" -m "$1" -shared callees.o -o callees.so
	for linker in "${@:2}"; do
		check "$linker" -m "$1" -shared
		check "$linker" -m "$1"
	done
	"${prefix}ld" -m "$1" -static caller.o callees.o -o linked
	is "$1: static ifunc" chosen@plt probe linked "$(target_of chosen 0)"
}

# lazy_entry: the middle of the second entry after the header of .plt.
lazy_entry()
{
	printf '%x\n' $((0x$(readelf -SW linked | sed -n 's/.* \.plt  *PROGBITS *\([^ ]*\).*/\1/p') + 40))
}

# check_lazy LINKER OPTION...: with branch tracking, .plt has a second entry for each function.
check_lazy()
{
	check "$@"
	is "$*: lazy half" "$(readelf -rW linked | awk '/JU?MP_SLOT/ && ++n == 2 { print $5 }')@plt" \
		probe linked "$(lazy_entry)"
}

prefix=x86_64-linux-gnu- last_byte=15
assemble 'call %s@PLT'
check_linkers elf_x86_64 ld.bfd ld.gold ld.lld ld.mold
check_lazy ld.bfd -shared -z ibtplt
check_lazy ld.lld -shared -z force-ibt 2>/dev/null
check ld.lld -shared -z retpolineplt
check ld.bfd -shared -z now

echo 'int puts(const char *); void *keep(void) { return puts; }
	int via_puts(void) { return puts(""); }' >taken.c
for linker in bfd mold; do
	gcc -O2 -fPIC -shared -fuse-ld=$linker taken.c -o linked
	strip linked -o bare
	is "$linker: .plt.got" puts@plt probe bare \
		"$(objdump -d --disassemble=via_puts linked | awk '/jmp/ { print $(NF - 1) }')"
done

assemble 'call %s@PLT' --32
check_linkers elf_i386 ld.bfd ld.gold ld.lld ld.mold
check_lazy ld.bfd -m elf_i386 -shared -z ibtplt

prefix=aarch64-linux-gnu-
assemble 'bl %s'
check_linkers aarch64linux ${prefix}ld.bfd ${prefix}ld.gold ld.lld ld.mold
last_byte=23
check ${prefix}ld.bfd -z force-bti -z pac-plt 2>/dev/null
check ld.lld -shared -z pac-plt 2>/dev/null

prefix=s390x-linux-gnu- last_byte=15
assemble 'brasl %%r14, %s@PLT'
check_linkers elf64_s390 ${prefix}ld.bfd ${prefix}ld.gold ld.mold

# SuperH calls through a register, but objdump knows its one linker's entries.
prefix=sh4-linux-gnu-
CALLEES=(first second third)
assemble '.align 2; .long %s@PLT'
${prefix}ld -shared callees.o -o callees.so
for option in -shared -no-pie; do
	${prefix}ld $option caller.o callees.so -o linked
	${prefix}objdump -d linked | sed -n 's/^\(.*\) <\(.*@plt\)>:$/\1 \2/p' | sort -k 2 >entries
	mapfile -t addresses < <(while read -r start _; do
		printf '%x\n' $((0x$start)) $((0x$start + 27))
	done <entries)
	is "sh $option" "$(echo {first,second,third}@plt{,})" probe linked "${addresses[@]}"
done

# check_vdso PREFIX JUMP
check_vdso()
{
	"$1as" -o vdso.o <<-END
		body: .cfi_startproc; .skip 400; .cfi_endproc
		.skip 70000
		.globl __vdso_time; .weak time; .type __vdso_time, %function; .type time, %function
		__vdso_time: time: $2 body
		.size __vdso_time, . - time; .size time, . - time
	END
	"$1ld" -shared vdso.o -o linked
	"$1strip" linked -o bare
	is "${1%%-*}: a vDSO entry that only jumps names its body" "__vdso_time __vdso_time" \
		probe -v bare "$(at linked time)" "$(at linked body 399)"
}
check_vdso x86_64-linux-gnu- jmp
check_vdso aarch64-linux-gnu- b
check_vdso s390x-linux-gnu- jg
finish
