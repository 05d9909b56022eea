// SPDX-License-Identifier: GPL-2.0-or-later
/* Slices, losses and address spaces, with made-up processes whose files do not exist. */
#include "opcontrol/host/cgroup_tree.h"
#include "tests/support/collecting.h"

#include <malloc.h>

static void map(uint32_t pid, uint64_t start, uint64_t length, const char *path)
{
	add(op_record_mapping(now, &(struct op_mapping){ .pid = pid,
							 .tid = pid,
							 .start = start,
							 .length = length,
							 .file_offset = 0x100,
							 .path = (char *)path }));
}

static void change(enum op_task_change what, uint32_t pid, uint32_t tid, uint32_t parent)
{
	add(op_record_task(now, &(struct op_task_event){ what, pid, tid, parent, parent, "" }));
}

static void pass_seconds(unsigned int seconds)
{
	now += seconds * OP_NS_PER_S;
	add_slice(0, 1);
}

START_TEST(samples_wait_for_a_slice_of_their_lane_and_event)
{
	map(10, 0x1000, 0x1000, "/none/a");
	add_sample(10, 0x1001);
	add_slice(1, 2);
	add_slice(0, 1);
	add_sample(10, 0x1002);
	add_slice(0, 2);
	add_sample(10, 0x1003);

	g_autoptr(op_run_reader) reader = end_run();
	g_autofree char *text = describe_run(reader);

	ck_assert_str_eq(text, "a+101!");
	ck_assert_uint_eq(op_run_reader_status(reader)->lost[OP_LOSS_OUTSIDE_SLICE], 2);
	ck_assert_uint_eq(collector_progress(collecting).samples, 1);
	ck_assert_uint_eq(collector_progress(collecting).lost, 2);
}

START_TEST(a_mapping_replaces_what_it_overlaps)
{
	map(10, 0x1000, 0x3000, "/none/a");
	map(10, 0x2000, 0x1000, "/none/b");
	for (uint64_t address = 0xfff; address < 0x5000; address += 0x1000)
		add_sample(10, address);
	map(10, 0x1800, 0x2000, "//anon");
	add_sample(10, 0x2000);
	add_sample(10, 0x3800);
	expect("[unknown]+0! a+10ff! b+10ff! a+30ff! [unknown]+0! anon (tgid:10 range:0x0-0x2000)+800! a+2900!");
}

START_TEST(fork_copies_exec_clears_and_a_reused_pid_starts_afresh)
{
	map(10, 0x1000, 0x1000, "/none/a");
	change(OP_TASK_FORK, 11, 11, 10);
	map(10, 0x1000, 0x1000, "/none/b");
	add_sample(11, 0x1000);
	change(OP_TASK_EXEC, 11, 11, 10);
	add_sample(11, 0x1000);
	map(11, 0x5000, 0x1000, "/none/c");
	change(OP_TASK_EXIT, 11, 11, 10);
	change(OP_TASK_FORK, 11, 11, 10);
	add_sample(11, 0x1000);
	add_sample(11, 0x5000);
	expect("a+100! [unknown]+0! b+100! [unknown]+0!");
}

START_TEST(a_process_lasts_a_little_longer_than_its_last_thread)
{
	map(10, 0x1000, 0x1000, "/none/a");
	change(OP_TASK_FORK, 10, 11, 10);
	change(OP_TASK_PRESENT, 10, 11, 1);
	change(OP_TASK_EXIT, 10, 10, 1);
	pass_seconds(2);
	add_sample(10, 0x1001);
	change(OP_TASK_EXIT, 10, 11, 1);
	ck_assert(collector_flush(collecting, NULL));
	add_sample(10, 0x1002);
	pass_seconds(2);
	add_sample(10, 0x1003);
	expect("a+101! a+102! [unknown]+0!");
}

START_TEST(return_addresses_point_into_the_call)
{
	uint64_t frames[] = { 0x1000, 0x2000 };

	map(10, 0x1000, 0x1000, "/none/a");
	add(op_record_sample(now, &(struct op_raw_sample){
					  .pid = 10, .period = 1, .depth = 2, .frames = frames }));
	expect("a+100! a+10ff!");
}

START_TEST(the_application_is_the_first_file_after_exec)
{
	const char *expected[] = { "/none/program", "vmlinux", "[unknown]" };

	map(10, 0x1000, 0x1000, "/none/shell");
	change(OP_TASK_EXEC, 10, 10, 1);
	map(10, 0x1000, 0x1000, "//anon");
	map(10, 0x2000, 0x1000, "/none/program");
	map(10, 0x3000, 0x1000, "/none/library");
	change(OP_TASK_PRESENT, 2, 2, 0);
	change(OP_TASK_FORK, 11, 11, 2);
	add_sample(10 + _i, 0x3000);
	add_slice(0, 1);

	g_autoptr(op_run_reader) reader = end_run();
	const struct op_chunk *chunk = op_run_reader_next(reader, true);

	ck_assert_str_eq(op_run_reader_image(reader, chunk->tasks[0].application)->path,
			 expected[_i]);
}

