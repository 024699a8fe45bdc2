# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Judges a guest's run by what it left.

COMPLAINTS='^(\[[^]]*\])* *(WARNING:|BUG:|UBSAN:|INFO: (task|trying)|rcu: INFO:|watchdog: BUG'
COMPLAINTS+='|kernel BUG|Kernel panic|Oops|Internal error|Unable to handle|general protection'
COMPLAINTS+='|-+\[ cut here|Call [Tt]race:)'
# Bad page, oops, warning, soft lock-up: these survive a test that clears the log.
BAD_TAINTS=$((1 << 5 | 1 << 7 | 1 << 9 | 1 << 14))

# judge RUN-FOLDER CONSOLE-LOG QEMU-STATUS: returns the command's status if all else is well.
judge()
{
	local folder=$1 log=$2 status taint

	touch "$folder/dmesg"
	if grep -ahE -m 1 -B 5 -A 60 "$COMPLAINTS" "$log" >&2 ||
		grep -ahE -m 1 -B 5 -A 60 "$COMPLAINTS" "$folder/dmesg" >&2; then
		die "the kernel complained; see $log"
	fi
	if [ "$3" = 124 ] || [ "$3" = 137 ]; then
		die "timed out after $TIMEOUT seconds; see $log"
	fi
	if [ ! -s "$folder/verdict" ]; then
		tail -n 15 "$log" >&2
		die "the guest ended without a verdict; see $log"
	fi
	read -r status taint <"$folder/verdict"
	((!(taint & BAD_TAINTS))) || die "the kernel complained: its taint is $taint; see $log"
	if [ -s "$folder/leaks" ]; then
		tee -a "$log" <"$folder/leaks" | sed -n 1,40p >&2
		die "the kernel leaked memory; see $log"
	fi
	return "$status"
}
