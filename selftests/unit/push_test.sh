#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# stackprof push, against the stand-in for both kinds of store. The recorder's side is tested in
# selftests/sessions/push_test.sh, and a real Collector in selftests/host.
# shellcheck disable=SC2317
# shellcheck source=selftests/unit/reports/lib.sh
. "$(dirname "$0")/reports/lib.sh"

ID=0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
POD=0f3c5e1a-7b2d-4c6e-9a10-5d8e7f6a4b3c
SECRET=s3cr3t-t0ken
QUEUED=0
unset STACKPROF_PUSH_CREDENTIALS SSL_CERT_FILE

eventually()
{
	local deadline=$((SECONDS + 120))

	until "$@"; do
		((SECONDS < deadline)) || return
		sleep 0.02
	done
}

# store [OPTION...] [ANSWER...]: starts one in place of the last, and sets OTLP and PYROSCOPE.
store()
{
	local scheme=http

	[ -z "${STORE:-}" ] || kill "$STORE"
	rm -rf store
	"$fixtures/../../store.py" store "$@" 2>store.log &
	STORE=$!
	trap 'kill $STORE $(jobs -p) 2>/dev/null || :' EXIT
	eventually test -e store/port
	[ "${1:-}" != --tls ] || scheme=https
	PORT=$(<store/port)
	OTLP=otlp+$scheme://127.0.0.1:$PORT PYROSCOPE=pyroscope+$scheme://127.0.0.1:$PORT
}

# fresh FILE: a recording of standard input, new enough for Pyroscope.
fresh()
{
	{ echo "start $(date +%s) 100"; grep -v '^start '; } | make-recording "$1"
}

# three_services FILE: 1, 20 and 300 samples, which go to Pyroscope in that order.
three_services()
{
	fresh "$1" <<-END
	cgroup /c.service
	300 1000000 3/3 c main
	cgroup /a.service
	1 1000000 1/1 a main
	cgroup /b.service
	20 1000000 2/2 b main
	END
}

# enqueue FILE SAMPLES: as a recorder would.
enqueue()
{
	mkdir -p .q.unsent/files
	chmod 700 .q.unsent
	install -m 644 "$1" .q.unsent/incoming
	QUEUED=$((QUEUED + 1))
	mv .q.unsent/incoming "$(printf .q.unsent/files/%010d-%d-0 $QUEUED "$2")"
}

arrived() { awk -F '\t' '{ sum += $4 } END { print sum + 0 }' store/samples; }
has_arrived() { [ "$(arrived)" = "$1" ]; }
answers() { cut -f 2 store/requests | xargs; }
has_requests() { [ "$(wc -l <store/requests)" -ge "$1" ]; }
lacks() { ! grep -E -- "$@"; }
counts() { xargs <.q.unsent/counts; }

# ends STATUS PATTERN COMMAND...: the last line that it prints matches. All are kept in "log".
ends()
{
	local status=0

	"${@:3}" >log 2>&1 || status=$?
	[ "$status" = "$1" ] && tail -n 1 log | grep -qE -- "$2" && return
	echo "status $status"
	cat log
	return 1
}

# What the store has, as folded stacks; and our own report without its marks.
their_stacks()
{
	sed -E 's/.*thread(.name)?="([^"]*)"[^\t]*\t([^\t]*)\t([0-9]+).*/\2;\3 \4/' store/samples |
		awk '{ n = $NF; sub(/ [0-9]+$/, ""); sum[$0] += n }
		     END { for (stack in sum) print stack, sum[stack] }' | sort
}

our_stacks()
{
	stackprof report --format folded --inline "$@" | sed -E 's/( \([^;]*\))?_\[[a-z]+\]//g' | sort
}

test_both_stores_get_the_stacks_of_the_report()
{
	local url

	fresh a.data <"$fixtures/mixed.txt"
	fresh b.data <"$fixtures/languages.txt"
	store
	for url in "$OTLP" "$PYROSCOPE"; do
		: >store/samples
		ends 0 'push: 200 samples sent, 0 refused, 0 dropped$' stackprof push "$url" ./?.data
		our_stacks a.data b.data | prints their_stacks
	done
}

