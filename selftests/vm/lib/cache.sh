# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The cache of downloads and built kernels, which all clones share.

CACHE=$(realpath -m "${STACKPROF_GUESTS:-${XDG_CACHE_HOME:-$HOME/.cache}/stackprof-guests}")

# cached NAME COMMAND...: prints the path of entry NAME. If it is not complete, COMMAND
# first fills it, running in it. Entries are made in place, as they hold absolute paths.
cached()
{
	local name=$1 entry=$CACHE/$1 status

	shift
	if [ ! -e "$entry/.complete" ]; then
		mkdir -p "$CACHE"
		(
			flock -n 9 || { say WAIT "$entry"; flock 9; }
			[ ! -e "$entry/.complete" ] || exit 0
			say FETCH "$entry"
			rm -rf "$entry"
			mkdir "$entry"
			# Not as a condition, where the shell would ignore errors inside.
			set +e
			(set -e; cd "$entry"; "$@") </dev/null >"$entry.log" 2>&1
			status=$?
			if [ $status != 0 ]; then
				tail -n 15 "$entry.log" >&2
				die "cannot make $name; see $entry.log"
			fi
			touch "$entry/.complete"
		) 9>"$entry.lock"
	fi
	echo "$entry"
}

# A short digest of standard input less its comments, to name an entry after its recipe.
digest()
{
	sed '/^#/d; /^$/d' | sha256sum | cut -c 1-8
}
