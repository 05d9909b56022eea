// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/collect/mapped_file.h"

#include "libop/base/util.h"
#include "libop/symbols/binary_paths.h"
#include "libop/symbols/helper.h"
#include "opcontrol/collect/deleted_file.h"
#include "opcontrol/host/snapshot.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#define COMPARED_SIZE 4096
#define MAX_COMPARISONS 64

#define REPLACED "the file was replaced or changed before its symbols could be read"

char *mapping_path(const struct op_mapping *mapping)
{
	size_t suffix = g_str_has_suffix(mapping->path, DELETED) ? strlen(DELETED) : 0;

	return g_strndup(mapping->path, strlen(mapping->path) - suffix);
}

char *mapping_build_id(const struct op_mapping *mapping)
{
	return op_build_id_text(mapping->build_id, mapping->build_id_size);
}

bool mapping_is_anonymous(const struct op_mapping *mapping)
{
	g_autofree char *path = mapping_path(mapping);

	return path[0] != '/' || path[1] == '/' || !strcmp(path, "/dev/zero") ||
	       !strcmp(path, "/anon_hugepage") || g_pattern_match_simple("/SYSV????????", path);
}

static int64_t to_ns(struct timespec time)
{
	return (int64_t)(time.tv_sec * OP_NS_PER_S + time.tv_nsec);
}

/*
 * The time of the last write can be set back, and that of the last change cannot. But removing a
 * file is a change too, and a harmless one.
 */
static int64_t changed_at(const struct stat *status)
{
	return to_ns(status->st_nlink ? status->st_ctim : status->st_mtim);
}

bool mapped_file_same(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
	       to_ns(a->st_mtim) == to_ns(b->st_mtim) &&
	       (!b->st_nlink || to_ns(a->st_ctim) == to_ns(b->st_ctim));
}

bool mapped_file_is_intact(const struct mapped_file *file)
{
	struct stat now;

	return file->fd >= 0 && !fstat(file->fd, &now) && mapped_file_same(&file->status, &now);
}

bool mapped_file_is_copied_to(const struct mapped_file *file, uint64_t offset,
			      const struct op_mapping *mapping)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/mem", mapping->pid);
	op_autoclose int memory = open(path, O_RDONLY | O_CLOEXEC);
	uint64_t nr_blocks = mapping->length / COMPARED_SIZE;
	char ours[COMPARED_SIZE], theirs[COMPARED_SIZE];

	for (uint64_t block = 0; block < nr_blocks; block += nr_blocks / MAX_COMPARISONS + 1) {
		uint64_t at = block * COMPARED_SIZE;

		if (pread(file->fd, ours, sizeof(ours), (off_t)(offset + at)) != sizeof(ours) ||
		    pread(memory, theirs, sizeof(theirs), (off_t)(mapping->start + at)) !=
			    sizeof(theirs) ||
		    memcmp(ours, theirs, sizeof(ours)) != 0)
			return false;
	}
	return nr_blocks;
}

static bool changed_since(const struct stat *status, uint64_t time)
{
	int64_t age = (int64_t)(op_now() - time);

	return changed_at(status) > (int64_t)op_clock_ns(CLOCK_REALTIME) - age;
}

/* Maps the file, to see it numbered as the kernel numbers it in a mapping. */
static bool maps_alike(int fd, const struct op_mapping *mapping)
{
	void *page = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);

	if (page == MAP_FAILED)
		return false;

	g_autofree struct op_record *own = snapshot_own_mapping((uintptr_t)page);

	munmap(page, 1);
	return own && own->mapping.device == mapping->device &&
	       own->mapping.inode == mapping->inode;
}

