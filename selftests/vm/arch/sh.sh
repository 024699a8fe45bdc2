# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
debian_arch=sh4
kernel_arch="sh"
triplet=sh4-linux-gnu
default_kernel=6.12
built_image=arch/sh/boot/zImage
qemu=(qemu-system-sh4 -M r2d)
virtio=pci
virtio_modules=()
console_device=(-serial null -serial chardev:console)
boot_options="console=ttySC1,115200 noiotrap"
# The board has no more.
CPUS=1
MEMORY=64M
# No shared libraries, so no tools: only static test programs run.
bare=1