labelled()
{
	fresh a.data <<-END
	note host web1
	note kernel 6.1.0
	note architecture aarch64
	label env test
	label team shop
	cgroup /system.slice/nginx.service
	3 1000000 10/11 worker main
	cgroup /kubepods/pod$POD/$ID
	5 2000000 20/20 app main
	cgroup /
	2 500000 2/2 kthreadd k:kthreadd
	END
}

test_otlp_resources()
{
	local all='env="prod" host.arch="arm64" host.name="web1"'
	local os='os.type="linux" os.version="6.1.0"' program='process.executable.path="/usr/bin/program"'

	labelled
	store
	stackprof push -q --label env=prod "$OTLP" a.data
	prints cut -f 2 store/samples <<-END
	$all $os process.linux.cgroup="/" process.pid=2 service.name="kernel" team="shop" \
thread.id=2 thread.name="kthreadd"
	$all $os $program process.linux.cgroup="/system.slice/nginx.service" process.pid=10 \
service.name="nginx" systemd.unit.name="nginx.service" team="shop" thread.id=11 thread.name="worker"
	container.id="$ID" $all k8s.pod.uid="$POD" $os $program \
process.linux.cgroup="/kubepods/pod$POD/$ID" process.pid=20 service.name="program" team="shop" \
thread.id=20 thread.name="app"
	END
	# As in the report, the counts follow the weights and add up to the samples.
	prints cut -f 1,4 store/samples <<-END
	samples/count per 1400000 cpu	1
	samples/count per 1400000 cpu	2
	samples/count per 1400000 cpu	7
	END
}

test_pyroscope_series()
{
	labelled
	store
	stackprof push -q --label env=prod "$PYROSCOPE" a.data
	prints cut -f 2,4,5 store/samples <<-END
	cgroup="/" env="prod" host="web1" service_name="kernel" team="shop" thread="kthreadd"	2	1000000
	cgroup="/system.slice/nginx.service" env="prod" host="web1" service_name="nginx" team="shop" \
thread="worker" unit="nginx.service"	3	3000000
	cgroup="/kubepods/pod$POD/$ID" container="$ID" env="prod" host="web1" pod="$POD" \
service_name="program" team="shop" thread="app"	5	10000000
	END
	: >store/samples
	stackprof push -q --label service.name=shop "$PYROSCOPE" a.data
	stackprof push -q --label service_name=shop "$OTLP" a.data
	prints grep -c ' service[._]name="shop"' store/samples <<<6
}

test_pprof_labels()
{
	labelled
	stackprof report a.data -o a.pb.gz
	"$fixtures/../../store.py" --print a.pb.gz >listed
	prints cut -f 2 listed <<-END
	cgroup="/system.slice/nginx.service" env="test" pid=10 team="shop" thread="worker" tid=11 \
unit="nginx.service"
	cgroup="/kubepods/pod$POD/$ID" container="$ID" env="test" pid=20 pod="$POD" team="shop" \
thread="app" tid=20
	cgroup="/" env="test" pid=2 team="shop" thread="kthreadd" tid=2
	END
}