/* On overlayfs and btrfs, stat() gives other device numbers than a mapping has. */
static bool has_inode(int fd, const struct stat *status, const struct op_mapping *mapping)
{
	bool same_number = status->st_ino == mapping->inode;
	struct statfs system;

	if (same_number && status->st_dev == mapping->device)
		return true;
	if (same_number && !fstatfs(fd, &system) &&
	    ((uint32_t)system.f_type == OVERLAYFS_SUPER_MAGIC ||
	     (uint32_t)system.f_type == BTRFS_SUPER_MAGIC))
		return true;
	return maps_alike(fd, mapping);
}

/* Where the file of @mapping may be, the surest first. */
static GStrv list_candidates(const struct op_mapping *mapping)
{
	g_autofree char *path = mapping_path(mapping);
	char *candidates[] = {
		g_strdup_printf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, mapping->pid,
				mapping->start, mapping->start + mapping->length),
		g_strdup_printf("/proc/%u/root%s", mapping->pid, path),
		g_strdup(path),
		/* Only root may use map_files; this gives everyone a program that has been deleted.
		 */
		g_strdup_printf("/proc/%u/exe", mapping->pid),
		NULL,
	};

	return g_memdup2(candidates, sizeof(candidates));
}

int mapping_open(const struct op_mapping *mapping)
{
	g_auto(GStrv) candidates = list_candidates(mapping);
	struct stat status;

	for (char **path = candidates; *path; path++) {
		int fd = op_open_regular(*path, &status);

		if (fd >= 0 && has_inode(fd, &status, mapping))
			return fd;
		op_close(&fd);
	}
	return -1;
}

static bool identify(struct mapped_file *file, op_sandbox *helper, GError **error)
{
	g_clear_pointer(&file->build_id, g_free);
	g_clear_pointer(&file->debug_link, g_free);
	return op_symbol_helper_identify(helper, file->fd, &file->build_id, &file->debug_link,
					 error);
}

static bool try_path(struct mapped_file *file, op_sandbox *helper, const char *path,
		     const struct op_mapping *mapping, uint64_t time, GError **error)
{
	g_autofree char *build_id = mapping_build_id(mapping);
	struct stat status;

	file->fd = op_open_regular(path, &status);
	if (file->fd < 0)
		return op_fail_errno(error, "the file could not be opened");
	if (!*build_id && (!has_inode(file->fd, &status, mapping) || changed_since(&status, time)))
		return op_fail(error, OP_ERROR_INPUT, REPLACED);
	if (!file->build_id || !mapped_file_same(&file->status, &status)) {
		file->status = status;
		file->is_unreadable = !identify(file, helper, error);
		if (file->is_unreadable)
			return false;
	}
	if (*build_id && g_strcmp0(build_id, file->build_id))
		return op_fail(error, OP_ERROR_INPUT, REPLACED);
	return true;
}

bool mapped_file_open(struct mapped_file *file, op_sandbox *helper,
		      const struct op_mapping *mapping, uint64_t time, GError **error)
{
	g_autofree char *path = mapping_path(mapping);
	g_auto(GStrv) candidates = list_candidates(mapping);
	g_autoptr(GError) cause = NULL;

	op_close(&file->fd);
	file->pid = mapping->pid;
	for (size_t i = 0; candidates[i]; i++) {
		g_autoptr(GError) failure = NULL;

		if (try_path(file, helper, candidates[i], mapping, time, &failure))
			return true;

		bool opened = file->fd >= 0;

		op_close(&file->fd);
		if (!cause && (opened || !strcmp(candidates[i], path)))
			cause = g_steal_pointer(&failure);
		/* A file that has killed the helper gets no second go. */
		if (opened && g_error_matches(cause, OP_ERROR, OP_ERROR_SYSTEM))
			break;
	}
	g_propagate_error(error, g_steal_pointer(&cause));
	return false;
}

