# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
debian_arch=sh4
kernel_arch="sh"
triplet=sh4-linux-gnu
default_kernel=6.12
built_image=arch/sh/boot/zImage
# QEMU does not look for pending interrupts after rte, so a task that spins could stop the
# clock for good. It does look whenever it has counted off a batch of instructions.
qemu=(qemu-system-sh4 -M r2d -icount shift=2)
virtio=pci
virtio_modules=()
console_device=(-serial null -serial chardev:console)
boot_options="console=ttySC1,115200 noiotrap"
# The board has no more.
CPUS=1
MEMORY=64M
# No shared libraries, so no tools: only static test programs run.
bare=1
