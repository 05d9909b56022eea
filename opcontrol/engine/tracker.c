// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/engine/tracker.h"

#include "libop/model/record.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

/* The layouts of linux/perf_event.h. Each is followed by the time, as the record's last word. */
struct mmap2_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, length, file_offset;
	union {
		struct {
			uint32_t major, minor;
			uint64_t inode, generation;
		};
		struct {
			uint8_t build_id_size, reserved[3];
			uint8_t build_id[OP_MAX_BUILD_ID];
		};
	};
	uint32_t protection, flags;
	char path[];
};

struct comm_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	char comm[];
};

struct task_record {
	struct perf_event_header header;
	uint32_t pid, parent_pid, tid, parent_tid;
};

struct cgroup_record {
	struct perf_event_header header;
	uint64_t id;
	char path[];
};

/* New in Linux 5.7. The ids are those of whichever hierarchy has the perf_event controller. */
static bool probe_cgroups(void)
{
	g_autofree char *hierarchies = op_read_text("/proc/self/cgroup");
	struct perf_event_attr attr = op_perf_dummy_attr();

	attr.sample_type = PERF_SAMPLE_CGROUP;

	op_autoclose int fd = op_perf_open(&attr, 0, -1, -1);

	return fd >= 0 && hierarchies &&
	       !g_regex_match_simple("^[0-9]+:[^:]*perf_event", hierarchies,
				     G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

bool tracker_knows_cgroups(void)
{
	static gsize answer;

	if (g_once_init_enter(&answer))
		g_once_init_leave(&answer, 1 + probe_cgroups());
	return answer > 1;
}

typedef int opener(struct perf_event_attr *attr, int whom, int cpu, int group_fd);

static int open_with(opener *open, struct perf_event_attr *attr, int whom, int cpu)
{
	attr->size = sizeof(*attr);
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_DUMMY;
	attr->disabled = attr->exclude_kernel = attr->exclude_hv = true;
	attr->mmap = attr->mmap2 = attr->build_id = true;
	attr->comm = attr->comm_exec = attr->task = true;
	attr->sample_type = PERF_SAMPLE_TIME;
	attr->sample_id_all = attr->use_clockid = true;
	attr->clockid = CLOCK_MONOTONIC;

	int fd = open(attr, whom, cpu, -1);

	if (fd < 0 && errno == EINVAL) {
		attr->build_id = false; /* new in Linux 5.12 */
		fd = open(attr, whom, cpu, -1);
	}
	return fd;
}

int tracker_open(struct perf_event_attr *attr, pid_t pid, int cpu, GError **error)
{
	attr->cgroup = pid < 0 && tracker_knows_cgroups();

	int fd = open_with(op_perf_open, attr, pid, cpu);

	if (fd < 0)
		op_perf_fail(error, pid < 0 ? "the whole system" : "the process", attr, pid);
	return fd;
}

int tracker_open_cgroup(struct perf_event_attr *attr, int cgroup_fd, int cpu, GError **error)
{
	attr->cgroup = tracker_knows_cgroups();

	int fd = open_with(op_perf_open_cgroup, attr, cgroup_fd, cpu);

	if (fd < 0 && (errno == ENOENT || errno == EBADF))
		op_fail(error, OP_ERROR_UNSUPPORTED,
			"the cgroup is gone, or lacks the perf_event controller; check that /proc/cgroups has it in hierarchy 0, and enable any controller in the root's cgroup.subtree_control");
	else if (fd < 0)
		op_perf_fail(error, "the cgroup", attr, -1);
	return fd;
}

static struct op_record *convert_mapping(const struct mmap2_record *record, uint64_t time)
{
	struct op_mapping mapping = {
		.pid = record->pid,
		.tid = record->tid,
		.start = record->start,
		.length = record->length,
		.file_offset = record->file_offset,
		.path = (char *)record->path,
	};

	if (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		mapping.build_id_size = MIN(record->build_id_size, OP_MAX_BUILD_ID);
		memcpy(mapping.build_id, record->build_id, mapping.build_id_size);
	} else {
		mapping.device = makedev(record->major, record->minor);
		mapping.inode = record->inode;
	}
	return op_record_mapping(time, &mapping);
}

static struct op_record *convert_comm(const struct comm_record *record, uint64_t time)
{
	bool exec = record->header.misc & PERF_RECORD_MISC_COMM_EXEC;
	struct op_task_event task = {
		.change = exec ? OP_TASK_EXEC : OP_TASK_RENAME,
		.pid = record->pid,
		.tid = record->tid,
	};

	g_strlcpy(task.comm, record->comm, sizeof(task.comm));
	return op_record_task(time, &task);
}

static struct op_record *convert_task(const struct task_record *record, uint64_t time)
{
	struct op_task_event task = {
		.change = record->header.type == PERF_RECORD_FORK ? OP_TASK_FORK : OP_TASK_EXIT,
		.pid = record->pid,
		.tid = record->tid,
		.parent_pid = record->parent_pid,
		.parent_tid = record->parent_tid,
	};

	return op_record_task(time, &task);
}

static struct op_record *convert_cgroup(const struct cgroup_record *record, uint64_t time)
{
	return op_record_cgroup(time, record->id, record->path);
}

void tracker_read(void *records, const struct perf_event_header *header)
{
	const void *record = header;
	uint64_t time = ((const uint64_t *)record)[header->size / sizeof(uint64_t) - 1];

	switch (header->type) {
	case PERF_RECORD_MMAP2:
		g_ptr_array_add(records, convert_mapping(record, time));
		break;
	case PERF_RECORD_COMM:
		g_ptr_array_add(records, convert_comm(record, time));
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		g_ptr_array_add(records, convert_task(record, time));
		break;
	case PERF_RECORD_CGROUP:
		g_ptr_array_add(records, convert_cgroup(record, time));
		break;
	case PERF_RECORD_LOST:
		g_ptr_array_add(records,
				op_record_loss(time, OP_LOSS_TASK_RECORDS,
					       ((const struct perf_lost_record *)record)->count));
		break;
	default:
		break;
	}
}

void tracker_drain(struct perf_ring *ring, GPtrArray *records)
{
	perf_ring_drain(ring, tracker_read, records);
}

#define RING_SIZE ((size_t)512 << 10)

struct cpu_tracker *cpu_tracker_new(unsigned int cpu, GError **error)
{
	struct perf_event_attr attr = { 0 };
	struct cpu_tracker *self = g_new0(struct cpu_tracker, 1);

	self->cpu = cpu;
	self->ring.size = RING_SIZE;
	self->fd = tracker_open(&attr, -1, (int)cpu, error);
	if (self->fd >= 0 && perf_ring_attach(&self->ring, self->fd, error) &&
	    (ioctl(self->fd, PERF_EVENT_IOC_ENABLE, 0) == 0 ||
	     op_fail_errno(error, "cannot follow the processes on CPU %u", cpu)))
		return self;
	cpu_tracker_free(self);
	return NULL;
}

void cpu_tracker_free(struct cpu_tracker *self)
{
	perf_ring_close(&self->ring);
	op_close(&self->fd);
	g_free(self);
}
