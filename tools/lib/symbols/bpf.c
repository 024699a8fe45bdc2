// SPDX-License-Identifier: GPL-2.0
/* kallsyms gives no sizes, and seccomp filters with no symbol sit between BPF functions. */
#include <linux/bpf.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/symbols/bpf.h"

/* The kernel's limit for one program. */
#define MAX_FUNCTIONS	256

static int bpf(enum bpf_cmd command, union bpf_attr *attributes)
{
	return (int)syscall(SYS_bpf, command, attributes, sizeof(*attributes));
}

static void add_program(struct symtab *ranges, u32 id)
{
	u64 starts[MAX_FUNCTIONS] = {};
	u32 sizes[MAX_FUNCTIONS] = {};
	struct bpf_prog_info info = {
		.nr_jited_ksyms = MAX_FUNCTIONS,
		.nr_jited_func_lens = MAX_FUNCTIONS,
		.jited_ksyms = (uintptr_t)starts,
		.jited_func_lens = (uintptr_t)sizes,
	};
	union bpf_attr attributes;
	int i, fd;

	memset(&attributes, 0, sizeof(attributes));
	attributes.prog_id = id;
	fd = bpf(BPF_PROG_GET_FD_BY_ID, &attributes);
	if (fd < 0)
		return;
	attributes.info.bpf_fd = fd;
	attributes.info.info_len = sizeof(info);
	attributes.info.info = (uintptr_t)&info;
	if (!bpf(BPF_OBJ_GET_INFO_BY_FD, &attributes))
		for (i = 0; i < MAX_FUNCTIONS && starts[i]; i++)
			symtab_add_range(ranges, starts[i], sizes[i]);
	close(fd);
}

struct symtab *bpf_function_ranges(void)
{
	struct symtab *ranges = symtab_new();
	union bpf_attr attributes;

	memset(&attributes, 0, sizeof(attributes));
	while (!bpf(BPF_PROG_GET_NEXT_ID, &attributes)) {
		attributes.start_id = attributes.next_id;
		add_program(ranges, attributes.next_id);
	}
	symtab_finish(ranges);
	return ranges;
}
