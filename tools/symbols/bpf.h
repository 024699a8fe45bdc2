/* SPDX-License-Identifier: GPL-2.0 */
/* The BPF programs that this machine has loaded. Their ids count up, and are not reused. */
#ifndef _STACKPROF_BPF_H
#define _STACKPROF_BPF_H

#include <glib.h>

#include "tools/base/base.h"

/* @loaded_at is on the monotonic clock. */
struct bpf_function {
	u64 start;
	u64 size;
	u64 loaded_at;
	u32 program;
};

/**
 * struct bpf_list - one look at them
 * @functions: of struct bpf_function, by rising program
 * @newest: the highest id
 * @last_load: when the latest of them was loaded
 * @denied: listing them needs CAP_SYS_ADMIN
 */
struct bpf_list {
	GArray *functions;
	u32 newest;
	u64 last_load;
	bool denied;
};

struct bpf_list *bpf_list_read(void);
/* @list may be NULL. */
void bpf_list_free(struct bpf_list *list);
bool bpf_lists_equal(const struct bpf_list *a, const struct bpf_list *b);
bool bpf_program_exists(u32 id);
/* NULL if @address is in none of the functions. */
const struct bpf_function *bpf_list_find(const struct bpf_list *list, u64 address);

#endif /* _STACKPROF_BPF_H */
