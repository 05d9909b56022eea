// SPDX-License-Identifier: GPL-2.0-or-later
/* oprofilefs: a fixed tree, built at the first mount. */
#include <linux/fs_context.h>
#include <linux/module.h>

#include "files.h"
#include "fs.h"
#include "plan.h"

static const struct super_operations super_operations = { .statfs = simple_statfs };

static struct inode *make_inode(struct super_block *sb, umode_t mode, const void *private)
{
	struct inode *inode = new_inode(sb);

	if (!inode)
		return NULL;
	inode->i_ino = get_next_ino();
	inode->i_mode = mode;
	inode->i_private = (void *)private;
	simple_inode_init_ts(inode);
	if (S_ISDIR(mode)) {
		inode->i_op = &simple_dir_inode_operations;
		inode->i_fop = &simple_dir_operations;
		inc_nlink(inode);
	}
	return inode;
}

/* The entry lives as long as the superblock. Nobody can see the tree yet, so no lock is needed. */
static struct dentry *add_entry(struct dentry *parent, const char *name, struct inode *inode)
{
	struct dentry *entry = inode ? d_alloc_name(parent, name) : NULL;

	if (!entry) {
		iput(inode);
		return NULL;
	}
	d_make_persistent(entry, inode);
	dput(entry);
	return entry;
}

static bool add_files(struct dentry *directory, const struct op_file *files)
{
	for (const struct op_file *file = files; file && file->name; file++) {
		struct inode *inode = make_inode(directory->d_sb, S_IFREG | file->mode, file);

		if (inode)
			inode->i_fop = file->fops ?: &op_number_fops;
		if (!add_entry(directory, file->name, inode))
			return false;
	}
	return true;
}

static struct dentry *add_directory(struct dentry *parent, const char *name, unsigned long index,
				    const struct op_file *files)
{
	struct inode *inode = make_inode(parent->d_sb, S_IFDIR | 0755, (void *)index);
	struct dentry *directory = add_entry(parent, name, inode);

	if (!directory)
		return NULL;
	inc_nlink(d_inode(parent));
	return add_files(directory, files) ? directory : NULL;
}

/* They have a directory of their own, since scripts take any number in the root for an event. */
static bool add_paces(struct dentry *root)
{
	struct dentry *paces = add_directory(root, "paces", 0, NULL);
	char name[16];

	if (!paces)
		return false;
	for (unsigned int pace = 0; pace < OPROFILE_MAX_PACES; pace++) {
		snprintf(name, sizeof(name), "%u", pace);
		if (!add_directory(paces, name, OP_PACE_INDEX(pace), op_pace_files))
			return false;
	}
	return true;
}

static bool add_tree(struct dentry *root)
{
	struct dentry *stats = add_directory(root, "stats", 0, op_stats_files);
	unsigned int cpu;
	char name[16];

	if (!stats)
		return false;
	for_each_possible_cpu(cpu) {
		snprintf(name, sizeof(name), "cpu%u", cpu);
		if (!add_directory(stats, name, cpu, op_cpu_files))
			return false;
	}
	for (unsigned int event = 0; event < OPROFILE_MAX_EVENTS; event++) {
		snprintf(name, sizeof(name), "%u", event);
		if (!add_directory(root, name, event, op_event_files))
			return false;
	}
	return add_paces(root) && add_files(root, op_root_files);
}

/* After a failure, killing the superblock frees what was built. */
static int fill_super(struct super_block *sb, struct fs_context *context)
{
	sb->s_blocksize = PAGE_SIZE;
	sb->s_blocksize_bits = PAGE_SHIFT;
	sb->s_magic = OPROFILE_MAGIC;
	sb->s_op = &super_operations;
	sb->s_time_gran = 1;
	sb->s_root = d_make_root(make_inode(sb, S_IFDIR | 0755, NULL));
	return sb->s_root && add_tree(sb->s_root) ? 0 : -ENOMEM;
}

static int get_tree(struct fs_context *context)
{
	return get_tree_single(context, fill_super);
}

static int init_fs_context(struct fs_context *context)
{
	static const struct fs_context_operations operations = { .get_tree = get_tree };

	context->ops = &operations;
	return 0;
}

struct file_system_type op_fs_type = {
	.owner = THIS_MODULE,
	.name = "oprofilefs",
	.init_fs_context = init_fs_context,
	.kill_sb = kill_anon_super,
};
MODULE_ALIAS_FS("oprofilefs");
