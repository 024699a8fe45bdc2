# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# What has to hold of each runtime's stacks, in a guest and under the ptrace sampler. The caller
# has fail() and SUBJECTS, the built programs/runtimes. Outside a guest it replaces record().
#
# The programs stop at chosen points, in a function "spin", and print their own stack at each.

# agree SPIN KEEP [OPTION...]: the stacks above the frame that matches SPIN are just those in
# "expected". Of both, only the frames that match KEEP count, and any cut or guess.
agree() {
	spin=$1 keep=$2
	shift 2
	stackprof report --format=folded --lines "$@" >lines
	# shellcheck disable=SC2016 # for awk
	filter='{
		stack = ""
		for (i = FILENAME == "lines" ? 2 : 1; i <= NF && $i !~ ENVIRON["spin"]; i++) {
			sub(/_\[i\]$/, "", $i)
			if ($i ~ ENVIRON["keep"] || $i ~ /^(\? |\[cut:)/)
				stack = stack ";" $i
		}
		if (i <= NF || FILENAME != "lines")
			print stack
	}'
	for side in expected lines; do
		spin=$spin keep=$keep awk -F ';' "$filter" $side | sort -u >$side.stacks
	done
	[ "$(wc -l <expected.stacks)" -ge 5 ] || fail "the program printed too few stacks"
	diff expected.stacks lines.stacks >differences ||
		fail "< the runtime's own, > ours: $(sed 's/^\(.\{150\}\).*\(.\{600\}\)/\1 ... \2/' differences)"
	stackprof report --format=folded --user >folded
}

# Whether some stack in "lines" has each of the frames of Node's own modules in "expected". V8
# names some of those by the property that holds them, so only their files and lines count.
has_frames_of_node() {
	for side in expected lines; do
		tr ';' '\n' <$side | grep -o '(node:[^ ]*)' | sort -u >$side.node
	done
	[ -s expected.node ] || fail "the program printed no frame of Node's"
	missing=$(comm -23 expected.node lines.node)
	[ -z "$missing" ] || fail "these frames of Node's own modules are missing: $missing"
}

# has PATTERN: a stack in "folded" matches, with no cut or guess.
has() {
	grep -Ev '\[cut:|;\? ' folded >sound || true
	grep -Eq -- "$1" sound || fail "no whole stack matches $1"
}

# check_python PYTHON [ARGUMENT...]
check_python() {
	python=$1
	shift
	record "$python" -S -B "$SUBJECTS/points.py" "$@" >expected
	agree '^spin ' '_\[py\]$'
	# The native frames stay between Python's, and its own stand in for the interpreter's.
	has '^[^;]*;_start;.*;Py_(Bytes|Run)Main;.*;from_c [^;]*_\[py\];[^()]*;hold [^;]*;([^()]*;)?spin '
	has '^[^;]*;(__)?(clone3?|thread_start|libc.so.6\+0x[0-9a-f]*);.*;from_c .*;spin '
	! grep -q 'EvalFrameDefault;.*;spin ' folded || fail "the interpreter shows"
	stackprof report --format=folded --frames=native >native
	grep -q EvalFrameDefault native || fail "--frames native lacks the interpreter"
	! grep -q '_\[py\]' native || fail "--frames native has Python's frames"
}

# check_java JAVA
check_java() {
	record "$1" --enable-native-access=ALL-UNNAMED -Xbatch -Xshare:auto -XX:CompileCommand=quiet \
		-XX:CompileCommand=dontinline,points.Points::hold -cp "$SUBJECTS/classes" \
		points.Points "$SUBJECTS/libpoints.so" >expected
	# A stack trace leaves out the classes that are made for lambdas.
	agree '^points.Points.spin' '^(points.Points(\$[A-Z][a-z]+)?[.]|java.lang.Thread[.]run ).*_\[java\]$'
	has 'Points.main_\[java\];points.Points.throughC_\[java\];Java_points_Points_throughC;.*;points.Points.fromC_\[java\];points.Points.throughC_\[java\];Java_points_Points_throughC;.*;points.Points.spin'
}

# check_node NODE
check_node() {
	record "$1" --allow-natives-syntax "$SUBJECTS/points.js" >expected
	agree '^spin ' '\(/.*_\[js\]$'
	has_frames_of_node
	has ';fromCxx [^;]*;.*Json.*;toJSON [^;]*;hold [^;]*;spin '
	has ';map \(<builtin>\)_\[js\];each '
}

