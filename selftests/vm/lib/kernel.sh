# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
# Guest kernels. An entry holds:
#   image     what QEMU boots
#   release   its "uname -r"
#   modules/  its /lib/modules/RELEASE
#   boot/     the modules that mount the root, named in the order of loading
#   kbuild    a script that runs its makefile with the right compiler

SOURCE_SERIES=6.12

# write_kbuild FOLDER CROSS_COMPILE
write_kbuild()
{
	cat >kbuild <<-END
		#!/bin/sh
		exec make -C "$1" ARCH=$kernel_arch CROSS_COMPILE="$2" \\
			CONFIG_DEBUG_INFO_BTF_MODULES= "\$@"
	END
	chmod +x kbuild
}

# Indexes ROOT's modules, with a place for ours, and picks out those that boot needs.
index_modules()
{
	local root=$1 release file number=10

	release=$(cat release)
	mkdir -p boot "$root/lib/modules/$release/extra"
	as -o "$root/lib/modules/$release/extra/stackprof.ko" /dev/null
	depmod -b "$root" "$release"
	modprobe -C /dev/null -d "$root" -S "$release" --show-depends -a \
		"${virtio_modules[@]}" 9pnet_virtio 9p overlay |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' | while read -r file; do
		number=$((number + 1))
		xz -dcf "$file" >"boot/$number-$(basename "$file" .xz)"
	done
	mv "$root/lib/modules/$release" modules
	rm -f modules/build modules/source
	ln -sf /stackprof.ko modules/extra/stackprof.ko
}

# Unpacking itself takes an emulated x86 kernel seconds; QEMU can boot the ELF file within.
unpack_bzimage()
{
	local sectors offset length unpacker

	sectors=$(od -An -tu1 -j $((0x1f1)) -N 1 image)
	read -r offset length < <(od -An -tu4 -j $((0x248)) -N 8 image)
	# The payload ends in its unpacked size.
	dd if=image of=payload bs=1M iflag=skip_bytes,count_bytes status=none \
		skip=$(((sectors + 1) * 512 + offset)) count=$((length - 4))
	case $(od -An -tx1 -N 1 payload) in
	*fd) unpacker=xz ;;
	*28) unpacker=zstd ;;
	*) unpacker=lz4 ;;
	esac
	"$unpacker" -dc <payload >vmlinux
	rm payload
	grep -q '^CONFIG_PVH=y' config || return 0
	mv image bzImage
	ln -s vmlinux image
}

# Makes ./root's headers for RELEASE work where they lie.
relocate_headers()
{
	local root=$PWD/root headers=$PWD/root/usr/src/linux-headers-$1

	sed -i "s|\([ =]\)/usr/src/|\1$root/usr/src/|" "$headers/Makefile"
	sed -i '/^override CROSS_COMPILE/d' "$headers/.kernelvariables"
	rm -f "$headers/vmlinux"
}

# make_debian_kernel SUITE FLAVOUR SERIES: from linux-image-FLAVOUR and its headers.
make_debian_kernel()
{
	local suite=$1 flavour=$2 series=$3 image release package kbuild cross=$triplet- tools
	local unused=(--exclude='*/kernel/sound' --exclude='*.dtb'
		--exclude='*/kernel/drivers/'{gpu,media,net/*/,infiniband,iio,scsi/*/,staging,usb}'*')

	apt_open "$suite" "$debian_arch"
	image=$(apt_depends "linux-image-$flavour" '^linux-image-[0-9]' | sed -n 1p)
	release=${image#linux-image-}
	[ -n "$image" ] || die "Debian has no linux-image-$flavour in $suite"
	[[ $release == ${series}[.+-]* ]] || die "Debian has no Linux $series; $suite has $release"
	echo "$release" >release

	for package in "$image" "linux-headers-$release" \
		$(apt_depends "$image" '^linux-(binary|modules|base)-[0-9]' | grep -v unsigned) \
		$(apt_depends "linux-headers-$release" '^linux-headers-.*-common'); do
		apt_unpack root "$package" "${unused[@]}"
	done
	kbuild=$(apt_depends "linux-headers-$release" '^linux-kbuild-')
	[ "$debian_arch" = amd64 ] || apt_open "$suite" amd64
	apt_unpack root "$kbuild"
	apt_close

	relocate_headers "$release"
	if [ "$suite" != bookworm ]; then
		tools=$(toolchain "$arch")
		cross=$tools/usr/bin/$cross
		wrap_programs "$tools" root/usr/lib/linux-kbuild-*
	fi
	write_kbuild "$PWD/root/usr/src/linux-headers-$release" "$cross"
	cp "root/usr/src/linux-headers-$release/.config" config
	cp "$(find root/ -type f -name 'vmlinuz*' | sed -n 1p)" image
	[ "$kernel_arch" != x86 ] || unpack_bzimage
	index_modules "$PWD/root"
}

# options CONFIG...: all that a built kernel is to have.
options()
{
	(cd "$VM/configs" && cat common "$@")
}

# make_built_kernel CROSS_COMPILE CONFIG...: Debian's source, with those options and no others.
make_built_kernel()
{
	local cross=$1 source ignored

	shift
	source=$(kernel_source)
	options "$@" >wanted
	make -C "$source" O="$PWD/build" ARCH="$kernel_arch" CROSS_COMPILE="$cross" \
		KCONFIG_ALLCONFIG="$PWD/wanted" allnoconfig
	ignored=$(grep '^CONFIG_.*=[^n]' wanted | grep -vxFf build/.config || true)
	[ -z "$ignored" ] || die "the kernel's configuration ignored: $ignored"

	write_kbuild "$PWD/build" "$cross"
	./kbuild -j"${JOBS:-$(nproc)}" "${built_image##*/}" modules
	./kbuild INSTALL_MOD_PATH="$PWD/root" modules_install
	cp build/include/config/kernel.release release
	cp "build/$built_image" image
	cp build/.config config
	ln -s build/vmlinux vmlinux
	find build -name '*.o' ! -path 'build/scripts/*' ! -path 'build/tools/*' -delete
	index_modules "$PWD/root"
}

# built_kernel CROSS_COMPILE CONFIG...: the last configuration names it.
built_kernel()
{
	cached "kernel-$arch-${*: -1}-$(options "${@:2}" | digest)" make_built_kernel "$@"
}

# kernel NAME: for the architecture loaded.
kernel()
{
	local entry=kernel-$arch-$1 cross

	case $arch:$1 in
	sh:"$SOURCE_SERIES")
		cross=$(cross_compile)
		built_kernel "$cross" sh ;;
	sh:*)
		die "ARCH=sh has only KERNEL=$SOURCE_SERIES" ;;
	x86_64:debug | x86_64:fp)
		built_kernel "" x86_64 "$1" ;;
	*:6.1)
		cached "$entry" make_debian_kernel bookworm "$debian_arch" 6.1 ;;
	*:6.12)
		cached "$entry" make_debian_kernel bookworm "6.12-$debian_arch" 6.12 ;;
	x86_64:rt | arm64:rt)
		cached "$entry" make_debian_kernel bookworm "rt-$debian_arch" 6.1 ;;
	x86_64:newest | arm64:newest)
		cached "$entry" make_debian_kernel trixie-backports "$debian_arch" '*' ;;
	x86_64:[1-9]*.[0-9]* | arm64:[1-9]*.[0-9]*)
		cached "$entry" make_debian_kernel trixie-backports "$debian_arch" "$1" ;;
	*)
		die "ARCH=$arch has no KERNEL=$1; see \"make help\"" ;;
	esac
}
