#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Samples that trace-cmd or stackprof-save has saved, with no tool at hand.
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"

# Writes ./busy PROGRAM, which runs it for 600 samples, however slow the machine is. Those
# could all fall in its start, so it also gets a third of a second in user mode.
write_busy() {
	cat >busy <<'END'
#!/bin/sh
get_taken() {
	while read -r key taken && [ "$key" != taken ]; do :; done </proc/stackprof/stats
}
"$PROGRAMS/$1" 120000 &
get_taken
enough=$((taken + 600))
ticks=0
while [ "$taken" -lt $enough ] || [ "$ticks" -lt 33 ] && [ -e /proc/$!/exe ]; do
	sleep 1
	get_taken
	read -r _ _ _ _ _ _ _ _ _ _ _ _ _ ticks _ </proc/$!/stat
done
kill $!
END
	chmod +x busy
}

# A chain cannot get past libc, which keeps no frames, so look only between our own.
expect_names() {
	expect_stacks ';(\? )?callback(;|$)' '^framed;'
	expect "chains of several frames" "$(count '(;|\? )main;(\? )?a;(\? )?b;')" -ge 10
	expect "kernel stacks" "$(count 'ksys_read_\[k\];vfs_read_\[k\];.*read_(iter_)?zero')" -ge 10
}

# In the module's own order: kernel frames leaf first, and a user frame as id and offset.
expect_text() {
	trace-cmd report >text 2>complaints
	! grep -E 'stackprof|FAILED TO PARSE' complaints || fail "the formats do not parse"
	! grep -m 3 'FAILED TO PARSE' text || fail "the formats do not parse"
	expect "named kernel stacks" \
		"$(grep -Ec 'comm=framed .* kernel\([0-9]+,root\)=.* vfs_read ksys_read ' text)" -ge 10
	id=$(sed -n 's|.*stackprof_object: *id=\([0-9]*\) .*/framed$|\1|p' text | head -n 1)
	expect "user stacks" \
		"$(grep -Ec "user\([^)]*\)=.*(( \?)? $(printf %x "$id")[0-9a-f]{8}){3}" text)" -ge 10
}

trace_cmd_records() {
	need trace-cmd
	write_busy
	set_setting enable 1
	# On a slow machine, trace-cmd's own start fills the module's ring, which nobody reads.
	trace-cmd record -e stackprof sh -c "echo >$INSTANCE/trace; ./busy framed" >/dev/null 2>&1
	set_setting enable 0
	expect_text
	grep -m 1 -E 'comm=framed .* kernel=\{.*\} root user=\{.*#[0-9]+\+0x' "$INSTANCE/trace" |
		grep -q '+0x[0-9a-f]*/0x' || fail "the kernel's own text lacks names"

	mv trace.dat stackprof.data
	analyse
	expect_names
	expect "samples" "$(value samples)" -eq "$(grep -c 'stackprof_sample:' text)"
	stackprof-cat stackprof.data >script
	expect "blocks" "$(grep -c ' cpu-clock: *$' script)" -eq "$(value samples)"
	grep -q ' callback+0x.*/framed)' script || fail "stackprof-cat names no callback"
}

# Both buffers are on for the whole run, so each holds every sample.
instances_count_once() {
	need trace-cmd
	write_busy
	trace-cmd record --file-version 6 -o stackprof.data -e stackprof -B second -e stackprof \
		sh -c "echo 1 >$PROC/enable; ./busy framed; echo 0 >$PROC/enable" \
		>/dev/null 2>&1
	analyse
	expect_names
	expect "samples" "$(value samples)" -eq "$(value samples "$PROC/stats")"
	expect "lost" "$(value lost)" -eq 0
}

stream_is_saved() {
	write_busy
	stackprof-save stackprof.data ./busy framed
	! is_sampling || fail "sampling is still on"
	analyse
	expect_names
	expect "samples" "$(value samples)" -eq "$(value samples "$PROC/stats")"
	expect "lost" "$(value lost)" -eq 0

	echo 8 >"$INSTANCE/buffer_size_kb"
	status=0
	stackprof-save stackprof.data sh -c './busy framed; exit 7' || status=$?
	expect "status" "$status" -eq 7
	analyse
	expect "lost to a small ring" "$(value lost)" -gt 0
	expect "taken" "$(value taken)" -eq "$(value taken "$PROC/stats")"
}

saved_stream_is_private() {
	echo precious >victim
	ln -s victim link
	expect_error 1 'symbolic link' stackprof-save link true
	expect "the link's target" "$(cat victim)" = precious
	chmod 644 victim
	stackprof-save victim true
	expect mode "$(stat -c %a victim)" = 600
	expect files "$(echo victim*)" = victim
}

# The two builds have the same size, and a copy has another time.
sysroot_goes_by_build_id() {
	use_trigger
	mkdir -p "root$PWD"
	cp "$PROGRAMS/names/alpha" program
	cp "$PROGRAMS/names/beta" "root$PWD/program"
	truncate -s 1M program "root$PWD/program"
	stackprof-save stackprof.data ./program
	analyse --sysroot root 2>/dev/null
	expect_stacks '^program;' ';program\+0x[0-9a-f]*$' 1
	cp program "root$PWD"
	analyse --sysroot root 2>/dev/null
	expect_stacks '^program;' ';spin_alpha$' 1
}

# The chunks of a recording are one zstd stream, which has no end.
decompress() {
	offset=16
	while length=$(od -An -tu4 --endian=little -j "$offset" -N 4 "$1") && [ -n "$length" ]; do
		tail -c +$((offset + 13)) "$1" | head -c $((length))
		offset=$((offset + 12 + length))
	done 2>/dev/null | zstd -dcq 2>/dev/null || true
}

stack_bytes_stay_secret() {
	need trace-cmd zstd
	write_busy
	secret=planted-$$-secret
	raw=$TRACEFS/instances/raw
	mkdir "$raw"
	at_exit "rmdir $raw"
	echo 1 >"$raw/events/stackprof/enable"

	set_setting enable 1
	SECRET=$secret STACKPROF_CACHE=$PWD/cache trace-cmd record --compression none -e stackprof \
		stackprof record -- ./busy chain >/dev/null 2>&1
	set_setting enable 0
	analyse
	expect "spills" "$(value spilled)" -gt 0
	stackprof report -i trace.dat --comm chain --format stats >traced
	expect "whole stacks of chain in trace.dat" "$(value whole traced)" -gt 0

	for cpu in "$raw"/per_cpu/cpu*; do
		dd if="$cpu/trace_pipe_raw" iflag=nonblock bs=64k 2>/dev/null || true
	done >pages
	decompress stackprof.data >records
	for file in trace.dat pages records; do
		grep -aq programs/chain "$file" || fail "$file cannot be searched"
		! grep -aq "$secret" "$file" || fail "the secret is in $file"
	done
}

run_tests trace_cmd_records stack_bytes_stay_secret saved_stream_is_private \
	${STACKPROF_SLOW:+instances_count_once stream_is_saved sysroot_goes_by_build_id}