static bool try_copy(struct mapped_file *file, op_sandbox *helper, const char *path,
		     const struct op_mapping *mapping)
{
	g_autofree char *build_id = mapping_build_id(mapping);

	file->is_copy = true;
	file->fd = deleted_file_copy(mapping, path);
	return file->fd >= 0 &&
	       op_symbol_helper_restore(helper, file->fd, mapping->start, mapping->file_offset) &&
	       !fstat(file->fd, &file->status) && identify(file, helper, NULL) &&
	       (!*build_id || !strcmp(build_id, file->build_id));
}

bool mapped_file_recover(struct mapped_file *file, op_sandbox *helper,
			 const struct op_mapping *mapping, uint64_t time)
{
	g_autofree char *path = mapping_path(mapping);
	g_autofree char *descriptor = deleted_file_descriptor(mapping->pid, path);

	if (descriptor && try_path(file, helper, descriptor, mapping, time, NULL))
		return true;
	mapped_file_clear(file);
	if (try_copy(file, helper, path, mapping))
		return true;
	mapped_file_clear(file);
	return false;
}

bool mapped_file_open_vdso(struct mapped_file *file, op_sandbox *helper,
			   const struct op_mapping *mapping, GError **error)
{
	uintptr_t address = getauxval(AT_SYSINFO_EHDR);
	g_autofree struct op_record *own = snapshot_own_mapping(address);

	if (!own || own->mapping.length != mapping->length ||
	    (own->mapping.start > UINT32_MAX) != (mapping->start > UINT32_MAX))
		return op_fail(error, OP_ERROR_UNSUPPORTED, "it is the vdso of another word size");
	op_close(&file->fd);
	file->fd = memfd_create("vdso", MFD_CLOEXEC);
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	if (file->fd < 0 || !op_write_all(file->fd, (const void *)address, mapping->length) ||
	    fstat(file->fd, &file->status))
		return op_fail_errno(error, "the vdso could not be copied");
	return identify(file, helper, error);
}

bool mapped_file_open_kernel(struct mapped_file *file, op_sandbox *helper, const char *path,
			     const char *build_id, GError **error)
{
	file->is_kernel = true;
	file->fd = op_open_regular(path, &file->status);
	if (file->fd < 0)
		return op_fail_errno(error, "the file could not be opened");
	if (!identify(file, helper, error))
		return false;
	if (!*build_id)
		return op_fail(error, OP_ERROR_UNSUPPORTED,
			       "the running kernel has no build id to check it against");
	if (strcmp(build_id, file->build_id) != 0)
		return op_fail(error, OP_ERROR_INPUT, "its build id is not the running kernel's");
	return true;
}

void mapped_file_clear(struct mapped_file *file)
{
	op_close(&file->fd);
	g_clear_pointer(&file->build_id, g_free);
	g_clear_pointer(&file->debug_link, g_free);
}

bool mapped_file_load(const struct mapped_file *file, op_sandbox *helper, uint32_t key,
		      const char *path, GError **error)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *root = g_strdup_printf("/proc/%u/root", file->pid);
	g_autofree char *directory = g_path_get_dirname(path);
	int fds[OP_SANDBOX_MAX_FILES] = { file->fd };
	unsigned int nr_fds = 1;
	struct stat status;

	if (!mapped_file_is_intact(file))
		return op_fail(error, OP_ERROR_INPUT, REPLACED);
	if (file->is_kernel)
		return op_symbol_helper_load_kernel(helper, key, file->fd, error);
	op_list_debug_paths(paths, file->build_id, file->debug_link, root, directory);
	op_list_debug_paths(paths, file->build_id, file->debug_link, "", directory);
	for (guint i = 0; i < paths->len; i++) {
		fds[nr_fds] = op_open_regular(paths->pdata[i], &status);
		nr_fds += fds[nr_fds] >= 0;
	}

	bool loaded = op_symbol_helper_load(helper, key, fds, nr_fds, error);

	while (--nr_fds)
		close(fds[nr_fds]);
	if (loaded && !mapped_file_is_intact(file))
		return op_fail(error, OP_ERROR_INPUT, REPLACED);
	return loaded;
}
