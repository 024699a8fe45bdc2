#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Real reasons for refusal, each named by doctor and by record. Some cannot be undone, so
# this has a guest to itself.
# shellcheck disable=SC2317
set -u

if [ -z "${STACKPROF_GUEST:-}" ]; then
	exec make -s vm ARCH=x86_64 KERNEL=6.1 SHARE="$(dirname "$0")" RUN="bash ${0##*/}"
fi

cd /tmp || exit
release=$(uname -r)
number=0
failed=0

check()
{
	number=$((number + 1))
	if "${@:2}"; then
		echo "ok $number $1"
	else
		sed 's/^/# /' checks errors
		echo "not ok $number $1"
		failed=1
	fi
}

# refuses PATTERN [WRAPPER...]
refuses()
{
	"${@:2}" stackprof doctor >checks
	[ $? = 1 ] && grep -q "^FAIL.*$1" checks || return
	"${@:2}" stackprof record -- true 2>errors
	[ $? = 1 ] && [ "$(wc -l <errors)" = 1 ] && grep -q "$1" errors
}

works()
{
	stackprof doctor >checks && stackprof record -- true 2>errors && stackprof doctor >checks &&
		grep -q '^ok *control file' checks
}

# install_for RELEASE
install_for()
{
	install -D /stackprof.ko "/lib/modules/$1/extra/stackprof.ko"
	depmod "$1" 2>/dev/null
}

touch checks errors
mount -t securityfs none /sys/kernel/security
mount -t tmpfs none /lib/modules
check "not installed" refuses "not installed.*stackprof-dkms"
install_for 5.10.0-1
check "installed for another kernel" refuses "built for Linux 5.10.0-1.*dkms autoinstall"
install_for "$release"
check "no right to load" refuses CAP_SYS_MODULE setpriv --bounding-set -sys_module
check "loaded on demand" works
check "not root" refuses "root.*sudo" setpriv --reuid 65534
check "root without CAP_PERFMON" refuses CAP_PERFMON setpriv --bounding-set -perfmon,-sys_admin

echo integrity >/sys/kernel/security/lockdown
check "loaded before lockdown" works
rmmod stackprof
check "unsigned under lockdown" refuses "unsigned.*lockdown.*stackprof-secure-boot"
echo confidentiality >/sys/kernel/security/lockdown
check "confidentiality" refuses "confidentiality.*lockdown=integrity"
echo "1..$number"
exit $failed
