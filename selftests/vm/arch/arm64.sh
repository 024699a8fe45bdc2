# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
debian_arch=arm64
kernel_arch=arm64
triplet=aarch64-linux-gnu
default_kernel=6.1
# The architected signing algorithm is very slow to emulate.
qemu=(qemu-system-aarch64 -M virt -cpu "max,pauth-impdef=on")
virtio=device
virtio_modules=(virtio_mmio)
console_device=(-serial chardev:console)
boot_options="console=ttyAMA0"
