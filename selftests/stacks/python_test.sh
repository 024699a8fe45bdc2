#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Python's own frames, among the native ones.
# subsets: runtimes
# shellcheck source=selftests/lib.sh
. "$(dirname "$0")/lib.sh"
SUBJECTS=$PROGRAMS/runtimes
# shellcheck source=selftests/runtimes.sh
. "$HERE/runtimes.sh"

agrees_with_tracebacks() {
	use_python
	check_python "$PYTHON" fork
	stackprof report >text
	grep -A 3 -m 1 '^Hottest' text | tail -n 1 | grep -Eq '% +[0-9]+  .*_\[py\]$' ||
		fail "the report does not lead with Python: $(head -n 12 text)"
}

hot_line_is_found() {
	use_python
	finds_hot_line hot.py "$PYTHON" -S "$SUBJECTS/hot.py"
}

# A library without its table is walked by the recorder, when Python's frames have long changed.
spilled_samples_keep_their_frames() {
	use_python
	mkfifo go
	start_recording -- "$PYTHON" -S -c 'import os
def squeeze():
    import _bz2
    while not os.path.exists("stop"):
        _bz2.BZ2Compressor().compress(os.urandom(1000000))
open("loaded", "w").close()
open("go").read()
squeeze()'
	wait_for test -e loaded
	kill -STOP "$RECORDER"
	spilled=$(value all_spilled $PROC/stats)
	: >go
	wait_for has_spilled $((spilled + 30))
	: >stop
	kill -CONT "$RECORDER"
	wait "$RECORDER"
	analyse --user
	expect_stacks 'libbz2|BZ2_' '^python3;_start;[^?]*;<module> [^;]*;squeeze \(<string>\)_\[py\];[^?]*$'
}

has_table() {
	awk -v path="$1" '$NF == path && !/table=0( |$)/ { found = 1 } END { exit !found }' $PROC/objects
}

has_spilled() {
	[ "$(value all_spilled $PROC/stats)" -ge "$1" ]
}

brief_processes_are_named() {
	use_python
	jobs=5
	# On an emulated s390x, Python takes seconds to start.
	[ -z "${STACKPROF_SLOW:-}" ] || [ "$(uname -m)" = s390x ] || jobs=100
	echo 'import os, sys
for job in range(int(sys.argv[2])):
    os.waitpid(os.posix_spawn(sys.executable, [sys.executable, "-S", sys.argv[1], str(job)], {}), 0)' >jobs.py
	profile -- "$PYTHON" -S jobs.py "$SUBJECTS/brief.py" $jobs
	expect "jobs with their names" "$(grep -Eo ';job_[0-9]+ ' folded | sort -u | wc -l)" -eq $jobs
	expect "samples with a name missing" "$(count '\[unreadable\]')" -eq 0
}

# The recorder reads nothing until the process, its file and its mount namespace have gone.
container_that_has_gone_is_named() {
	use_python
	mkdir root
	mkfifo go
	cat >inside.py <<-'END'
		import os
		def only_in_the_container():
		    while not os.path.exists("stop"):
		        sum(range(1000))
		while not os.path.exists("loaded"):
		    sum(range(1000))
		open("go").read()
		only_in_the_container()
	END
	start_recording -a
	background unshare --mount --pid --fork sh -c "mount -t tmpfs none root &&
		cp '$(realpath "$PYTHON")' root/python && cp inside.py root && exec root/python -S root/inside.py"
	wait_for has_table "$PWD/root/python"
	kill -STOP "$RECORDER"
	: >loaded
	: >go
	take_more 300
	: >stop
	wait "$JOB"
	kill -CONT "$RECORDER"
	kill -INT "$RECORDER"
	wait "$RECORDER"
	analyse --user --lines
	expect_stacks ';only_in_the_container ' '^python;_start[^?]*;<module> \([^;]*inside.py:8\)_\[py\];only_in_the_container \([^;]*inside.py:[234]\)_\[py\]'
}

waits_have_python_frames() {
	use_python
	profile --off-cpu -- "$PYTHON" -S -c 'import time
def nap(): time.sleep(0.05)
nap()'
	expect "microseconds in nap" "$(count ';<module> [^;]*;nap \(<string>\)_\[py\];.*\[asleep\]$')" -ge 45000
}

# Only the version is changed, in a copy.
unknown_version_is_said_once() {
	use_python
	"$PYTHON" -S - "$(realpath "$PYTHON")" "$(readelf -W --dyn-syms "$PYTHON" | awk '$8 == "Py_Version" { print $2 }')" \
		"$(readelf -lW "$PYTHON" | awk '$1 == "LOAD" { print $3; exit }')" <<-'END'
		import sys
		image = bytearray(open(sys.argv[1], "rb").read())
		at = int(sys.argv[2], 16) - int(sys.argv[3], 16)
		image[at:at + 8] = (0x036300f0).to_bytes(8, sys.byteorder)
		open("future", "wb").write(image)
	END
	chmod +x future
	stackprof record -- ./future -S -c 'for i in range(2000000): pass' 2>errors
	analyse --user
	expect "notices" "$(grep -c 'future is walked as native code: CPython 3.99 is not among' errors)" -eq 1
	expect "Python's frames" "$(count '_\[py\]')" -eq 0
	expect_stacks EvalFrameDefault "^future;_start;[^?]*\$"
}

run_tests agrees_with_tracebacks hot_line_is_found spilled_samples_keep_their_frames \
	brief_processes_are_named container_that_has_gone_is_named waits_have_python_frames \
	unknown_version_is_said_once
