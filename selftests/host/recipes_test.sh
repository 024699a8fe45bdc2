#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The commands of Documentation/recipes.rst run as they are written, and answer their questions.
set -eu -o pipefail

cd "$(dirname "$0")/../.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
number=0
failed=0

# The indented lines of each section become a script. Only the waits are made shorter.
awk -v folder="$work" '
	/^=+$/ && title != "" && length($0) == length(title) { script = folder "/recipe-" ++count }
	/^    / { sub(/^    /, ""); gsub(/-d 30s/, "-d 3s"); gsub(/--rotate 1m/, "--rotate 1s"); print >script }
	{ title = $0 }' Documentation/recipes.rst
cp selftests/host/recipes/* "$work"
# The guest has the folder at /share.
gcc -O2 -g -fdebug-prefix-map="$work"=/share -o "$work/myprogram" "$work/myprogram.c"
make -s vm CPUS=1 TIMEOUT=600 SHARE="$work" RUN='sh -e guest.sh' >&2

# expect DESCRIPTION RECIPE PATTERN...
expect()
{
	local pattern good=true

	for pattern in "${@:3}" '^recipe done$'; do
		grep -qE -- "$pattern" "$work/said-$2" || { echo "# no '$pattern'"; good=false; }
	done
	if ! $good; then
		sed 's/^/# /' "$work/said-$2"
		printf 'not '
		failed=1
	fi
	echo "ok $((++number)) $1"
}

hot=$(grep -n HOT selftests/host/recipes/myprogram.c | cut -d : -f 1)
echo "TAP version 13"
echo 1..7
expect slow 2 "% +myprogram.c:$hot .*HOT" 'caller +main$' '^Instructions of parse_line, from'
expect stuck 3 '% +[|` -]*wait_for_reply$' '\[asleep\]$'
expect allocating 4 '^page-faults' '^ +[5-9][0-9]\.[0-9]+% .*  fill_cache  ' \
	'^ +100\.00% .* 80\.0 KiB  copy_line  '
expect "this call" 5 '^syscalls:sys_enter_clock_nanosleep$' ' 20  wait_for_reply'
expect "slower than before" 6 '^ *\+[1-9][0-9]+\.[0-9]+% .*  parse_line$'
expect "in a container" 7 '% +myserver$' '%.*  parse_line  '
expect "on a fleet" 8 ' [0-9]+ files, ' '^Before: the set of' \
	'push: [1-9][0-9]* samples sent, 0 refused, 0 dropped$' '^the store has myserver, in prod$'
[ ! -e "$work/recipe-9" ] || { echo "# a recipe has no test"; failed=1; }
exit $failed
