// SPDX-License-Identifier: GPL-2.0
#include <linux/fs.h>
#include <linux/hash.h>
#include <linux/mm.h>

#include "module/arch/lib/page.h"
#include "module/sample/witness.h"
#include "module/walker/walk.h"

static bool is_same_mapping(const struct sp_seen_file *a, const struct sp_seen_file *b)
{
	return a->inode == b->inode && a->ino == b->ino && a->bias == b->bias;
}

static void add_file(struct sp_seen_files *seen, const struct sp_seen_file *new)
{
	struct sp_seen_file *file;

	for (file = seen->files; file != seen->files + seen->count; file++) {
		if (is_same_mapping(file, new)) {
			file->low = min(file->low, new->low);
			file->high = max(file->high, new->high);
			return;
		}
	}
	if (seen->count < SP_MAX_SEEN_FILES)
		seen->files[seen->count++] = *new;
}

static void look_at(struct sp_witnesses *witnesses, u64 word)
{
	const unsigned long page = word & witnesses->walk->pc_mask & PAGE_MASK;
	unsigned long *recent = &witnesses->recent[hash_long(page, ilog2(SP_RECENT_PAGES))];
	const struct inode *inode;
	u64 offset;

	if (!page || *recent == page)
		return;
	*recent = page;
	inode = sp_user_page_file(page, &offset);
	if (inode)
		add_file(&witnesses->files,
			 &(struct sp_seen_file) { inode, inode->i_ino, page - offset, page, page });
}

void sp_witnesses_start(struct sp_witnesses *witnesses, const struct sp_walk *walk)
{
	const unsigned int link = walk->abi->slot_reg[STACKPROF_SLOT_RA];

	witnesses->files.count = 0;
	witnesses->walk = walk;
	memset(witnesses->recent, 0, sizeof(witnesses->recent));
	look_at(witnesses, walk->regs.pc);
	if (link != SP_NO_REG)
		look_at(witnesses, walk->regs.r[link]);
}

void sp_witnesses_search(struct sp_witnesses *witnesses, const void *bytes, size_t size)
{
	const unsigned int word = witnesses->walk->abi->word;
	const void *end = bytes + size;

	for (; bytes + word <= end; bytes += word)
		look_at(witnesses, word == sizeof(u64) ? *(const u64 *)bytes : *(const u32 *)bytes);
}

void sp_seen_files_merge(struct sp_seen_files *to, const struct sp_seen_files *from)
{
	unsigned int i;

	for (i = 0; i < from->count; i++)
		add_file(to, &from->files[i]);
}

bool sp_seen_files_contradict(const struct sp_seen_files *seen, const struct vm_area_struct *vma)
{
	const struct inode *inode = vma->vm_file ? vma->vm_file->f_mapping->host : NULL;
	const struct sp_seen_file now = {
		inode, inode ? inode->i_ino : 0, vma->vm_start - (vma->vm_pgoff << PAGE_SHIFT)
	};
	const struct sp_seen_file *file;

	for (file = seen->files; file != seen->files + seen->count; file++)
		if (file->low < vma->vm_end && file->high >= vma->vm_start &&
		    !is_same_mapping(file, &now))
			return true;
	return false;
}