test_each_event_has_its_type()
{
	fresh alloc.data <<-END
	event alloc bytes 4096
	event alloc-calls calls 4096
	2 5000 1/1 a main malloc
	use 1
	2 7 1/1 a main malloc
	END
	fresh others.data <<-END
	event wall nanoseconds wall
	event off-cpu nanoseconds off-cpu
	event syscalls:sys_enter_fsync hits 1
	1 900 1/1 a main !asleep
	use 1
	1 800 1/1 a main !runnable
	use 2
	2 3 1/1 a main
	END
	store
	stackprof push -q "$OTLP" alloc.data others.data
	stackprof push -q "$PYROSCOPE" alloc.data others.data
	for name in alloc others; do
		stackprof report $name.data -o $name.pb.gz
		"$fixtures/../../store.py" --print $name.pb.gz >>store/samples
	done
	all='samples/count wall/nanoseconds off_cpu/nanoseconds syscalls:sys_enter_fsync/count'
	prints cut -f 1,3- store/samples <<-END
	alloc_space/bytes per 4096 space	main;malloc	10000
	alloc_objects/count per 4096 space	main;malloc	14
	wall/nanoseconds per 1000000 wall	main;[asleep]	900
	off_cpu/nanoseconds	main;[runnable]	800
	syscalls:sys_enter_fsync/count per 1 syscalls:sys_enter_fsync	main	6
	alloc_space/bytes	main;malloc	10000
	alloc_objects/count	main;malloc	14
	samples/count wall/nanoseconds	main;[asleep]	1	900
	samples/count off_cpu/nanoseconds	main;[runnable]	1	800
	samples/count syscalls_sys_enter_fsync/count	main	6	6
	alloc_objects/count alloc_space/bytes	main;malloc	0	10000
	alloc_objects/count alloc_space/bytes	main;malloc	14	0
	$all	main;[asleep]	1	900	0	0
	$all	main;[runnable]	1	0	800	0
	$all	main	6	0	0	6
	END
}

test_labels_and_names_stay_text()
{
	local odd='a,b=c} {"d" &from=1#%41 é' url

	{ printf 'cgroup /a{b,c}\\040d.service/%03000d\n' 0; cat "$fixtures/hostile.txt"; } |
		fresh a.data
	store
	for url in "$OTLP" "$PYROSCOPE"; do
		: >store/samples
		ends 0 '55 samples sent' stackprof push --label "app.io/name=$odd" --label 'a-b=x&y' \
			--label a.b=z --label __name__=mine --label $'lines=1\r\nHost: 2' "$url" a.data
		has_arrived 55
		prints grep -cF "name=\"${odd//\"/\\\"}\"" store/samples <<<10
		prints grep -cF 'lines="1\\x0d\\x0aHost: 2"' store/samples <<<10
		says 'main;semi;colon;leaf|main;new\\x0aline\\x0d;leaf' cat store/samples
	done
	says 'a_b="x&y" a_b_="z" .* label___name__="mine" .* service_name="a_b_c__d"' cat store/samples
}

test_large_profiles_are_split()
{
	awk 'BEGIN { for (i = 0; i < 16100; i++) print "1 1000 1/1 a f" i % 130, "g" int(i / 130) }' |
		fresh many.data
	awk 'BEGIN { for (i = 0; i < 1500; i++) printf "1 1000 1/1 a main f%03000d\n", i }' |
		fresh wide.data
	store
	ends 0 '17600 samples sent' stackprof push "$PYROSCOPE" many.data wide.data
	our_stacks many.data wide.data | prints their_stacks

	store --max-bytes 1000000
	ends 0 '1500 samples sent' stackprof push "$OTLP" wide.data
	our_stacks wide.data | prints their_stacks
}

test_passing_faults_are_outlasted()
{
	three_services a.data
	store ok 429:1 ok limited 500
	ends 0 '321 samples sent' stackprof push "$PYROSCOPE" a.data
	has_arrived 321
	prints answers <<<'ok 429:1 ok limited 500 ok'
	says 'asks for a pause of 1 s: status 429' cat log
	# No load can make a pause shorter. The second back-off is at least half of 1 s.
	awk '(NR == 3 && $1 - last < 1) || (NR == 6 && $1 - last < 0.5) { exit 1 } { last = $1 }' \
		store/requests

	store 503 ok 502 ok 504
	ends 0 '300 samples sent' stackprof push "$OTLP" mixed.data mixed.data mixed.data
	has_arrived 300
}

test_a_lost_answer_sends_twice()
{
	store lost
	ends 0 '100 samples sent' stackprof push "$OTLP" mixed.data
	has_arrived 200
}

