# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Programs with a planted hot line, for tests that have sourced lib.sh.

# Runs a program of selftests/programs/runtimes until it has 400 samples.
sample_until_enough()
{
	local sampler

	timeout 100 sampler stackprof.data "$@" &
	sampler=$!
	until [ -e ready ] || ! kill -0 $sampler; do sleep 0.05; done
	until [ "$(tr -dc 0-9 <stackprof.data.taken)" -ge 400 ] || ! kill -0 $sampler; do
		sleep 0.05
	done
	: >stop
	wait $sampler
	rm ready stop
}

# record_hot SUFFIX: records hot.SUFFIX into stackprof.data, and sets hot to "FILE:LINE".
# shellcheck disable=SC2154
record_hot()
{
	local programs=$fixtures/../../programs/runtimes go

	case $1 in
	py) cp "$programs/hot.py" . ;;
	go) cp "$programs/go/hot/hot.go" . ;;
	*) cp "$fixtures/hot/hot.$1" . ;;
	esac
	# shellcheck disable=SC2034
	hot=hot.$1:$(grep -n HOT "hot.$1" | cut -d : -f 1)
	case $1 in
	c) gcc -O2 -g -o hot hot.c ;;
	cc) g++ -O2 -g -o hot hot.cc ;;
	rs) rustc -O -g hot.rs ;;
	go)
		go=$("$fixtures/../../vm/fetch-go" "${GO_VERSION:-1.19}")
		"$go" build -o hot hot.go
		;;
	esac
	case $1 in
	py) sample_until_enough /usr/bin/python3 "$PWD/hot.py" ;;
	go) sample_until_enough ./hot ;;
	*) sampler stackprof.data ./hot ;;
	esac
}
