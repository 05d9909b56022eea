// SPDX-License-Identifier: GPL-2.0-or-later
/* Finding and matching cgroups by name, in a made-up tree. */
#include "libop/base/cgroup_name.h"
#include "opcontrol/host/cgroup_search.h"
#include "tests/support/unit.h"

#include <unistd.h>

#define ID(start) start "00112233445566778899aabbccddeeff00112233445566778899aabb"
#define POD "/kubepods.slice/kubepods-pod1.slice"

static const char *const paths[] = {
	"/system.slice/nginx.service/nginx",
	"/system.slice/dbus.service",
	"/user.slice/user@1000.service/dbus.service",
	"/system.slice/docker-" ID("d0c1e200") ".scope",
	"/docker/" ID("d0c1e2ff"),
	"/machine.slice/libpod-" ID("b0d3a400") ".scope/container",
	"/machine.slice/libpod-conmon-" ID("b0d3a400") ".scope",
	POD "/cri-containerd-" ID("c0417a00") ".scope",
	POD "/crio-" ID("c4100000") ".scope",
	POD "/crio-conmon-" ID("c4100000") ".scope",
	"/system.slice/containerd.service/kubepods-pod2.slice:cri-containerd:" ID("c0100000"),
};

static char *mount;

static void write_file(const char *path, const char *name, const char *text)
{
	g_autofree char *file = g_build_filename(mount, path, name, NULL);

	ck_assert(g_file_set_contents(file, text, -1, NULL));
}

static void set_up(void)
{
	mount = g_dir_make_tmp("cgroup tree-XXXXXX", NULL);
	write_file("/", "cgroup.controllers", "");
	for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
		g_autofree char *directory = g_build_filename(mount, paths[i], NULL);

		ck_assert_int_eq(g_mkdir_with_parents(directory, 0700), 0);
	}
}

static void tear_down(void)
{
	remove_tree(mount);
	g_free(mount);
}

static void open_tree(struct cgroup_tree *tree, const char *root, const char *membership)
{
	g_autoptr(GString) line = g_string_new(mount);
	g_autoptr(GError) error = NULL;

	g_string_replace(line, " ", "\\040", 0);

	g_autofree char *mounts =
		g_strdup_printf("1 0 0:1 / /hidden/by/another rw - cgroup2 none rw\n"
				"2 0 0:1 %s %s rw shared:4 - cgroup2 none rw\n",
				root, line->str);

	assert_ok(cgroup_tree_parse(tree, mounts, membership, &error), error);
}

/* The path, or else the error's message. */
static char *search_below(const char *root, const char *name)
{
	g_auto(cgroup_tree) tree = { 0 };
	g_autoptr(GError) error = NULL;

	open_tree(&tree, root, "0::/\n");
	return cgroup_search(&tree, name, &error) ?: g_strdup(error->message);
}

static const char *const finds[][2] = {
	{ "/system.slice", "/system.slice" },
	{ "system.slice//nginx.service/", "/system.slice/nginx.service" },
	{ "../../docker", "/docker" },
	{ "nginx", "/system.slice/nginx.service" },
	{ "nginx.service", "/system.slice/nginx.service" },
	{ "user@1000", "/user.slice/user@1000.service" },
	{ "d0c1e20", "/system.slice/docker-" ID("d0c1e200") ".scope" },
	{ ID("d0c1e2ff"), "/docker/" ID("d0c1e2ff") },
	{ "b0d3", "/machine.slice/libpod-" ID("b0d3a400") ".scope" },
	{ "c041", POD "/cri-containerd-" ID("c0417a00") ".scope" },
	{ "c410", POD "/crio-" ID("c4100000") ".scope" },
	{ "c010",
	  "/system.slice/containerd.service/kubepods-pod2.slice:cri-containerd:" ID("c0100000") },
};

START_TEST(a_cgroup_is_found_by_path_unit_or_container)
{
	g_autofree char *found = search_below("/", finds[_i][0]);

	ck_assert_str_eq(found, finds[_i][1]);
}
END_TEST

