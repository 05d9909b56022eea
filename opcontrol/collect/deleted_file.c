// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/collect/deleted_file.h"

#include "libop/base/util.h"
#include "opcontrol/host/process_status.h"

#include <elf.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_COPY_SIZE (256 << 20)
#define MAX_DESCRIPTORS 1024

/* A line of /proc/PID/maps. */
struct part {
	uint64_t start, end, offset, inode;
};

char *deleted_file_descriptor(uint32_t pid, const char *path)
{
	g_autoptr(GPtrArray) numbers = op_list_directory(AT_FDCWD, "/proc/%u/fd", pid);
	g_autofree char *wanted = g_strconcat(path, DELETED, NULL);

	for (guint i = 0; i < MIN(numbers->len, MAX_DESCRIPTORS); i++) {
		g_autofree char *link =
			g_strdup_printf("/proc/%u/fd/%s", pid, (char *)numbers->pdata[i]);
		g_autofree char *target = g_file_read_link(link, NULL);

		if (!g_strcmp0(target, wanted))
			return g_steal_pointer(&link);
	}
	return NULL;
}

/* The readable mappings of deleted files that were at @path. */
static GArray *list_parts(uint32_t pid, const char *path)
{
	g_auto(process_maps) maps = process_maps_open((pid_t)pid, (pid_t)pid);
	g_autofree char *wanted = g_strconcat(path, DELETED, NULL);
	GArray *parts = g_array_new(false, false, sizeof(struct part));
	const struct op_mapping *line = &maps.mapping;

	while (process_maps_next(&maps)) {
		struct part part = { line->start, line->start + line->length, line->file_offset,
				     line->inode };

		if (maps.readable && g_str_equal(line->path, wanted))
			g_array_append_val(parts, part);
	}
	return parts;
}

/* Of the file that is still where @mapping put it; or 0. */
static uint64_t inode_of(const GArray *parts, const struct op_mapping *mapping)
{
	for (guint i = 0; i < parts->len; i++) {
		const struct part *part = &g_array_index(parts, struct part, i);

		if (mapping->start >= part->start && mapping->start < part->end &&
		    part->start - part->offset == mapping->start - mapping->file_offset &&
		    (mapping->build_id_size || part->inode == mapping->inode))
			return part->inode;
	}
	return 0;
}

static bool starts_elf_file(int memory, const struct part *part)
{
	char magic[SELFMAG];

	return !part->offset && pread(memory, magic, SELFMAG, (off_t)part->start) == SELFMAG &&
	       !memcmp(magic, ELFMAG, SELFMAG);
}

static bool copy_part(int memory, const struct part *part, int fd)
{
	char block[65536];

	if (lseek(fd, (off_t)part->offset, SEEK_SET) < 0)
		return false;
	for (uint64_t at = part->start; at < part->end;) {
		ssize_t size = pread(memory, block, MIN(sizeof(block), part->end - at), (off_t)at);

		if (size <= 0 || !op_write_all(fd, block, size))
			return false;
		at += size;
	}
	return true;
}

static bool copy_parts(int memory, const GArray *parts, uint64_t inode, int fd)
{
	uint64_t copied = 0;

	for (guint i = 0; i < parts->len; i++) {
		const struct part *part = &g_array_index(parts, struct part, i);

		if (part->inode != inode)
			continue;
		if (!copied && !starts_elf_file(memory, part))
			return false;
		copied += part->end - part->start;
		if (copied > MAX_COPY_SIZE || !copy_part(memory, part, fd))
			return false;
	}
	return true;
}

int deleted_file_copy(const struct op_mapping *mapping, const char *path)
{
	g_autofree char *memory_path = g_strdup_printf("/proc/%u/mem", mapping->pid);
	op_autoclose int memory = open(memory_path, O_RDONLY | O_CLOEXEC);

	if (memory < 0)
		return -1;

	g_autoptr(GArray) parts = list_parts(mapping->pid, path);
	uint64_t inode = inode_of(parts, mapping);
	int fd = inode ? memfd_create("deleted", MFD_CLOEXEC) : -1;

	if (fd >= 0 && copy_parts(memory, parts, inode, fd)) {
		/* Other code may have taken its place meanwhile. */
		g_autoptr(GArray) after = list_parts(mapping->pid, path);

		if (inode_of(after, mapping) == inode)
			return fd;
	}
	op_close(&fd);
	return -1;
}