START_TEST(lost_task_records_put_names_in_doubt)
{
	add(op_record_loss(now, OP_LOSS_TASK_RECORDS, 3));
	add(op_record_loss(now, OP_LOSS_TASK_RECORDS, 1));

	g_autoptr(op_run_reader) reader = end_run();
	g_autofree char *text = describe_run(reader);
	const GArray *notes = op_run_reader_status(reader)->notes;

	ck_assert_uint_eq(notes->len, 1);
	assert_contains(g_array_index(notes, struct op_note, 0).text, "names may be wrong");
	ck_assert_uint_eq(collector_progress(collecting).lost, 0);
}

START_TEST(a_second_of_records_becomes_readable_by_itself)
{
	add_sample(10, 1);
	pass_seconds(1);

	g_autoptr(op_run_reader) reader = open_last_run();
	g_autofree char *text = describe_run(reader);

	ck_assert_str_eq(text, "[unknown]+0!");
}

/* Each has a binary of its own, a second thread, and a sample in anonymous code. */
static size_t memory_after_processes(uint32_t first, uint32_t count, bool exits_are_lost)
{
	for (uint32_t pid = first; pid < first + 2 * count; pid += 2) {
		g_autofree char *path = g_strdup_printf("/none/%u", pid);

		now += 2 * OP_NS_PER_MS;
		change(OP_TASK_FORK, pid, pid, 10);
		change(OP_TASK_FORK, pid, pid + 1, pid);
		map(pid, 0x1000, 0x1000, path);
		map(pid, 0x2000, 0x1000, "//anon");
		add_sample(pid, 0x1000);
		add_sample(pid, 0x2000);
		add_slice(0, 1);
		change(OP_TASK_EXIT, pid, pid, 10);
		if (exits_are_lost)
			add(op_record_loss(now, OP_LOSS_TASK_RECORDS, 1));
		else
			change(OP_TASK_EXIT, pid, pid + 1, 10);
	}
	pass_seconds(3);
	return mallinfo2().uordblks;
}

START_TEST(memory_stays_flat_as_processes_come_and_go)
{
	size_t settled = memory_after_processes(5000000, 3000, _i);

	ck_assert_uint_lt(memory_after_processes(6000000, 9000, _i), settled + 200000);
}

/* NULL on a machine without cgroup v2. */
static char *own_cgroup(void)
{
	g_auto(cgroup_tree) tree = { 0 };

	return cgroup_tree_open(&tree, NULL) ? cgroup_tree_path_of(&tree, getpid()) : NULL;
}

START_TEST(a_cgroup_is_the_samples_or_else_from_proc_or_else_the_parents)
{
	const uint32_t self = getpid(), child = 1 << 23, stranger = child + 1;
	const uint64_t id = UINT64_C(1) << 60;
	g_autofree char *own = own_cgroup();

	collector_follow_cgroups(collecting);
	begin_run();
	change(OP_TASK_PRESENT, self, self, 1);
	change(OP_TASK_FORK, child, child, self);
	add(op_record_cgroup(now, id, "/removed"));
	add_sample(self, 0);
	add_sample(child, 0);
	add_sample(stranger, 0);
	add(op_record_sample(now, &(struct op_raw_sample){ .pid = self,
							   .tid = self,
							   .cgroup = id,
							   .depth = 1,
							   .frames = &(uint64_t){ 0 } }));
	add_slice(0, 1);

	g_autoptr(op_run_reader) reader = end_run();
	const struct op_chunk *chunk = op_run_reader_next(reader, true);
	const char *const expected[] = { own, own, NULL, "/removed" };

	ck_assert_uint_eq(chunk->nr_samples, G_N_ELEMENTS(expected));
	for (uint32_t i = 0; i < chunk->nr_samples; i++)
		ck_assert_pstr_eq(
			op_run_reader_cgroup(reader, chunk->tasks[chunk->samples[i].task].cgroup),
			expected[i]);
}
END_TEST

static void name_task(enum op_task_change what, uint32_t pid, const char *comm)
{
	struct op_task_event task = { .change = what, .pid = pid, .tid = pid };

	g_strlcpy(task.comm, comm, sizeof(task.comm));
	add(op_record_task(now, &task));
}

