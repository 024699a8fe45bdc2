#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In a Debian that has only their dependencies, the packages install, work at once, and
# purge without a trace, also with the service on. So does "make install" from a copy of
# the tree that is then deleted.
set -eu -o pipefail

. selftests/vm/lib/common.sh
. selftests/vm/lib/cache.sh
. selftests/vm/lib/apt.sh

share=$(mktemp -d)
trap 'rm -rf "$share"' EXIT
kernel=$("$VM/fetch" kernel x86_64 6.1)
release=$(<"$kernel/release")

# The first alternative of each dependency, without its version.
dependencies()
{
	local deb

	for deb in "$share"/*.deb; do
		dpkg-deb -f "$deb" Depends
	done | tr , '\n' | awk '{ print $1 }' | sort -u
}

make_clean_root()
{
	local archive security

	archive=${DEBIAN_MIRROR:-$(archive_of bookworm)}
	security=$(archive_of bookworm-security)
	apt-config dump Acquire::http Acquire::https >apt.conf
	mmdebstrap --variant=apt --aptopt="$PWD/apt.conf" --include="$*" bookworm root \
		"deb $archive bookworm main" ${security:+"deb $security bookworm-security main"}
}

install_from_copy()
{
	mkdir "$share/copy"
	cp -r Documentation Kbuild Makefile module tools uapi "$share/copy"
	make -C "$share/copy" -j"${JOBS:-$(nproc)}" install DESTDIR="$share/installed" \
		KDIR="$kernel/root/usr/src/linux-headers-$release" CONFIG_DEBUG_INFO_BTF_MODULES=
	rm -r "$share/copy"
}

if [ "$(id -u)" != 0 ]; then
	echo "1..0 # SKIP a root file system with real owners needs root"
	exit 4
fi

make deb
lintian --fail-on error build/deb/*.changes
cp build/deb/stackprof{,-dkms}_*.deb selftests/host/packages/guest.sh selftests/store.py "$share"
install_from_copy >"$share/install.log" 2>&1 || { cat "$share/install.log"; exit 1; }

packages=$({ dependencies; echo "linux-headers-$release"; printf "%s\n" systemd python3 busybox; } |
	paste -sd ,)
root=$(cached "root-clean-$(digest <<<"$packages")" make_clean_root "$packages")
# Nearly all the time goes in the emulated compiler. DKMS would strip debug information anyway.
make -s vm ARCH=x86_64 KERNEL=6.1 ROOT="$root/root" SHARE="$share" TIMEOUT=1700 \
	APPEND=norandmaps RUN='KCFLAGS=-g0 bash guest.sh'
