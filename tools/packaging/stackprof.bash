# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2207
# Completion for stackprof and stackprof-cat. Commands and options come from their --help.

# Prints "OPTION ARGUMENT" for each spelling of each option in the help on standard input.
_stackprof_options()
{
	sed -nE -e 's/^  (-.), (--[a-z-]+)( [^ ]+)?.*/\1\3\n\2\3/p' \
		-e 's/^      (--[a-z-]+)( [^ ]+)?.*/\1\2/p'
}

# _stackprof_value COMMAND ARGUMENT: completes $cur as the argument of that name.
_stackprof_value()
{
	local choices

	case $1:$2 in
	report:FORMAT) choices='text html svg script folded stats pprof gmon recording' ;;
	diff:FORMAT) choices='text html svg' ;;
	*:ORDER) choices='caller callee' ;;
	*:WHICH) choices='mixed runtime native' ;;
	*:KEY,...) choices='unit pod container cgroup host comm pid tid' ;;
	*:STATE) choices='running runnable asleep waiting' ;;
	*:MODE) choices='fp dwarf lbr' ;;
	*:URL) choices='otlp+http otlp+https pyroscope+http pyroscope+https'; compopt -o nospace ;;
	*:USER) choices=$(compgen -u) ;;
	*:EVENT)
		choices=$(cat /proc/stackprof/events 2>/dev/null || echo cpu-clock timer cycles
			cat /sys/kernel/tracing/available_events 2>/dev/null)
		COMPREPLY=($(compgen -W "$choices" -- "$cur"))
		__ltrim_colon_completions "$cur"
		return ;;
	record:PID* | count:PID* | top:PID*) choices=$(ps -e -o pid= -o comm=) ;;
	*:PID*) _pids; return ;;
	*:FILE) _filedir; return ;;
	*:DIR | *:PATH) _filedir -d; return ;;
	*) return ;;
	esac
	COMPREPLY=($(compgen -W "$choices" -- "$cur"))
}

_stackprof()
{
	local cur prev words cword split help command options argument first=1 i

	_init_completion -s -n : || return
	if [[ $1 == *-cat ]]; then
		help=$("$1" --help 2>/dev/null)
	elif [[ $cword == 1 || ${words[1]} == help ]]; then
		help=$("$1" --help 2>/dev/null)
		options=$(sed -n '/^Commands:/,/^$/s/^  \([a-z]*\).*/\1/p' <<<"$help")
		COMPREPLY=($(compgen -W "$options --help --version" -- "$cur"))
		return
	else
		command=${words[1]} first=2
		help=$("$1" "$command" --help 2>/dev/null)
	fi
	options=$(_stackprof_options <<<"$help")

	for ((i = first; i <= cword; i++)); do
		argument=$(awk -v word="${words[i - 1]}" '$1 == word { print $2 }' <<<"$options")
		if [[ -z $argument && ${help%%$'\n'*} == *COMMAND* &&
		      (${words[i - 1]} == -- || ${words[i]} == [^-]*) ]]; then
			_command_offset $i
			return
		fi
	done

	argument=$(awk -v word="$prev" '$1 == word { print $2 }' <<<"$options")
	if [[ -n $argument || $split == true ]]; then
		_stackprof_value "${command:-}" "$argument"
	elif [[ $cur == -* ]]; then
		COMPREPLY=($(compgen -W "$(grep -oE '^--[a-z-]+' <<<"$options")" -- "$cur"))
	else
		_filedir
	fi
}

complete -F _stackprof stackprof stackprof-cat
