#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The part of packages_test.sh that runs in the guest.
# shellcheck disable=SC2317
set -u -o pipefail

number=0
failed=0

check()
{
	number=$((number + 1))
	if "$1" >/tmp/output 2>&1; then
		echo "ok $number ${1//_/ }"
	else
		sed 's/^/# /' /tmp/output
		echo "not ok $number ${1//_/ }"
		failed=1
	fi
}

packages_install()
{
	dpkg -i /share/*.deb
}

dkms_has_built_and_signed_the_module()
{
	dkms status | grep "stackprof.*$(uname -r).*installed" && modinfo -F signer stackprof | grep .
}

the_service_is_there_but_not_enabled()
{
	[ -e /lib/systemd/system/stackprof.service ] && ! find /etc/systemd | grep stackprof
}

record_works_at_once()
{
	[ ! -e /proc/stackprof ] &&
		stackprof record -o /tmp/profile -- timeout 2 sha256sum /dev/zero
	stackprof report -i /tmp/profile --format folded | grep '^sha256sum;.*;__libc_start_main;' &&
		rm /tmp/profile
}

doctor_is_content()
{
	stackprof doctor
}

purge_removes_everything()
{
	dpkg --purge stackprof stackprof-dkms && [ ! -e /proc/stackprof ] &&
		! find /etc /usr /var -name '*stackprof*' | grep . && ! modinfo stackprof
}

make_install_leaves_a_working_product()
{
	tar -c -C /share/installed . | tar -x -C / --keep-directory-symlink && depmod && hash -r &&
		[ -e /usr/local/share/man/man1/stackprof.1 ] && record_works_at_once
}

check packages_install
check dkms_has_built_and_signed_the_module
check the_service_is_there_but_not_enabled
check record_works_at_once
check doctor_is_content
check purge_removes_everything
check make_install_leaves_a_working_product
echo "1..$number"
exit $failed
