// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/selftest/trial.h"

#include "opcontrol/selftest/loops.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>

/* Its last line is the error. */
static bool fail_as(char *said, GError **error)
{
	const char *line = strrchr(g_strchomp(said), '\n') ?: said;
	const char *cause = strstr(line, ": ");

	return op_fail(error, OP_ERROR_UNSUPPORTED, "%s", cause ? cause + 2 : "the loop failed");
}

static bool record(const char *dir, const char *options, const char *loop, GError **error)
{
	g_autofree char *program = g_file_read_link("/proc/self/exe", error);
	g_auto(GStrv) words = g_strsplit(options, " ", -1);
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_autofree char *said = NULL;
	int status;

	if (!program)
		return false;
	g_strv_builder_add_many(builder, program, "--marks=none", "--no-vmlinux", "--session-dir",
				dir, NULL);
	g_strv_builder_addv(builder, (const char **)words);
	g_strv_builder_add_many(builder, "--", program, LOOP_OPTION, loop, NULL);

	g_auto(GStrv) argv = g_strv_builder_end(builder);

	return g_spawn_sync(NULL, argv, NULL, G_SPAWN_DEFAULT, NULL, NULL, NULL, &said, &status,
			    error) &&
	       (!status || fail_as(said, error));
}

bool trial_run(struct trial *self, const char *options, const char *loop, GError **error)
{
	self->dir = g_dir_make_tmp("opmux-self-test-XXXXXX", error);
	if (!self->dir || !record(self->dir, options, loop, error))
		return false;
	self->selection = op_profile_spec_parse(NULL, NULL);
	self->table = table_load(&(struct table_query){ .dirs = (const char *[]){ self->dir, NULL },
							.selection = self->selection },
				 error);
	return self->table;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	return remove(path);
}

void trial_clear(struct trial *self)
{
	g_clear_pointer(&self->table, table_free);
	g_clear_pointer(&self->selection, op_profile_spec_free);
	if (self->dir)
		nftw(self->dir, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
	g_free(self->dir);
}
