// SPDX-License-Identifier: GPL-2.0
/* /dev/mock_memory: a page that is mapped as a driver maps its device's registers. */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>

static struct page *page;

static int mock_mmap(struct file *file, struct vm_area_struct *vma)
{
	if (vma_pages(vma) != 1)
		return -EINVAL;
	return remap_pfn_range(vma, vma->vm_start, page_to_pfn(page), PAGE_SIZE, vma->vm_page_prot);
}

static const struct file_operations mock_fops = {
	.owner = THIS_MODULE,
	.mmap = mock_mmap,
};

static struct miscdevice mock = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "mock_memory",
	.fops = &mock_fops,
};

static int __init mock_init(void)
{
	int err;

	page = alloc_page(GFP_KERNEL | __GFP_ZERO);
	if (!page)
		return -ENOMEM;
	err = misc_register(&mock);
	if (err)
		__free_page(page);
	return err;
}

static void __exit mock_exit(void)
{
	misc_deregister(&mock);
	__free_page(page);
}

module_init(mock_init);
module_exit(mock_exit);
MODULE_DESCRIPTION("Device memory for stackprof's tests");
MODULE_LICENSE("GPL");
