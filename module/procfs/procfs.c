// SPDX-License-Identifier: GPL-2.0
/* The text files in /proc/stackprof. */
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/string_helpers.h>

#include "module/base/access.h"
#include "module/object/object.h"
#include "module/procfs/procfs.h"
#include "module/sample/tally.h"
#include "module/session/builtin.h"
#include "module/session/session.h"
#include "module/source/source.h"

#define MAX_WRITE	64

/**
 * struct text_file - a file whose contents are made when it is read
 * @name: its name
 * @mode: if others cannot read it, reading needs the same privilege as writing
 * @show: prints it; the seq_file's private data is this structure
 * @store: takes what was written, trimmed and in lower case
 * @data: for those two
 */
struct text_file {
	const char *name;
	umode_t mode;
	int (*show)(struct seq_file *out, const void *data);
	int (*store)(const char *text, const void *data);
	const void *data;
};

static struct proc_dir_entry *directory;
static struct text_file *setting_files;

static int show_setting(struct seq_file *out, const void *setting)
{
	sp_builtin_show(setting, out);
	return 0;
}

static int store_setting(const char *text, const void *setting)
{
	return sp_builtin_set(setting, text);
}

static int show_enable(struct seq_file *out, const void *data)
{
	seq_printf(out, "%d\n", sp_builtin_is_enabled());
	return 0;
}

static int store_enable(const char *text, const void *data)
{
	unsigned int value;

	if (kstrtouint(text, 10, &value) || value > 1)
		return -EINVAL;
	return sp_builtin_enable(value);
}

static int show_percent(struct seq_file *out, const void *data)
{
	seq_printf(out, "%u\n", sp_governor_percent());
	return 0;
}

static int store_percent(const char *text, const void *data)
{
	unsigned int percent;

	return kstrtouint(text, 10, &percent) ? -EINVAL : sp_governor_set_percent(percent);
}

static int show_version(struct seq_file *out, const void *data)
{
	seq_printf(out, "%d\n", STACKPROF_UAPI_VERSION);
	return 0;
}

static int show_stats(struct seq_file *out, const void *data)
{
	struct stackprof_counts counts = {};

	sp_builtin_count(&counts);
	seq_printf(out, "taken %llu\nsamples %llu\nlost %llu\nspilled %llu\nthrottled %llu\n",
		   counts.samples + counts.lost, counts.samples, counts.lost, counts.spilled,
		   counts.throttled);
	sp_sessions_show_stats(out);
	sp_objects_show_stats(out);
	sp_tallies_show_stats(out);
	return 0;
}

static const struct text_file text_files[] = {
	{ "enable", 0644, show_enable, store_enable },
	{ "cpu_percent", 0644, show_percent, store_percent },
	{ "version", 0444, show_version },
	{ "stats", 0444, show_stats },
	{ "events", 0400, sp_sources_show },
	{ "sessions", 0400, sp_sessions_show },
	{ "objects", 0400, sp_objects_show },
	{ "histogram", 0600, sp_histogram_show, sp_histogram_store },
	{ "histogram_resolution", 0644, sp_resolution_show, sp_resolution_store },
	{ "arcs", 0600, sp_arcs_show, sp_arcs_store },
};

static int text_show(struct seq_file *out, void *unused)
{
	const struct text_file *text_file = out->private;

	return text_file->show(out, text_file->data);
}

/* The opener's privilege counts, so a privileged program cannot be tricked into a write. */
static int text_open(struct inode *inode, struct file *file)
{
	struct text_file *text_file = pde_data(inode);
	int err = 0;

	if ((file->f_mode & FMODE_WRITE) || !(text_file->mode & 0004))
		err = sp_access_check();
	return err ?: single_open(file, text_show, text_file);
}

static ssize_t text_write(struct file *file, const char __user *from, size_t size, loff_t *position)
{
	const struct text_file *text_file = pde_data(file_inode(file));
	char text[MAX_WRITE + 1] = {};

	if (!text_file->store)
		return -EPERM;
	if (size > MAX_WRITE)
		return -EINVAL;
	if (copy_from_user(text, from, size))
		return -EFAULT;

	string_lower(text, text);
	return text_file->store(strim(text), text_file->data) ?: (ssize_t)size;
}

static const struct proc_ops text_ops = {
	.proc_open = text_open,
	.proc_read = seq_read,
	.proc_write = text_write,
	.proc_lseek = seq_lseek,
	.proc_release = single_release,
};

static bool create_text_file(const struct text_file *text_file)
{
	return proc_create_data(text_file->name, text_file->mode, directory, &text_ops,
				(void *)text_file);
}

static bool create_files(void)
{
	unsigned int i, nr_settings = 0;

	while (sp_settings[nr_settings].name)
		nr_settings++;
	setting_files = kcalloc(nr_settings, sizeof(*setting_files), GFP_KERNEL);
	if (!setting_files)
		return false;

	for (i = 0; i < nr_settings; i++) {
		setting_files[i] = (struct text_file) {
			sp_settings[i].name, 0644, show_setting, store_setting, &sp_settings[i]
		};
		if (!create_text_file(&setting_files[i]))
			return false;
	}
	for (i = 0; i < ARRAY_SIZE(text_files); i++)
		if (!create_text_file(&text_files[i]))
			return false;
	return proc_create("control", 0600, directory, &sp_control_ops);
}

int sp_procfs_init(void)
{
	directory = proc_mkdir("stackprof", NULL);
	if (directory && create_files())
		return 0;
	sp_procfs_exit();
	return -ENOMEM;
}

void sp_procfs_exit(void)
{
	proc_remove(directory);
	kfree(setting_files);
}
