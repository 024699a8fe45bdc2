#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Cgroups and labels: what their names say, filtering and grouping by them, and merging them.
# shellcheck source=selftests/unit/reports/lib.sh
. "$(dirname "$0")/reports/lib.sh"

fleet()
{
	make-recording stackprof.data <"$fixtures/fleet.txt"
}

# groups KEYS ARGUMENT...: the start of each folded stack, with its count and short ids.
groups()
{
	stackprof report -f folded --by "$@" |
		sed -E 's/;(main|kthreadd_).* / /; s/([a-f]1){32}/\1/g'
}

test_names_in_paths()
{
	fleet
	prints groups comm,unit,container,pod <<-'END'
	app;my\x2dapp.service;[no container];[no pod] 8
	conmon;libpod-conmon-e1.scope;[no container];[no pod] 256
	cron;docker-a1.scope;a1;[no pod] 16
	etcd;containerd.service;f1;0123456789abcdef0123456789abcdef 1024
	java;[no unit];d1;99999999-7b2d-4c6e-9a10-5d8e7f6a4b3c 128
	java;cri-containerd-c1.scope;c1;0f3c5e1a-7b2d-4c6e-9a10-5d8e7f6a4b3c 64
	kthreadd;[no unit];[no container];[no pod] 2
	nginx;[no unit];b1;[no pod] 32
	nginx;nginx.service;[no container];[no pod] 4
	odd;script>:\x1b[2J.service;[no container];[no pod] 2048
	old;[no unit];[no container];[no pod] 1
	redis;libpod-e1.scope;e1;[no pod] 512
	END
}

test_filters()
{
	local expected filter

	fleet
	set -f
	while read -r expected filter; do
		# shellcheck disable=SC2086
		prints total $filter <<<"$expected"
	done <<-'END'
	4094 --cgroup /
	1044 --cgroup /system.slice
	1044 --cgroup /sys/fs/cgroup/system.slice/
	4 --cgroup 0::/system.slice/nginx.service
	4 --cgroup nginx.service
	0 --cgroup /nginx.service
	0 --cgroup /system
	1216 --cgroup *kubepods*
	36 --cgroup /docker --cgroup */nginx.*
	4 --unit nginx
	8 --unit my\x2dapp.service
	768 --unit libpod-*
	0 --unit cron
	512 --container e1e1e1e1e1e1
	64 --container containerd://C1C1
	64 --pod 0f3c5e1a-7b2d-4c6e-9a10-5d8e7f6a4b3c
	192 --pod 0f3c5e1a_7b2d --pod 9999
	0 --pod 9999 --container c1
	4095 --label env=p* --label host=web1
	0 --label env=prod --label zone=*
	END
	says 'recorded without cgroups' stackprof report mixed.data --cgroup /
	says '^Before.* 4 samples' stackprof diff --unit nginx stackprof.data stackprof.data
	says '^After.* 4 samples' stackprof diff --unit nginx stackprof.data stackprof.data
}

test_text()
{
	fleet
	stackprof report >text
	says ', web1, env=prod$' cat text
	says '^ +0.10% +4  /system.slice/nginx.service$' cat text
	says '^ +0.07% +3  \(2 more\)$' cat text
	[ "$(grep -c $'\033' text || :)" = 0 ]
	[ "$(stackprof report -f html --by cgroup | grep -c '</script')" = 2 ]
	stackprof report --comm nginx --by ' Unit, env' --by comm --order callee >text
	prints grep -A4 '^By ' text <<-'END'
	By unit, env, comm

	   share      samples  unit, env, comm
	  88.89%           32  [no unit]  prod  nginx
	  11.11%            4  nginx.service  prod  nginx
	END
	prints stackprof report --unit nginx --by unit,pid,tid --order callee -f folded \
		<<<'nginx.service;pid=3;nginx 3/3;serve;main 4'
	[ "$(stackprof report --unit nginx | grep -c '^By ' || :)" = 0 ]
}

test_refusals()
{
	fleet
	refuses 1 "no sample has a label 'enw'; did you mean 'env'" stackprof report --by enw
	refuses 1 "did you mean 'container'" stackprof report --by containers
	refuses 2 'not pprof' stackprof report --by unit -o a.pb.gz
	refuses 2 'is empty' stackprof report --by ,
	refuses 2 "'env' is not KEY=VALUE" stackprof record --label env true
	refuses 2 "key 'a b' must" stackprof record --label 'a b=c' true
	refuses 2 'value of env is empty' stackprof record --label env= true
	refuses 2 'not UTF-8' stackprof record --label $'env=\xff' true
	refuses 2 "env is both 'a' and 'b'" stackprof record --label env=a --label ' env = b' true
	# shellcheck disable=SC2046
	refuses 2 'more than 64' stackprof record $(seq -f '--label k%g=v' 65) true
}

test_a_thread_that_moves()
{
	printf '%s\n' 'cgroup /a' '1 1 1/1 t main' 'cgroup /b' '2 1 1/1 t main' reset 'cgroup /a' \
		'4 1 1/1 t main' | make-recording stackprof.data
	prints groups cgroup <<<$'/a 5\n/b 2'
}

test_merging()
{
	local files

	fleet
	printf '%s\n' 'note host web2' 'label env prod' 'label pod shop-0' \
		'cgroup /system.slice/nginx.service' '3 1 3/3 nginx main serve' |
		make-recording two.data
	stackprof report stackprof.data two.data -o both.data
	for files in 'stackprof.data two.data' both.data 'both.data mixed.data'; do
		# shellcheck disable=SC2086
		prints groups host,env,pod,unit --unit nginx $files <<-'END'
		web1;prod;[no pod];nginx.service 4
		web2;prod;shop-0;nginx.service 3
		END
	done
	says '2 hosts, env=prod$' stackprof report both.data
	prints total both.data --pod 'shop-*' <<<3
	prints total both.data mixed.data --label host=example <<<100
	echo '7 1 1/1 nowhere main' | make-recording bare.data
	prints groups host --comm nowhere both.data bare.data <<<'[no host] 7'
}

run_tests
