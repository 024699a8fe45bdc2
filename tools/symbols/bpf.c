// SPDX-License-Identifier: GPL-2.0
/* kallsyms gives no sizes, and seccomp filters with no symbol sit between BPF functions. */
#include <errno.h>
#include <linux/bpf.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tools/base/clock.h"
#include "tools/symbols/bpf.h"

/* The kernel's limit for one program. */
#define MAX_FUNCTIONS	256

static int bpf(enum bpf_cmd command, union bpf_attr *attributes)
{
	return (int)syscall(SYS_bpf, command, attributes, sizeof(*attributes));
}

static int open_program(u32 id)
{
	union bpf_attr attributes;

	memset(&attributes, 0, sizeof(attributes));
	attributes.prog_id = id;
	return bpf(BPF_PROG_GET_FD_BY_ID, &attributes);
}

bool bpf_program_exists(u32 id)
{
	const int fd = open_program(id);

	return fd >= 0 && !close(fd);
}

static void add_program(struct bpf_list *list, u32 id)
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
	int i, fd = open_program(id);

	if (fd < 0)
		return;
	memset(&attributes, 0, sizeof(attributes));
	attributes.info.bpf_fd = fd;
	attributes.info.info_len = sizeof(info);
	attributes.info.info = (uintptr_t)&info;
	if (bpf(BPF_OBJ_GET_INFO_BY_FD, &attributes))
		starts[0] = 0;
	for (i = 0; i < MAX_FUNCTIONS && starts[i]; i++) {
		const struct bpf_function function = {
			starts[i], sizes[i], monotonic_of(CLOCK_BOOTTIME, info.load_time), id
		};

		g_array_append_val(list->functions, function);
		list->last_load = MAX(list->last_load, function.loaded_at);
	}
	close(fd);
}

struct bpf_list *bpf_list_read(void)
{
	struct bpf_list *list = g_new0(struct bpf_list, 1);
	union bpf_attr attributes;

	list->functions = g_array_new(FALSE, FALSE, sizeof(struct bpf_function));
	memset(&attributes, 0, sizeof(attributes));
	while (!bpf(BPF_PROG_GET_NEXT_ID, &attributes)) {
		attributes.start_id = attributes.next_id;
		list->newest = attributes.next_id;
		add_program(list, attributes.next_id);
	}
	list->denied = errno != ENOENT;
	return list;
}

void bpf_list_free(struct bpf_list *list)
{
	if (list)
		g_array_unref(list->functions);
	g_free(list);
}

/* Only a program with a higher id than any before can make up for one that has gone. */
bool bpf_lists_equal(const struct bpf_list *a, const struct bpf_list *b)
{
	return a->newest == b->newest && a->functions->len == b->functions->len;
}

const struct bpf_function *bpf_list_find(const struct bpf_list *list, u64 address)
{
	const struct bpf_function *functions = (void *)list->functions->data;

	for (guint i = 0; i < list->functions->len; i++)
		if (address - functions[i].start < functions[i].size)
			return &functions[i];
	return NULL;
}
