#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The part of packages_test.sh that runs in the guest.
# shellcheck disable=SC2317
set -u -o pipefail

number=0
failed=0
systemd=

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

# Beside the running kernel's headers, those of an older one and of one that is too old.
# Building takes minutes here, so all builds but the first only copy its result.
packages_install()
{
	local release

	for release in 5.10.0-1-amd64 6.1.0-1-amd64; do
		mkdir -p "/lib/modules/$release"
		ln -s "/lib/modules/$(uname -r)/build" "/lib/modules/$release/build"
	done
	cat >/etc/dkms/stackprof.conf <<-'END'
		MAKE[0]="sh /tmp/build-once $kernel_source_dir"
	END
	cat >/tmp/build-once <<-'END'
		[ -e /tmp/built.ko ] || { make -j2 -C "$1" M="$PWD" && cp stackprof.ko /tmp/built.ko; }
		cp /tmp/built.ko stackprof.ko
	END
	dpkg -i /share/*.deb
}

dkms_builds_for_every_kernel_from_6_1()
{
	dkms status | grep '6\.1\.0-1-amd64.*installed' && ! dkms status | grep '5\.10\.' &&
		! grep -r 5.10.0 /var/lib/dkms/stackprof --include=make.log
}

# in_systemd COMMAND...: in the namespaces of a systemd, which cannot be process 1 here.
in_systemd()
{
	nsenter -t "$systemd" -p -m "$@"
}

# eventually COMMAND...
eventually()
{
	local deadline=$((SECONDS + 120))

	until "$@"; do
		((SECONDS < deadline)) || return
		sleep 1
	done
}

start_systemd()
{
	# A real boot's units would empty /tmp, among much else.
	rm -rf /{etc,lib}/systemd/system/*.target.wants
	printf '[Unit]\nDefaultDependencies=no\n' >/etc/systemd/system/nothing.target
	cp /etc/systemd/system/{nothing,sysinit}.target
	cp /etc/systemd/system/{nothing,basic}.target
	container='test' unshare -pf --mount-proc --propagation shared /lib/systemd/systemd \
		--unit=nothing.target --log-target=null --default-standard-output=null &>/dev/null &
	eventually test -S /run/systemd/private && read -r systemd _ <"/proc/$!/task/$!/children"
	[ -n "$systemd" ]
}

is_sampling()
{
	grep -q . /proc/stackprof/sessions
}

service_status()
{
	in_systemd systemctl show -P MainPID stackprof | xargs -I {} \
		nsenter -t "$systemd" -p -m cat /proc/{}/status
}

has_whole_stacks()
{
	cat /var/lib/stackprof/*.data | stackprof report - --format folded 2>/dev/null |
		grep '^sha256sum;.*;__libc_start_main;.*;vfs_read_\[k\]'
}

the_confined_service_records()
{
	rmmod stackprof && start_systemd && in_systemd systemctl start stackprof &&
		eventually is_sampling && { in_systemd timeout 3 sha256sum /dev/urandom || true; } &&
		eventually has_whole_stacks &&
		service_status | grep -E '^CapEff:.0000004400280004' &&
		service_status | grep -E '^Seccomp:.2'
}

store_has()
{
	grep -q "$1" /tmp/store/samples
}

# With settings as Windows saves them. The file that the stop ends is sent too.
the_service_pushes()
{
	local sender

	busybox ip link set lo up && eventually test -e /tmp/store/port || return
	(umask 077 && echo s3cret >/run/token)
	printf '%s\r\n' "PUSH_URL = otlp+http://127.0.0.1:$(</tmp/store/port)/" \
		'LABELS="env=prod, team=a b"' CREDENTIALS=/run/token >>/etc/default/stackprof
	in_systemd systemctl restart stackprof && eventually is_sampling || return
	in_systemd timeout 3 sha256sum /dev/urandom
	sender=$(in_systemd systemctl show -P MainPID stackprof-push)
	in_systemd grep -E '^Uid:(.65534){4}$' "/proc/$sender/status" &&
		in_systemd systemctl stop stackprof &&
		eventually store_has 'env="prod".*service.name="sha256sum".* team="a b"' &&
		grep 'Bearer s3cret' /tmp/store/requests &&
		in_systemd systemctl start stackprof && eventually is_sampling
}

an_upgrade_restarts_the_service_on_the_new_module()
{
	local before

	before=$(stat -c %i /sys/module/stackprof)
	in_systemd dpkg -i /share/*.deb && eventually is_sampling &&
		in_systemd systemctl is-active stackprof &&
		[ "$(stat -c %i /sys/module/stackprof)" != "$before" ]
}

removal_stops_the_service_and_unloads()
{
	in_systemd systemctl start stackprof && eventually is_sampling &&
		in_systemd dpkg --remove stackprof stackprof-dkms && [ ! -e /proc/stackprof ] &&
		! in_systemd systemctl is-active stackprof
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
	rm /etc/dkms/stackprof.conf && in_systemd dpkg --purge stackprof stackprof-dkms &&
		[ ! -e /proc/stackprof ] &&
		! find /etc /usr /var -name '*stackprof*' | grep . && ! modinfo stackprof
}

make_install_leaves_a_working_product()
{
	tar -c -C /share/installed . | tar -x -C / --keep-directory-symlink && depmod && hash -r &&
		[ -e /usr/local/share/man/man1/stackprof.1 ] && record_works_at_once
}

check packages_install
check dkms_has_built_and_signed_the_module
check dkms_builds_for_every_kernel_from_6_1
check the_service_is_there_but_not_enabled
check record_works_at_once
check doctor_is_content
check the_confined_service_records
/share/store.py /tmp/store &
store=$!
check the_service_pushes
check an_upgrade_restarts_the_service_on_the_new_module
check removal_stops_the_service_and_unloads
check purge_removes_everything
check make_install_leaves_a_working_product
kill $store
echo "1..$number"
exit $failed
