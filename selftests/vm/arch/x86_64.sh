# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
debian_arch=amd64
kernel_arch=x86
triplet=x86_64-linux-gnu
default_kernel=6.1
built_image=arch/x86/boot/bzImage
# Five-level paging only slows the emulator down. With ERMS, memory is copied a byte at a
# time, and each byte counts as an instruction.
qemu=(qemu-system-x86_64 -M "q35,sata=off,smbus=off" -cpu "max,la57=off,erms=off")
virtio=pci
virtio_modules=(virtio_pci)
console_device=(-serial chardev:console)
boot_options="console=ttyS0 no_timer_check tsc=reliable"