static const char *const refusals[][2] = {
	{ "dbus",
	  "names 2 cgroups; give the path of one: /system.slice/dbus.service, /user.slice/" },
	{ "d0c1", "names 2 cgroups" },
	{ "ngnix", "did you mean '/system.slice/nginx.service" },
	{ "/system.slice/dbsu.service", "did you mean '/system.slice/dbus.service'?" },
	{ "c0417a01", "did you mean '" POD "/cri-containerd-" },
	{ "b0d", "there is no cgroup 'b0d'" },
	{ "cgroup.controllers", "there is no cgroup" },
	{ "zzzzzz", "give the name of a running unit" },
};

START_TEST(a_bad_name_is_refused_with_a_remedy)
{
	g_autofree char *message = search_below("/", refusals[_i][0]);

	assert_contains(message, refusals[_i][1]);
}
END_TEST

START_TEST(a_mount_of_part_of_the_tree_keeps_the_whole_paths)
{
	g_autofree char *directory = g_build_filename(mount, "docker", NULL);
	const char *const names[] = { directory, "docker", "/lxc/box/docker" };

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *found = search_below("/lxc/box", names[i]);

		ck_assert_str_eq(found, "/lxc/box/docker");
	}
}
END_TEST

START_TEST(the_root_of_our_namespace_is_found_below_a_wider_mount)
{
	g_autofree char *pids = g_strdup_printf("0\n%d\n", getpid());
	g_auto(cgroup_tree) tree = { 0 };

	write_file("/user.slice/user@1000.service/dbus.service", "cgroup.procs", pids);
	open_tree(&tree, "/../..", "1:cpu:/\n0::/dbus.service\n");
	ck_assert_str_eq(tree.home, "/user.slice/user@1000.service");

	g_autofree char *found = cgroup_search(&tree, "/dbus.service", NULL);
	g_autoptr(GArray) members = cgroup_tree_processes(&tree, "/user.slice");

	ck_assert_str_eq(found, "/user.slice/user@1000.service/dbus.service");
	ck_assert_uint_eq(members->len, 1);
}
END_TEST

START_TEST(a_machine_without_version_2_is_told_what_to_do)
{
	g_auto(cgroup_tree) tree = { 0 };
	g_autoptr(GError) old = NULL, none = NULL;

	ck_assert(!cgroup_tree_parse(&tree,
				     "1 0 0:1 / /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu\n",
				     "1:cpu:/\n", &old));
	assert_contains(old->message, "only cgroup v1");
	ck_assert(!cgroup_tree_parse(&tree, "", "", &none));
	assert_contains(none->message, "mount -t cgroup2");
}
END_TEST

START_TEST(a_pattern_matches_whole_components)
{
	ck_assert(op_cgroup_matches("/", "/a"));
	ck_assert(op_cgroup_matches("/a/", "/a/b"));
	ck_assert(op_cgroup_matches("/*/b", "/a/b/c"));
	ck_assert(op_cgroup_matches("a\\x2db", "/system.slice/a\\x2db.service"));
	ck_assert(!op_cgroup_matches("/a", "/ab"));
	ck_assert(!op_cgroup_matches("/b", "/a/b"));
	ck_assert(!op_cgroup_matches("web", "/a/web2.service"));
	ck_assert(!op_cgroup_matches("c410", POD "/crio-conmon-" ID("c4100000") ".scope"));
}
END_TEST

void add_tests(TCase *tests)
{
	tcase_add_checked_fixture(tests, set_up, tear_down);
	tcase_add_loop_test(tests, a_cgroup_is_found_by_path_unit_or_container, 0,
			    G_N_ELEMENTS(finds));
	tcase_add_loop_test(tests, a_bad_name_is_refused_with_a_remedy, 0, G_N_ELEMENTS(refusals));
	tcase_add_test(tests, a_mount_of_part_of_the_tree_keeps_the_whole_paths);
	tcase_add_test(tests, the_root_of_our_namespace_is_found_below_a_wider_mount);
	tcase_add_test(tests, a_machine_without_version_2_is_told_what_to_do);
	tcase_add_test(tests, a_pattern_matches_whole_components);
}
