# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Judges a guest's run by what it left.

COMPLAINTS='^(\[[^]]*\])* *(WARNING:|BUG:|UBSAN:|INFO: (task|trying)|rcu: INFO:|watchdog: BUG'
COMPLAINTS+='|kernel BUG|Kernel panic|Oops|Internal error|Unable to handle|general protection'
COMPLAINTS+='|-+\[ cut here|Call [Tt]race:)'
# Bad page, oops, warning, soft lock-up: these survive a test that clears the log.
BAD_TAINTS=$((1 << 5 | 1 << 7 | 1 << 9 | 1 << 14))

# reject RULE DETAIL: on a line of its own, which tally.awk reads.
reject()
{
	printf '\nvm: failed on %s: %s; see %s\n' "$1" "$2" "${logs#"$TOP/"}" >&2
	exit 1
}

# judge QEMU-STATUS: returns the command's status if all else in the folder "logs" is well.
judge()
{
	local log status taint

	touch "$logs/dmesg"
	for log in "$logs"/{console,dmesg}; do
		if grep -aE -m 1 -B 5 -A 60 "$COMPLAINTS" "$log" >&2; then
			reject kernel-log "$(grep -aE -m 1 "$COMPLAINTS" "$log" | tr -d '\r')"
		fi
	done
	if [ "$1" = 124 ] || [ "$1" = 137 ]; then
		reject time-out "the guest still ran after $TIMEOUT seconds"
	fi
	if [ ! -s "$logs/verdict" ]; then
		tail -n 15 "$logs/console" >&2
		reject no-verdict "the guest ended without one"
	fi
	read -r status taint <"$logs/verdict"
	((!(taint & BAD_TAINTS))) || reject taint "the kernel's taint is $taint"
	if [ -s "$logs/leaks" ]; then
		sed -n 1,40p "$logs/leaks" >&2
		reject leak "kmemleak found $(grep -c '^unreferenced' "$logs/leaks") objects"
	fi
	return "$status"
}