# check_go PROGRAM
check_go() {
	record "$1" >expected
	agree '^main.spin ' '^(main[.][a-z]|sort[.]|runtime[.]main )' --inline
	to_main='^[^;]*;runtime.goexit;runtime.main;main.main;(main.repeat;)?'
	to_c='runtime.cgocall;runtime.asmcgocall;[^;]*through_c;through_c;(fromC;)?crosscall2;runtime.cgocallback;'
	has "$to_main.*;$to_c.*;main.fromC;.*;$to_c.*;main.fromC;main.hold;main.spin"
	has ";c_thread;.*crosscall2;runtime.cgocallback;.*;main.fromC;main.hold;main.spin"
	has "${to_main}main.viaC;.*;runtime.cgocall;runtime.asmcgocall;(.*;)?c_leaf "
	has "${to_main}main.trace;runtime.Stack;runtime.systemstack;"
	has '^[^;]*;runtime.goexit;[^;]*;main.grow;(main.deep;)+runtime.morestack;runtime.newstack;'
	has "${to_main}main.clock;time.Now;(time.runtimeNow;)?(time.now;)?(runtime.nanotime1|runtime.walltime|time.now);"
	has '^[^;]*;runtime.mcall;runtime.gosched_m;'
}

# The rest is for guests.

# each_version NAME CHECK [ARGUMENT...]: runs the check with the program of each version of
# python, java or node that STACKPROF_RUNTIMES lists, as words NAME-VERSION=FOLDER.
each_version() {
	name=$1 check=$2
	shift 2
	for entry in ${STACKPROF_RUNTIMES:-}; do
		[ "${entry%%-*}" = "$name" ] || continue
		version=${entry%%=*}
		echo "$version"
		"$check" "${entry#*=}/bin/$([ "$name" = python ] && echo "$version" | tr -d - || echo "$name")" "$@"
		checked=yes
	done
	[ -n "${checked:-}" ] || skip "no other version of $name was fetched"
}

# These set PYTHON, JAVA and NODE to Debian's, or skip.
# shellcheck disable=SC2034
use_python() {
	need /usr/bin/python3
	PYTHON=/usr/bin/python3
}

use_java() {
	for JAVA in /usr/lib/jvm/java-17-openjdk-*/bin/java; do
		need "$JAVA"
	done
	[ -d "$SUBJECTS/classes" ] || skip "HotSpot is not walked on this architecture"
}

use_node() {
	NODE=/usr/bin/node
	if [ -n "${STACKPROF_NODE:-}" ]; then
		NODE=$STACKPROF_NODE/bin/node
		export LD_LIBRARY_PATH="$STACKPROF_NODE/lib"
		[ -e /usr/share/nodejs/undici ] || cp -rsn "$STACKPROF_NODE/nodejs" /usr/share
	fi
	need "$NODE"
}

use_go() {
	[ -x "$SUBJECTS/points_go" ] || skip "Go's runtime is not walked on this architecture"
}

record() {
	stackprof record -- "$@"
}

taken() {
	awk '{ print substr($5, length("taken=") + 1) }' "$PROC/sessions"
}

# take_more COUNT: waits until the one session has taken that many more samples.
take_more() {
	wait_for has_taken $(($(taken) + $1))
}

# is_hottest SOURCE: the line of that file that says HOT is the leaf of most samples in "work".
is_hottest() {
	line=$(grep -n ' HOT$' "$SUBJECTS/$1" | cut -d : -f 1)
	stackprof report --format=folded --user --lines --inline --frames runtime --function '*work' |
		grep -F "$1" >folded
	hot=$(count "$1:$line\)[^;]*\$") all=$(count .)
	echo "$hot of $all samples are at $1:$line"
	expect "samples" "$all" -ge 100
	expect "samples at the hot line" $((hot * 100)) -ge $((all * 70))
}

# finds_hot_line SOURCE COMMAND...: as the recorder's command, and once it is running.
finds_hot_line() {
	source=$1
	shift
	start_recording -- "$@"
	wait_for test -e ready
	take_more 400
	: >stop
	wait "$RECORDER"
	is_hottest "$source"

	rm ready stop
	spin "$@"
	running=$JOB
	wait_for test -e ready
	start_recording -p "$running"
	take_more 400
	: >stop
	wait "$RECORDER"
	is_hottest "$source"
	# The first sample is as good as any, since the recorder has looked at the process.
	stackprof report --format script --user | awk -v RS= 'NR == 1 { exit /\[jit\]\+|\[cut:no-table/ }' ||
		fail "the first sample is not named"
}

# is_whole PERCENT MARK: that share of the user stacks has no cut, guess or frame without a name,
# and a good part of them has a frame that matches MARK.
is_whole() {
	stackprof report --format=folded --user >folded
	grep -Ev '\[cut:|;\? |\[jit\]_|\[unreadable\]' folded >sound || true
	all=$(count .) whole=$(count . sound) marked=$(count "$2" sound)
	echo "$whole of $all user stacks are whole and named; $marked have the language's frames"
	expect "samples" "$all" -ge 1000
	expect "samples in the language" $((marked * 4)) -ge "$all"
	[ $((whole * 100)) -ge $((all * $1)) ] || fail "under $1%; some others:
$(grep -vxFf sound folded | awk '{ print $NF, $0 }' | sort -rn | head -n 12 | sed 's/^\(.\{250\}\).*\(.\{200\}\)/\1 ... \2/')"
}
