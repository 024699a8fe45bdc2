#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The manual pages, the completion and the systemd unit keep in step with --help.
# shellcheck disable=SC2317
top=$PWD
# shellcheck source=selftests/unit/names/lib.sh
. "$(dirname "$0")/names/lib.sh"
PATH=$STACKPROF_BIN:$PATH

# The options of a command, as "-o FILE, --output FILE".
options_in_help()
{
	"$@" --help | sed -nE -e 's/^  (-.), (--[a-z-]+)( [^ ]+)?.*/\1\3, \2\3/p' \
		-e 's/^      (--[a-z-]+)( [^ ]+)?.*/\1\2/p' | sed 's/,\.\.\.//g' | sort
}

options_in_page()
{
	sed -n "s|^.. include:: |${1%/*}/|p" "$1" | xargs -d '\n' cat "$1" |
		sed -nE 's/^(-[a-zA-Z-][^ ]*( [^ ]+)*)(  .*)?$/\1/p' | grep -v '^---' | sort
}

formats_cleanly()
{
	rst2man --halt=warning "$1" | grep -c "^.TH \"\?${2^^}\"\? "
}

# complete_line WORD...: what a tab at the end of the last word offers.
complete_line()
(
	set +u
	# shellcheck source=/dev/null
	. /usr/share/bash-completion/bash_completion
	# shellcheck source=/dev/null
	. "$top/tools/packaging/stackprof.bash"
	COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE="$*" COMP_POINT=${#COMP_LINE}
	_stackprof "$1" "${!#}" "${@: -2:1}" 2>/dev/null
	printf '%s\n' "${COMPREPLY[@]}" | sort -u | xargs
)

# accepted COMMAND OPTION: the values that are offered and are no usage error.
accepted()
{
	local value

	for value in $(complete_line stackprof "$1" "$2" ""); do
		! stackprof "$1" "$2" "$value" --help >/dev/null || echo "$value"
	done | xargs
}

mapfile -t commands < <(stackprof --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\).*/\1/p')
for program in stackprof stackprof-cat "${commands[@]/#/stackprof }"; do
	read -ra words <<<"$program"
	name=${program/ /-}
	page=$top/Documentation/man/$name.rst
	is "$name(1) formats" 1 formats_cleanly "$page" "$name"
	is "$name(1) has the options" "$(options_in_help "${words[@]}")" options_in_page "$page"
	is "$program completes its options" \
		"$(options_in_help "${words[@]}" | grep -oE -- '--[a-z-]+' | sort | xargs)" \
		complete_line "${words[@]}" --
done
is "stackprof(1) lists the commands" ${#commands[@]} \
	grep -cE "^stackprof-($(IFS='|'; echo "${commands[*]}"))\(1\)$" \
	"$top/Documentation/man/stackprof.rst"
is "stackprof-secure-boot(7) formats" 1 \
	formats_cleanly "$top/Documentation/man/stackprof-secure-boot.rst" stackprof-secure-boot

touch a.data
is "commands complete" "record report" complete_line stackprof re
is "files complete" a.data complete_line stackprof report -i a.
is "the profiled command completes" sha256sum complete_line stackprof record -F 99 -- sha256s
is "every format is offered" \
	"$(stackprof report --help | sed -n '/formats:$/,/^$/s/^  \(\w*\(, \w*\)*\)  .*/\1/p' |
		grep -oE '\w+' | sort | xargs)" accepted report --format
is "the formats of diff are offered" "html svg text" accepted diff --format
is "the kinds of frames are offered" "mixed native runtime" accepted report --frames
is "the orders are offered" "callee caller" accepted report --order

# service_words UNIT SETTING...: the command line of that unit, if --help accepts it.
service_words()
{
	mkdir -p usr/{bin,libexec/stackprof}
	cp "$top/tools/packaging/service" usr/libexec/stackprof
	cat >usr/bin/stackprof <<-'END'
	#!/bin/bash
	stackprof "$@" --help >/dev/null && IFS='|' && echo "$*"
	END
	chmod +x usr/bin/stackprof
	read -ra words < <(sed -n 's|^ExecStart=/||p' "$top/tools/packaging/$1.service")
	env -i PATH="$PATH" "${@:2}" "${words[@]}"
}

usual='record|-a|-F|99|--rotate|60|--keep|1440|-o|stackprof.data'
mapfile -t settings < <(sed -n 's/^#\([A-Z_]*=\)"\?\([^"]*\)"\?$/\1\2/p' \
	"$top/tools/packaging/stackprof.default")
is "the service's options exist" "$usual" service_words stackprof
is "its file of settings has the defaults" \
	"$usual|--label|env=prod|--label|region=eu-west|--queue|--queue-size|262144" \
	service_words stackprof "${settings[@]}"
# shellcheck disable=SC2016 # text, and to stay so
is "its labels stay text" "$usual"'|--label|a=1|--label|b = x, y|--label|c=$(id) * \n' \
	service_words stackprof LABELS=' a=1 b = x, y,c=$(id) * \n, '
is "the sender's options exist" "push|--follow|--credentials|/etc/stackprof/credentials|\
--ca-file|/etc/stackprof/ca.pem|otlp+https://collector.example:4318|/a b/.c.data.unsent" \
	service_words stackprof-push "${settings[@]}" OUTPUT='/a b/c.data'
finish
