// SPDX-License-Identifier: GPL-2.0
/*
 * Servers copy their text to anonymous memory, for its huge pages, and move that to where the text
 * was. Nothing then records the file. But the copy lies among the file's other mappings, in a
 * place that no JIT would be given, and they tell its offset.
 */
#include "module/base/compat.h"
#include "module/sample/maps.h"

static u64 bias_of(const struct vm_area_struct *vma)
{
	return ((u64)vma->vm_pgoff << PAGE_SHIFT) - vma->vm_start;
}

static bool maps(const struct vm_area_struct *vma, const struct file *file)
{
	return vma && sp_vma_maps_file(vma) && vma->vm_file->f_mapping == file->f_mapping;
}

static bool continues_text(const struct vm_area_struct *vma, const struct file *file)
{
	return maps(vma, file) && (vma->vm_flags & VM_EXEC);
}

/*
 * It has replaced the first segment if nothing lies before it, or if the next segment starts in
 * or right after its last page.
 */
static bool starts_file(const struct vm_area_struct *vma, const struct vm_area_struct *before,
			const struct vm_area_struct *after)
{
	return !before || ((vma->vm_end - vma->vm_start) >> PAGE_SHIFT) - after->vm_pgoff <= 1;
}

/* For a program, the kernel remembers where its text is, and so the first segment can go too. */
static bool find_in_program(const struct vm_area_struct *vma, const struct vm_area_struct *before,
			    const struct vm_area_struct *after, u64 *offset)
{
	const unsigned long text = vma->vm_mm->start_code;

	if (continues_text(before, after->vm_file) && before->vm_end == vma->vm_start)
		*offset = vma->vm_start + bias_of(before);
	else if (continues_text(after, after->vm_file) && after->vm_start == vma->vm_end)
		*offset = vma->vm_start + bias_of(after);
	else if (!maps(before, after->vm_file) && starts_file(vma, before, after))
		*offset = 0;
	else if (!maps(before, after->vm_file) || vma->vm_start != (text & PAGE_MASK))
		return false;
	else if (PAGE_ALIGNED(text))
		*offset = vma->vm_start + bias_of(before);
	else	/* lld packs segments, so this one starts in the last page of the one before. */
		*offset = before->vm_end + bias_of(before) - PAGE_SIZE;
	return true;
}

struct file *sp_file_of_moved_text(const struct vm_area_struct *vma, u64 *offset)
{
	VMA_ITERATOR(vmas, vma->vm_mm, vma->vm_start);
	struct mm_struct *mm = vma->vm_mm;
	const bool in_program = vma->vm_start < mm->end_code && vma->vm_end > mm->start_code;
	struct vm_area_struct *before, *after;
	const struct file *program;

	/* A JIT's own code can be written, as a rule, and that saves the lookups. */
	if (!in_program && (vma->vm_flags & (VM_WRITE | VM_SHARED)))
		return NULL;
	after = find_vma(mm, vma->vm_end);
	if (!after || !sp_vma_maps_file(after))
		return NULL;
	before = vma_prev(&vmas);

	if (in_program) {
		program = rcu_dereference(mm->exe_file);
		/* On overlayfs the two have different inodes. */
		if (!program || program->f_path.dentry != file_user_path(after->vm_file)->dentry)
			return NULL;
		return find_in_program(vma, before, after, offset) ? after->vm_file : NULL;
	}
	if (!maps(before, after->vm_file) || before->vm_end != vma->vm_start ||
	    after->vm_start != vma->vm_end || bias_of(before) != bias_of(after))
		return NULL;
	*offset = vma->vm_start + bias_of(after);
	return after->vm_file;
}
