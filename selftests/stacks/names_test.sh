#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Frames get the names of the code that really ran, whatever becomes of its file.
# shellcheck disable=SC2016,SC2317
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

export NAMES=$PROGRAMS/names

record() {
	use_trigger
	stackprof record -- "$@"
	stackprof report --format folded -o folded
}

# For code that cannot ask for a sample. At a low rate, an emulated machine still gets on.
record_by_clock() {
	profile -F 199 -- "$@"
}

expect_none() {
	! grep -E "$1" folded || fail "those stacks match $1"
}

# expect_own_names [SAMPLES]: the threads "first" and "second" ran alpha and beta.
expect_own_names() {
	echo "$MAIN;spin_alpha ${1:-1}" | expect_exactly first
	echo "$MAIN;spin_beta ${1:-1}" | expect_exactly second
}

# replace_with COMMANDS: runs ./program as alpha, and after COMMANDS as beta.
replace_with() {
	cp "$NAMES/alpha" program
	ln -s program first
	ln -s program second
	record sh -ec "./first; $1; ./second; rm program"
	expect_own_names
}

short_processes_with_one_pid() {
	[ -e /proc/sys/kernel/ns_last_pid ] || skip "the next pid cannot be set"
	ln -s "$NAMES/alpha" first
	ln -s "$NAMES/beta" second
	record unshare -pf sh -c 'for i in $(seq 25); do
		for program in first second; do
			echo 99 >/proc/sys/kernel/ns_last_pid
			./$program
		done
	done'
	expect_own_names 25
}

containers_that_are_gone() {
	mkdir inside
	cp "$NAMES/beta" inside/first
	record unshare -mpf sh -ec 'mount -t tmpfs none inside
		cd inside
		cp "$NAMES/alpha" first
		./first
		mkdir lower upper work merged
		cp "$NAMES/alpha" lower/second
		mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none merged
		cp "$NAMES/beta" merged/second
		merged/second'
	expect_own_names
}

deleted_binary() {
	replace_with 'rm program; cp "$NAMES/beta" program'
}

binary_renamed_over() {
	replace_with 'cp "$NAMES/beta" new; mv new program'
}

# The old contents are gone for good, so the recorder has to have seen them.
binary_rewritten_in_place() {
	replace_with 'until grep -q " table=[1-9].*/program$" /proc/stackprof/objects; do sleep 0.1; done
		cat "$NAMES/beta" >program'
}

program_in_a_memfd() {
	record "$NAMES/host" memfd "$NAMES/alpha"
	echo "$MAIN;spin_alpha" | expect_exactly "$(cut -d ';' -f 1 folded)"
}

two_libraries_at_one_address() {
	record "$NAMES/host" dlopen first "$NAMES/alpha.so" second "$NAMES/beta.so"
	echo "$MAIN;run_libraries;main;spin_alpha" | expect_exactly first
	echo "$MAIN;run_libraries;main;spin_beta" | expect_exactly second
}

stripped_file_and_its_debug_file() {
	cp "$NAMES/stripped" .
	record ./stripped
	echo 'stripped;__libc_start_main;libc.so.6;stripped;stripped' | expect_exactly stripped
	grep -q ";stripped+0x$(<"$NAMES/stripped.start") 1\$" folded
	cp "$NAMES/stripped.debug" .
	record ./stripped
	echo "$MAIN;spin_alpha" | expect_exactly stripped
}

demangled_with_inline_frames_on_request() {
	record "$NAMES/class"
	echo "$MAIN;shapes::box<long>::grow" | expect_exactly class
	analyse --inline
	echo "$MAIN;shapes::box<long>::grow;shapes::box<long>::touch_[i];sample_here_[i]" |
		expect_exactly class
}

vdso_and_plt() {
	record_by_clock "$NAMES/host" vdso
	expect_stacks ';call_vdso;clock_gettime;[^;]*[^]](;|$)' ';clock_gettime;__[a-z]*_clock_gettime'
	expect_none 'call_vdso;host\+0x'
}

# The code keeps no frame, so its callers are guesses, which differ between the ABIs.
expect_jit_name() {
	expect samples "$(count .)" -eq 1
	expect_stacks . '^host;.*;later code_\[j\]$' 1
}

holds_a_tmp() {
	[ -n "$(find "/proc/$1/fd" -lname /tmp)" ]
}

# A container's map can be found only if the process lives until its first sample is read.
perf_map_in_a_container() {
	hold_jit unshare -mpf sh -ec 'mount -t tmpfs none /tmp; "$NAMES/host" jit'
	expect_jit_name
}

# hold_jit COMMAND...: records it, and lets it end once the recorder has seen it.
hold_jit() {
	touch hold
	use_trigger
	background stackprof record -- "$@"
	wait_for holds_a_tmp "$JOB"
	rm hold
	wait "$JOB"
	analyse
}

perf_map_written_at_exit() {
	hold_jit sh -c 'echo $$ >pid; exec "$NAMES/host" jit late'
	rm "/tmp/perf-$(<pid).map"
	expect_jit_name
}

unnamed_jit_code_gets_advice() {
	record "$NAMES/host" jit
	! stackprof report 2>&1 | grep 'shown as \[jit\]' || fail "advice for code that has a name"
	record "$NAMES/host" jit never
	stackprof report >text 2>&1
	grep -q 'shown as \[jit\].*perf-PID.map' text || fail "no advice: $(cat text)"
}

