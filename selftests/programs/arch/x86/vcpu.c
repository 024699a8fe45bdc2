// SPDX-License-Identifier: GPL-2.0
/* Runs a virtual machine that spins for ever. */
#include <err.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

/* A CPU starts 16 bytes below 4 GiB. */
#define MEMORY_BYTES	4096
#define RESET_VECTOR	(MEMORY_BYTES - 16)
#define JUMP_TO_SELF	"\xeb\xfe"

int main(void)
{
	char *memory = mmap(NULL, MEMORY_BYTES, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const struct kvm_userspace_memory_region region = {
		.guest_phys_addr = (1ULL << 32) - MEMORY_BYTES,
		.memory_size = MEMORY_BYTES,
		.userspace_addr = (uintptr_t)memory,
	};
	const int machine = ioctl(open("/dev/kvm", O_RDWR), KVM_CREATE_VM, 0);

	memcpy(memory + RESET_VECTOR, JUMP_TO_SELF, sizeof(JUMP_TO_SELF));
	if (!ioctl(machine, KVM_SET_USER_MEMORY_REGION, &region))
		ioctl(ioctl(machine, KVM_CREATE_VCPU, 0), KVM_RUN, 0);
	err(1, "the virtual machine does not run");
}