START_TEST(a_name_is_inherited_outlasts_an_exit_and_goes_with_its_pid)
{
	const uint32_t parent = 1 << 23, child = parent + 1;
	const char *const expected[] = { "shell", "shell", "tool", "renamed", "" };

	name_task(OP_TASK_PRESENT, parent, "shell");
	change(OP_TASK_FORK, child, child, parent);
	add_sample(child, 0);
	name_task(OP_TASK_EXEC, child, "tool");
	add_sample(child, 0);
	add(op_record_mapping(now, &(struct op_mapping){ .pid = child,
							 .tid = child,
							 .start = 4096,
							 .length = 4096,
							 .path = "/no/tool" }));
	add_sample(child, 0);
	name_task(OP_TASK_RENAME, child, "renamed");
	change(OP_TASK_EXIT, child, child, parent);
	add_sample(child, 0);
	change(OP_TASK_FORK, child, child, child + 1);
	add_sample(child, 0);
	add_slice(0, 1);

	g_autoptr(op_run_reader) reader = end_run();
	const struct op_chunk *chunk = op_run_reader_next(reader, true);

	ck_assert_uint_eq(chunk->nr_samples, G_N_ELEMENTS(expected));
	for (uint32_t i = 0; i < chunk->nr_samples; i++) {
		const struct op_task *task = &chunk->tasks[chunk->samples[i].task];

		ck_assert_str_eq(op_run_reader_comms(reader, task->comms).thread, expected[i]);
	}
}
END_TEST

START_TEST(a_sample_that_waits_at_a_cut_keeps_its_names)
{
	g_autoptr(op_retention) retention = op_retention_new(session_fd, OP_NS_PER_S, 0);
	g_autoptr(GError) error = NULL;

	collector_roll(collecting, retention);
	begin_run();
	add(op_record_task(now, &(struct op_task_event){ OP_TASK_RENAME, 10, 10, 0, 0, "old" }));
	map(10, 0x1000, 0x1000, "/none/a");
	add_sample(10, 0x1001);
	assert_ok(collector_next_segment(collecting, &error), error);
	add(op_record_task(now, &(struct op_task_event){ OP_TASK_RENAME, 10, 10, 0, 0, "new" }));
	map(10, 0x1000, 0x1000, "/none/b");
	add_sample(10, 0x1002);
	add_slice(0, 1);

	g_autoptr(op_run_reader) reader = end_run();
	g_autofree char *text = describe_run(reader);

	ck_assert_str_eq(text, "a+101! b+102!");
	op_run_reader_rewind(reader);

	const struct op_chunk *chunk = op_run_reader_next(reader, true);
	const struct op_task *task = &chunk->tasks[chunk->samples[0].task];

	ck_assert_str_eq(op_run_reader_comms(reader, task->comms).thread, "old");
}

START_TEST(memory_stays_flat_as_segments_come_and_go)
{
	g_autoptr(op_retention) retention = op_retention_new(session_fd, OP_NS_PER_S, 1 << 14);
	g_autoptr(GError) error = NULL;
	size_t settled = 0;

	collector_roll(collecting, retention);
	begin_run();
	map(10, 0x1000, 0x1000, "/none/a");
	for (int round = 0; round < 1000; round++) {
		struct op_mark mark = { .time = now, .name = "a", .pid = 10, .tid = 10 };

		mark.kind = round % 2 ? OP_MARK_END : OP_MARK_BEGIN;
		assert_ok(collector_add_mark(collecting, &mark, &error), error);
		pass_seconds(1);
		add_sample(10, 0x1000 + round);
		assert_ok(collector_next_segment(collecting, &error), error);
		ck_assert_uint_le(op_session_size(session_fd), 1 << 14);
		if (round == 200)
			settled = mallinfo2().uordblks;
	}
	ck_assert_uint_le(mallinfo2().uordblks, settled + 16384);
}

void add_tests(TCase *tests)
{
	g_autofree char *cgroup = own_cgroup();

	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_test(tests, samples_wait_for_a_slice_of_their_lane_and_event);
	tcase_add_test(tests, a_mapping_replaces_what_it_overlaps);
	tcase_add_test(tests, fork_copies_exec_clears_and_a_reused_pid_starts_afresh);
	tcase_add_test(tests, a_process_lasts_a_little_longer_than_its_last_thread);
	tcase_add_test(tests, a_name_is_inherited_outlasts_an_exit_and_goes_with_its_pid);
	tcase_add_test(tests, return_addresses_point_into_the_call);
	tcase_add_loop_test(tests, the_application_is_the_first_file_after_exec, 0, 3);
	tcase_add_test(tests, a_sample_that_waits_at_a_cut_keeps_its_names);
	tcase_add_test(tests, memory_stays_flat_as_segments_come_and_go);
	tcase_add_test(tests, lost_task_records_put_names_in_doubt);
	tcase_add_test(tests, a_second_of_records_becomes_readable_by_itself);
	tcase_add_loop_test(tests, memory_stays_flat_as_processes_come_and_go, 0, 2);
	if (cgroup)
		tcase_add_test(tests,
			       a_cgroup_is_the_samples_or_else_from_proc_or_else_the_parents);
}