jit_code_in_a_huge_page() {
	echo 1 >/proc/sys/vm/nr_hugepages 2>/dev/null || skip "no huge pages"
	[ "$(</proc/sys/vm/nr_hugepages)" = 1 ] || skip "no huge page is free"
	at_exit 'echo 0 >/proc/sys/vm/nr_hugepages'
	record "$NAMES/host" jit huge
	expect_jit_name
}

recorder_in_a_pid_namespace() {
	use_trigger
	unshare -pf stackprof record -- sh -c 'echo $$ >pid; exec "$NAMES/host" jit'
	rm "/tmp/perf-$(<pid).map"
	analyse --pid "$(<pid)"
	expect_jit_name
}

jit_processes_with_one_pid() {
	[ -e /proc/sys/kernel/ns_last_pid ] || skip "the next pid cannot be set"
	ln -s "$NAMES/host" first
	ln -s first second
	record sh -ec 'for program in first second; do
		echo 30000 >/proc/sys/kernel/ns_last_pid
		./$program jit early $program
	done'
	rm /tmp/perf-30001.map
	expect_stacks '^first;' ';(first|\? (first|second))_\[j\]$' 1
	expect_stacks '^second;' ';(second|\? (first|second))_\[j\]$' 1
}

library_swapped_during_a_spill() {
	cp "$NAMES/alpha.so" "$NAMES/beta.so" .
	record "$NAMES/host" swap ./alpha.so ./beta.so
	expect_stacks ';lock_mappings;' ';(\[cut:no-mapping\]|via_spin_alpha);lock_mappings;' 1
}

has_named_bpf() {
	stackprof report --format=folded >folded 2>/dev/null &&
		[ "$(count "^$1;.*;bpf_prog_[0-9a-f]{16}")" -ge 20 ]
}

# The second is loaded where the first was. Each runs until the recorder has a name for it.
bpf_programs_loaded_meanwhile() {
	[ "$(cat /proc/sys/net/core/bpf_jit_kallsyms)" = 1 ] || skip "BPF programs have no symbols"
	background stackprof record -F 199 -- "$NAMES/host" bpf first second
	for name in first second; do
		wait_for has_named_bpf $name
		touch $name
	done
	wait "$JOB"
	analyse
	for name in first second; do
		expect_stacks "^$name;.*;bpf_prog_[0-9a-f]{16}" ";bpf_prog_[0-9a-f]*_${name}_\\[k\\]"
	done
}

module_replaced_by_another() {
	load_test_module names_first
	at_exit 'rmmod names_other'
	cp "$(command -v bash)" first
	ln first second
	record_by_clock sh -ec './first -c "echo >/sys/module/names_first/parameters/spin"
		rmmod names_first
		insmod "$0/names_other.ko"
		./second -c "echo >/sys/module/names_other/parameters/spin"' "$HERE"
	expect_stacks '^first;.*spin_in_' spin_in_first
	expect_stacks '^second;.*spin_in_' spin_in_other
}

# They spin while they are loaded, and are gone before the recorder reads a sample.
brief_modules_keep_their_names() {
	ln -s "$(command -v insmod)" first
	ln -s first second
	record_by_clock bash -ec 'kill -STOP $PPID; for pair in first:first second:other; do
		(exec -a insmod "./${pair%:*}" "$0/names_${pair#*:}.ko" spin=1)
		rmmod "names_${pair#*:}"
	done; kill -CONT $PPID' "$HERE"
	expect_stacks '^first;.*(spin_in_|;names_(first|other))' spin_in_first
	expect_stacks '^second;.*(spin_in_|;names_(first|other))' spin_in_other
}

hidden_kernel_addresses() {
	at_exit "echo $(</proc/sys/kernel/kptr_restrict) >/proc/sys/kernel/kptr_restrict"
	echo 2 >/proc/sys/kernel/kptr_restrict
	record_by_clock dd if=/dev/urandom of=/dev/null bs=1M count=30 status=none 2>errors
	expect_stacks '^dd;.*\[unknown\]_\[k\]' .
	expect_none '[^]]_\[k\]'
	expect "messages about kptr_restrict" "$(grep -c kptr_restrict errors)" -eq 1
}

# As containers and sandboxes do.
masked_kernel_symbols() {
	mount --bind /dev/null /proc/kallsyms
	at_exit "umount /proc/kallsyms"
	record_by_clock dd if=/dev/urandom of=/dev/null bs=1M count=30 status=none 2>errors
	expect_stacks '^dd;.*;vfs_read_\[k\];' .
	expect "lines of our own ($(<errors))" "$(wc -l <errors)" -eq 1
}

run_tests short_processes_with_one_pid containers_that_are_gone deleted_binary \
	binary_renamed_over binary_rewritten_in_place program_in_a_memfd \
	two_libraries_at_one_address stripped_file_and_its_debug_file \
	demangled_with_inline_frames_on_request vdso_and_plt perf_map_in_a_container \
	perf_map_written_at_exit unnamed_jit_code_gets_advice jit_code_in_a_huge_page \
	recorder_in_a_pid_namespace \
	jit_processes_with_one_pid library_swapped_during_a_spill bpf_programs_loaded_meanwhile \
	module_replaced_by_another brief_modules_keep_their_names hidden_kernel_addresses \
	masked_kernel_symbols
