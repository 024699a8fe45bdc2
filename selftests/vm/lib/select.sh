# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Which tests a part has, in the check that "tier" names.
# A part is "unit", a script in selftests/host, or ARCH-KERNEL[-SUBSET].

KSELFTESTS="selftests/@(safety|sessions|sources|stacks)"

is_guest()
{
	[[ $1 =~ ^(x86_64|arm64|s390|sh)-[a-z0-9.]+(-smoke|-module|-icount|-numa|-runtimes)?$ ]]
}

# tag FILE NAME: the words of its "# NAME:" lines.
tag()
{
	sed -n "s/^# $2://p" "$1" | xargs
}

# runs_on FILE GUEST: a "# guests:" line of patterns keeps a test to those.
runs_on()
{
	local patterns pattern

	read -ra patterns <<<"$(tag "$1" guests)"
	for pattern in "${patterns[@]:-*}"; do
		# shellcheck disable=SC2053
		[[ $2 != $pattern ]] || return 0
	done
	return 1
}

# belongs FILE PART
belongs()
{
	local arch kernel subset subsets

	IFS=- read -r arch kernel subset <<<"$2"
	[[ $tier:$(tag "$1" tier) != @(quick:full|quick:long|full:long) ]] || return 1
	runs_on "$1" "$arch-$kernel" || return 1
	[ "$arch" != sh ] || subset=bare
	subsets=" $(tag "$1" subsets) "
	if [ -n "$subset" ]; then
		[[ $subsets == *" $subset "* ]]
	else
		[[ $subsets != *" "@(icount|numa)" "* ]]
	fi
}

# all_tests PART: their names, one a line, whether or not they belong.
all_tests()
{
	local files=("selftests/host/$1_test.sh")

	[ "$1" != unit ] || files=(selftests/unit/*_test.{c,sh})
	# shellcheck disable=SC2206 # a pattern
	! is_guest "$1" || files=($KSELFTESTS/*_test.sh)
	[ -e "${files[0]}" ] || die "no part is named \"$1\"; selftests/vm/parts lists them"
	printf '%s\n' "${files[@]##*/}" | sed -E 's/_test\.(c|sh)$//' | sort
}

# own_tests PART
own_tests()
{
	local name

	all_tests "$1" | while read -r name; do
		# shellcheck disable=SC2086 # a pattern
		if ! is_guest "$1" || belongs $KSELFTESTS/"${name}_test.sh" "$1"; then
			echo "$name"
		fi
	done
}

# among NAME...: those lines of standard input; all of them if there is no name.
among()
{
	local names=("${@%.sh}")

	awk -v names=" ${names[*]%_test} " 'names == "  " || index(names, " " $0 " ")'
}

# Prints "SHARD PART TEST..." for each shard, by PART= and T= or else by the file "parts".
# With PART=, T= can also name tests that do not belong to it.
list_shards()
{
	local part shards listed wanted tests shard

	read -ra wanted <<<"${T:-}"
	if [ -n "${PART:-}" ]; then
		xargs -n 1 <<<"$PART"
	else
		sed -n "s/^${tier}[[:blank:]]//p" "$VM/parts"
	fi | while read -r part shards listed; do
		if [[ -n ${PART:-} && -n ${T:-} ]]; then
			tests=$(all_tests "$part" | among "${wanted[@]}")
		else
			# shellcheck disable=SC2086 # a list of words
			tests=$(own_tests "$part" | among $listed | among "${wanted[@]}")
		fi
		[[ -n $tests || -z ${PART:-} ]] || die "no test is selected for $part"
		shards=${SHARDS:-${shards:-1}}
		for ((shard = 1; shard <= shards; shard++)); do
			sed -n "$shard~${shards}p" <<<"$tests" |
				xargs -r echo "$part$([ "$shards" = 1 ] || echo "+$shard")" "$part"
		done
	done
}