test_giving_up_says_what_is_left()
{
	three_services a.data
	store ok 429:3600
	ends 1 '1 samples sent, 0 refused, 0 dropped; 420 not sent, from a.data on' \
		stackprof push "$PYROSCOPE" a.data mixed.data
	prints answers <<<'ok 429:3600'

	store
	echo hang >store/answer
	ends 1 '; 100 not sent' stackprof push --timeout 0.2 --retry-for 0.1 "$OTLP" mixed.data
	says 'cannot send to .*: .*([Tt]imed out|[Tt]imeout)' cat log

	kill "$STORE"
	wait "$STORE" || :
	ends 1 '; 100 not sent' stackprof push --retry-for 0.1 "$OTLP" mixed.data
	says 'cannot send to .*onnect' cat log
}

test_refusals_are_counted_and_not_repeated()
{
	three_services a.data
	store 400 500 413 page 307 partial
	ends 1 '100 samples sent, 100 partly accepted, 500 refused, 0 dropped$' \
		stackprof push -q "$OTLP" mixed.data{,,,,,,}
	prints answers <<<'400 500 413 page 307 partial ok'
	says 'refused 100 samples of mixed.data: status 400: as planned$' cat log
	says 'status 307, a redirect, which is not followed' cat log
	says 'only a part of 100 samples of mixed.data: status 200: 1 rejected: over quota' cat log

	store ok 422 page
	ends 1 '1 samples sent, 320 refused' stackprof push "$PYROSCOPE" a.data
}

test_certificates_are_verified()
{
	for name in ours other; do
		openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=store \
			-addext subjectAltName=IP:127.0.0.1 -keyout $name.key -out $name.pem 2>log
	done
	cat ours.key ours.pem >server.pem
	store --tls server.pem
	ends 1 '; 100 not sent' stackprof push "$OTLP" mixed.data
	says certificate cat log
	ends 1 '; 100 not sent' stackprof push --ca-file other.pem "$OTLP" mixed.data
	ends 1 '; 100 not sent' stackprof push --ca-file ours.pem "${OTLP/127.0.0.1/localhost}" mixed.data
	enqueue mixed.data 100
	ends 1 '; 100 wait in' stackprof push "$OTLP" .q.unsent
	[ ! -s store/requests ]
	ends 0 '100 samples sent' stackprof push --ca-file ours.pem "$OTLP" .q.unsent
	SSL_CERT_FILE=ours.pem ends 0 '100 samples sent' stackprof push "$OTLP" mixed.data
	has_arrived 200
	refuses 1 'ours.key has no certificate' stackprof push --ca-file ours.key "$OTLP" mixed.data
}

test_credentials_as_people_save_them()
{
	local text

	umask 077
	store
	for text in "$SECRET" "\xef\xbb\xbf $SECRET \r\n\r\n" "\"$SECRET\"\n" "Bearer $SECRET\n" \
		"# ours\r\nauthorization:Bearer $SECRET\r\n" "Authorization=\"Bearer $SECRET\""; do
		printf %b "$text" >token
		stackprof push -q --credentials token "$OTLP" mixed.data
	done
	STACKPROF_PUSH_CREDENTIALS=$SECRET stackprof push -q "$OTLP" mixed.data
	printf '12345:p@ss: w=rd\nX-Scope-OrgID: shop\n' >token
	STACKPROF_PUSH_CREDENTIALS=other stackprof push -q --credentials token "$OTLP" mixed.data
	cut -f 6,7 store/requests | uniq -c | awk '{ $1 = $1 } 1' >seen
	prints cat seen <<-END
	7 Bearer $SECRET
	1 Basic $(printf '12345:p@ss: w=rd' | base64) shop
	END

	for text in "TOKEN=$SECRET" "my $SECRET here" "$SECRET\n$SECRET" '\n' '\xff\xfea\0'; do
		printf %b "$text" >token
		refuses 1 '^stackprof: token(: line [12] | holds no| is not text)' \
			stackprof push --credentials token "$OTLP" mixed.data
		cat refused.err >>said.all
	done
	refuses 1 'that --credentials names: No such' stackprof push --credentials $SECRET "$OTLP" a
	cat refused.err >>said.all
	for text in "otlp+http://me:$SECRET@127.0.0.1:$PORT" "$OTLP/?key=$SECRET"; do
		refuses 2 'may have no user, password or query' stackprof push "$text" mixed.data
		cat refused.err >>said.all
	done
	echo echo >store/answer
	STACKPROF_PUSH_CREDENTIALS=$SECRET ends 1 '100 refused' stackprof push "$OTLP" mixed.data
	says 'status 401: Bearer \*\*\* is unknown \\x1b\[2J$' cat log
	lacks $SECRET said.all log
}

