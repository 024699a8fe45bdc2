# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What the harness's scripts share.

VM=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
TOP=$(realpath "$VM/../..")

die()
{
	echo "vm: $*" >&2
	exit 1
}

# say VERB TEXT: a line of progress, shaped like make's.
say()
{
	printf '  %-8s%s\n' "$1" "$2" >&2
}

# load_arch ARCH: sets the variables of arch/ARCH.sh.
load_arch()
{
	[ -f "$VM/arch/$1.sh" ] || die "no guest has ARCH=$1; use x86_64, arm64, s390 or sh"
	arch=$1
	# shellcheck source=selftests/vm/arch/x86_64.sh
	. "$VM/arch/$1.sh"
}
