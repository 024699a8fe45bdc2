#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The runtimes' walkers under the sanitizers, on this machine's own processes, and the versions
# of Go that no guest runs.
# shellcheck disable=SC2317
set -u
TOP=$(realpath "$(dirname "$0")/../..")
# shellcheck source=selftests/unit/unwind/lib.sh
. "$TOP/selftests/unit/unwind/lib.sh"
# shellcheck source=selftests/runtimes.sh
. "$TOP/selftests/runtimes.sh"
need_oracle

OUTPUT=build/unit/selftests/programs/runtimes
SUBJECTS=$TOP/$OUTPUT
PATH=$STACKPROF_BIN:$PATH

fail()
{
	echo "$*"
	exit 1
}

record()
{
	sampler stackprof.data "$@"
}

# holds CHECK PROGRAM: prints nothing if it does.
holds()
(
	set -e
	cd "$(mktemp -d "$work/case.XXXXXX")"
	"$@"
)

build()
{
	make -s -C "$TOP/selftests" O=build/unit QUIET=1 "${@/#/../$OUTPUT/}"
}

build scripts classes libpoints.so || exit
is "Python agrees with its tracebacks" "" holds check_python /usr/bin/python3
is "Java agrees with its stack traces" "" holds check_java /usr/lib/jvm/java-17-openjdk-amd64/bin/java
[ -n "${STACKPROF_SLOW:-}" ] || finish

for version in 20 22 24 26; do
	folder=$("$TOP/selftests/vm/fetch-runtime" node-$version) || continue
	is "Node $version agrees with its stacks" "" holds check_node "$folder/bin/node"
done
for version in 1.18 1.20 1.24 1.26 1.27; do
	go=$("$TOP/selftests/vm/fetch-go" $version) || continue
	(cd "$TOP/selftests/programs/runtimes/go" && CGO_ENABLED=1 "$go" build -o "$work/points") || exit
	is "Go $version agrees with its callers" "" holds check_go "$work/points"
done
finish
