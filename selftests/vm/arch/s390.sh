# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
debian_arch=s390x
kernel_arch=s390
triplet=s390x-linux-gnu
default_kernel=6.1
qemu=(qemu-system-s390x -M s390-ccw-virtio)
virtio=ccw
virtio_modules=()
console_device=(-device "sclpconsole,chardev=console")
boot_options="console=ttysclp0"