test_urls_as_people_type_them()
{
	local url

	store --prefix /in
	for url in "$OTLP/in" "$OTLP/in//" " OTLP+HTTP://LOCALHOST:$PORT/in"$'\r' \
		"$OTLP/in/v1development/profiles/"; do
		http_proxy=http://127.0.0.1:$PORT/proxy stackprof push -q "$url" mixed.data
	done
	prints cut -f 5 <(uniq -f 4 store/requests) <<</in/v1development/profiles
	has_arrived 400
	for url in "http://127.0.0.1:$PORT" "127.0.0.1:$PORT" "otlp://127.0.0.1:$PORT" otlp+http:// \
		"otlp+ftp://127.0.0.1:$PORT" otlp+http://127.0.0.1:{0,65536,port} mixed.data; do
		refuses 2 'is not otlp\+http://HOST:PORT or' stackprof push "$url" mixed.data
	done
	refuses 2 'no file given' stackprof push "$OTLP"
	refuses 2 'needs a queue' stackprof push --follow "$OTLP" .
}

test_a_bad_file_keeps_no_other_back()
{
	store
	refuses 1 'cannot open gone: No such' stackprof push "$OTLP" mixed.data gone
	refuses 1 'cannot open the queue .gone.unsent' stackprof push "$OTLP" .gone.unsent
	stackprof report mixed.data -o a.pb.gz
	ends 1 '100 samples sent' stackprof push "$OTLP" a.pb.gz mixed.data
	says 'a.pb.gz is not a stackprof recording' cat log
	mkdir folder
	cp mixed.data a.pb.gz folder
	ends 0 '100 samples sent' stackprof push "$OTLP" folder/
	has_arrived 200
}

test_a_killed_sender_is_followed_where_it_was()
{
	three_services a.data
	enqueue a.data 321
	enqueue a.data 321
	store ok hang
	stackprof push --timeout 1h "$PYROSCOPE" .q.unsent &
	eventually has_requests 2
	says '^CapEff:.0+$' cat /proc/$!/status
	says '^NoNewPrivs:.1$' cat /proc/$!/status
	says '^Uid:(.[1-9][0-9]*){4}$' cat /proc/$!/status
	refuses 1 'another sender is at work' stackprof push "$PYROSCOPE" .q.unsent
	kill -KILL $!
	wait $! 2>/dev/null || :
	# Also to another kind of store, and with other labels.
	ends 0 '641 samples sent' stackprof push --label service.name=x "$OTLP" .q.unsent/
	has_arrived 642
	prints counts <<<'sent 642 partial 0 refused 0 damaged 0 dropped 0'
	prints ls .q.unsent/files </dev/null
}

test_a_follower_takes_files_as_they_come()
{
	store 400
	stackprof push --follow "$OTLP" .q.unsent 2>log &
	eventually test -e .q.unsent/counts
	enqueue mixed.data 100
	# The first chunk of this one has 60 samples.
	head -c -20 mixed.data >cut.data
	enqueue cut.data 100
	enqueue /dev/null 7
	enqueue mixed.data 100
	eventually has_arrived 160
	echo 503:3600 >store/answer
	enqueue mixed.data 100
	eventually has_requests 4
	kill -TERM $!
	wait $!
	says 'push: 160 samples sent, 100 refused, 47 dropped; 100 wait in .q.unsent$' cat log
	prints counts <<<'sent 160 partial 0 refused 100 damaged 47 dropped 0'
}

test_other_commands_load_nothing_for_it()
{
	says libcurl ldd "$STACKPROF_BIN/stackprof-push"
	ldd "$STACKPROF_BIN"/stackprof{,-cat} >libraries
	lacks 'libcurl|libssl|libprotobuf' libraries
}

run_tests
